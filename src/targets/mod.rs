//! Finds the sets of objects that are deployed together, and renders them in parallel.

mod discover;

use std::path::PathBuf;
use std::sync::Arc;

use crate::config::Config;
use crate::gitops::Unit;
use crate::model::Index;
use crate::scan::{self, Scan};
use crate::source::File;
use crate::workspace::Workspace;

/// A repository with all its targets rendered. Rules read nothing else.
pub struct Project<'a> {
    pub workspace: &'a Workspace,
    pub config: &'a Config,
    pub scan: Scan,
    /// Clusters first, then by name.
    pub targets: Vec<Target>,
}

/// Objects that are deployed together. References are resolved inside one target, never across two.
#[derive(Debug)]
pub struct Target {
    pub name: String,
    pub kind: TargetKind,
    /// The folder that it is built from.
    pub path: PathBuf,
    pub index: Index,
    /// The entry point first, and parents before their children.
    pub units: Vec<Unit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum TargetKind {
    /// An entry point with all that it reaches. Only a cluster is taken to be complete.
    Cluster,
    /// A kustomization that nothing includes.
    Kustomization,
    /// A chart that no release uses.
    Chart,
    /// The remaining manifests of one top-level folder.
    Manifests,
    /// Rendered YAML from standard input.
    Input,
    /// It lies among a cluster's folders but is not reached, like a disabled app. It gets only the
    /// checks that need no other object.
    Unreached,
}

/// What the command line adds to the config.
#[derive(Debug, Default)]
pub struct Options {
    /// Real paths of the folders that hold other people's charts.
    pub chart_folders: Vec<PathBuf>,
    pub helm_binary: Option<PathBuf>,
    /// Check this in place of the project's own targets.
    pub input: Option<Arc<File>>,
}

impl<'a> Project<'a> {
    pub fn load(workspace: &'a Workspace, config: &'a Config, options: &Options) -> Project<'a> {
        let scan = if options.input.is_some() {
            Scan::default()
        } else {
            scan::scan(workspace, config, &options.chart_folders)
        };
        let targets = discover::discover(workspace, config, options, &scan);
        Project { workspace, config, scan, targets }
    }
}
