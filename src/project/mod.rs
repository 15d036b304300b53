//! Finds the sets of objects that are deployed together, and renders them in parallel.

mod clusters;
mod discover;
mod host;
mod layout;
pub mod scan;
mod surroundings;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use crate::base::checkout;
use crate::base::config::Config;
use crate::base::diagnostic::{BuildErrorKind, Finding};
use crate::base::source::{File, Span};
use crate::base::walk;
use crate::base::workspace::Workspace;
use crate::base::yaml::Node;
use crate::deploy::{self, Applied, Destination, Engines, Repository, Unit};
use crate::lang::hcl::Modules;
use crate::lang::markdown::Pages;
use crate::model::Index;
use crate::model::policy::{Policies, PolicyInputCache};
use crate::model::validate::Directories;
use crate::render::helm::Helm;
pub use host::{Change, ConfigError, Downloads, Host, Inputs};
use scan::Scan;

/// A repository with all its targets rendered. Rules read nothing else.
pub struct Project {
    pub workspace: Arc<Workspace>,
    pub config: Arc<Config>,
    pub helm: Arc<Helm>,
    pub scan: Scan,
    /// Clusters first, then by name.
    pub targets: Vec<Target>,
    /// Parsed when a rule first asks for them.
    pub pages: Pages,
    pub modules: Modules,
    pub schemas: Directories,
    policies: OnceLock<Policies>,
    engines: Engines,
}

/// Objects that are deployed together. References are resolved inside one target, never across two.
#[derive(Debug)]
pub struct Target {
    pub name: String,
    pub kind: TargetKind,
    /// The directory that it is built from.
    pub path: PathBuf,
    pub index: Index,
    /// The entry point first, and parents before their children.
    pub units: Vec<Unit>,
    pub policy_inputs: PolicyInputCache,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum TargetKind {
    /// An entry point with all that it reaches. Only a cluster is taken to be complete.
    Cluster,
    /// What a cluster deploys to another one, which may get more from elsewhere.
    Destination,
    /// A kustomization that nothing includes.
    Kustomization,
    /// A chart that no release uses.
    Chart,
    /// The remaining manifests of one top-level directory.
    Manifests,
    /// Rendered YAML from standard input.
    Input,
    /// It lies among a cluster's directories but is not reached, like a disabled app. It gets only the
    /// checks that need no other object.
    Unreached,
}

/// What the command line adds to the config.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Real paths of the directories that hold other people's charts.
    pub chart_directories: Vec<PathBuf>,
    pub helm_binary: Option<Arc<dyn crate::render::helm::ExternalHelm>>,
    /// Check this in place of the project's own targets.
    pub input: Option<Arc<File>>,
    /// Blank an undefined Flux variable, as Flux does, for output that is to be compared with Flux's.
    pub blanks_undefined: bool,
}

impl Project {
    pub fn load(workspace: &Arc<Workspace>, config: &Arc<Config>, options: &Options) -> Project {
        let mut project = Project::without_targets(workspace, config, options);
        let timings = &workspace.timings;
        let engines = &project.engines;
        let procedures = if let Some(input) = &options.input {
            let mut applied = Applied::default();
            applied.add_text(workspace, input, None);
            project.targets.push(Target::of(config, TargetKind::Input, "-".to_owned(), &input.path, applied));
            deploy::procedures(&Repository { engines, files: &[] })
        } else {
            let (files, problems) = timings.measure("walk", || walk::walk(&workspace.files, config));
            // One long script can take as long as all the rendering, so it starts at once.
            let (procedures, (targets, scan)) = rayon::join(
                || timings.measure("scripts, meanwhile", || deploy::procedures(&Repository { engines, files: &files })),
                || {
                    let scan = timings.measure("parse", || {
                        scan::scan(workspace, config, files.clone(), problems, &options.chart_directories)
                    });
                    (timings.measure("render", || discover::discover(engines, &scan)), scan)
                },
            );
            project.targets = targets;
            project.scan = scan;
            procedures
        };
        timings.measure("surroundings", || surroundings::add(&mut project, procedures));
        project
    }

    pub fn without_targets(workspace: &Arc<Workspace>, config: &Arc<Config>, options: &Options) -> Project {
        let helm = Helm::new(workspace, options.chart_directories.clone(), options.helm_binary.clone());
        let engines = Engines::new(workspace, config, helm, !options.blanks_undefined);
        Project {
            workspace: workspace.clone(),
            config: config.clone(),
            helm: engines.helm.clone(),
            scan: Scan::default(),
            targets: Vec::new(),
            pages: Pages::default(),
            modules: Modules::default(),
            policies: OnceLock::new(),
            schemas: Directories::new(config.schema_directories(&workspace.files)),
            engines,
        }
    }

    /// Those that the config switches on.
    pub fn policies(&self) -> &Policies {
        self.policies.get_or_init(|| Policies::load(&self.workspace.files, &self.config))
    }

    /// What `kubectl apply -k` would apply. None if that fails, or if a part of it is not available.
    pub fn render_kustomization(&self, directory: &Path) -> Option<Vec<Node>> {
        let build = self.engines.kustomize.build(&self.workspace.files.locate(directory).ok()?.0, Span::NONE);
        build.unrendered.is_empty().then(|| build.objects.into_iter().map(|built| built.node).collect())
    }

    /// Whether its own people keep this file: it is not fetched, ignored, excluded, someone else's chart or in
    /// another checkout.
    pub fn owns(&self, file: &Path) -> bool {
        self.scan.files.binary_search_by(|own| own.as_path().cmp(file)).is_ok()
            && !self.helm.is_on_shelf(file)
            && !checkout::is_in_another(&self.workspace.files, file)
    }

    /// By its name, or else by its path or the last part of that.
    pub fn target(&self, name: &str) -> Option<&Target> {
        self.targets
            .iter()
            .find(|target| target.name == name)
            .or_else(|| self.targets.iter().find(|target| target.answers_to(name)))
    }
}

impl Target {
    /// A target of one unit.
    pub fn of(config: &Config, kind: TargetKind, name: String, path: &Path, applied: Applied) -> Target {
        let mut destination = Destination::new(config);
        destination.add(applied);
        Target {
            name,
            kind,
            path: path.into(),
            index: destination.index,
            units: destination.units,
            policy_inputs: PolicyInputCache::default(),
        }
    }

    /// What the engines recorded of one fault.
    pub fn problems(&self, fault: BuildErrorKind) -> impl Iterator<Item = &Finding> {
        self.units
            .iter()
            .flat_map(|unit| &unit.problems)
            .filter(move |problem| problem.fault == fault)
            .map(|problem| &*problem.finding)
    }

    /// Whether the config or the command line means this target by `name`.
    pub fn answers_to(&self, name: &str) -> bool {
        self.name == name
            || (self.kind != TargetKind::Destination && self.path.ends_with(name.trim_start_matches("./")))
    }
}
