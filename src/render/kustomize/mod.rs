//! Builds kustomizations as kustomize 5.8 does, but carries on past faults.
//!
//! The engine has one mode. What kustomize refuses unless it is given a flag (a file outside the
//! directory, `helmCharts`) is built and recorded, and the caller decides whether that is a fault.

mod builder;
mod charts;
mod facts;
mod field_path;
mod fields;
mod file;
mod fragment;
mod generate;
mod images;
mod include;
mod load;
pub mod missing;
mod names;
mod openapi;
mod order;
mod patches;
mod plugins;
mod provenance;
mod remote;
mod replacements;
mod resource;
mod select;
mod shape;
mod shared_nodes;
mod transform;
mod vars;
mod view;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use facts::{Edit, EditKind, Facts, NearMiss, Outcome, SelectorPart};
pub use file::KUSTOMIZATION_FILES;
pub use file::Kustomization;
pub use images::split as split_image;
pub use resource::subject_of;
pub use shape::Strictness;
use smol_str::SmolStr;
pub use view::{Found, View};

use crate::base::memo::Memo;
use crate::base::source::Span;
use crate::base::workspace::Workspace;
use crate::base::yaml::Node;
use crate::kube::unrendered::UnrenderedSource;
use crate::render::helm::Helm;
use builder::{Accumulated, Run};

/// Builds each base once, for all threads.
pub struct Kustomize {
    workspace: Arc<Workspace>,
    helm: Arc<Helm>,
    /// What every release of a `helmCharts` entry starts from.
    chart_defaults: crate::render::helm::Release,
    /// None for a base that comes out differently depending on who includes it.
    bases: Memo<BaseKey, Option<Arc<Accumulated>>>,
}

/// A base's real directory, or its position in the view with this key.
#[derive(Clone, PartialEq, Eq, Hash)]
enum BaseKey {
    Directory(PathBuf),
    InView(String, PathBuf),
}

#[derive(Clone, Debug, Default)]
pub struct Build {
    pub objects: Vec<Built>,
    /// Of each kustomization that took part, bases first.
    pub facts: Vec<Arc<Facts>>,
    /// What is missing from `objects`.
    pub unrendered: Vec<UnrenderedSource>,
}

#[derive(Clone, Debug)]
pub struct Built {
    pub node: Node,
    /// Before prefixes, suffixes and hashes, oldest first.
    pub former_names: Vec<SmolStr>,
}

impl Kustomize {
    pub fn new(helm: Arc<Helm>, workspace: &Arc<Workspace>, chart_defaults: crate::render::helm::Release) -> Kustomize {
        Kustomize { workspace: workspace.clone(), helm, chart_defaults, bases: Memo::default() }
    }

    /// `kustomize build`. `directory` is a real path, and `site` is where it is asked for.
    pub fn build(&self, directory: &Path, site: Span) -> Build {
        self.build_edited(&Kustomization::read(&self.workspace, directory, site, Strictness::Strict), Vec::new())
    }

    /// Builds a kustomization that a controller has edited or made up, on top of `objects`.
    pub fn build_edited(&self, kustomization: &Kustomization, objects: Vec<Node>) -> Build {
        Run::new(self, kustomization).build(kustomization, objects)
    }

    /// Builds a kustomization that has a `position` in `view`.
    pub fn build_in(&self, view: &dyn View, kustomization: &Kustomization) -> Build {
        Run { view: Some(view), ..Run::new(self, kustomization) }.build(kustomization, Vec::new())
    }
}
