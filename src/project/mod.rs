//! Finds the sets of objects that are deployed together, and renders them in parallel.

mod chart_files;
mod charts;
mod clusters;
mod discover;
mod entry_points;
mod evidence;
mod follow;
mod host;
mod installations;
mod layout;
mod loose;
mod neighbours;
pub mod scan;
mod standing;
mod surroundings;
mod target;
#[cfg(test)]
mod tests;
mod traces;
pub mod usage;
mod values_files;
mod written_files;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use rustc_hash::FxHashSet;

use crate::base::checkout;
use crate::base::config::{Config, Version};
use crate::base::diagnostic::Unchecked;
use crate::base::memo::ByType;
use crate::base::source::{File, FileId, Span, path};
use crate::base::walk;
use crate::base::workspace::Workspace;
use crate::base::yaml::Node;
use crate::deploy::pins;
use crate::deploy::{self, Applied, Engines, Procedure, Repository, Unit};
use crate::lang::hcl::Modules;
use crate::lang::markdown::Pages;
use crate::lang::shell::Format;
use crate::model::Object;
use crate::model::policy::Policies;
use crate::model::validate::Directories;
use crate::render::helm::{Chart, Helm};
use evidence::Judge;
pub use host::{Change, ConfigError, Downloads, Host, Inputs};
use layout::Layout;
use scan::Scan;
pub use standing::{Evidence, Reason, Standing};
use surroundings::{DistributionFacts, SaidOfClusters, Surroundings};
pub use target::{Platform, Target, TargetKind};
use traces::Traces;

/// A repository with all its targets rendered. Rules read nothing else.
pub struct Project {
    pub workspace: Arc<Workspace>,
    pub config: Arc<Config>,
    pub helm: Arc<Helm>,
    pub scan: Scan,
    /// Clusters first, then by name.
    pub targets: Vec<Target>,
    /// What procedures could not work out. It belongs to no target.
    pub unchecked: Vec<Unchecked>,
    /// The files that a script changes on their way to the cluster, each with the title of the first such script and
    /// the place where that names the file.
    pub edited: FxHashMap<PathBuf, (String, Span)>,
    /// Parsed when a rule first asks for them.
    pub pages: Pages,
    pub modules: Modules,
    pub schemas: Directories,
    policies: OnceLock<Policies>,
    pub traces: Traces,
    /// What higher modules work out from the files alone.
    pub derived: ByType,
    engines: Engines,
    surroundings: Option<Surroundings>,
}

/// What the command line adds to the config.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Real paths of the directories that hold other people's charts.
    pub chart_directories: Vec<PathBuf>,
    pub helm_binary: Option<Arc<dyn crate::render::helm::ExternalHelm>>,
    /// Check this in place of the project's own targets.
    pub input: Option<Arc<File>>,
    /// The real paths that the command line names. What is not deployed there becomes standalone.
    pub named: Vec<PathBuf>,
    /// Blank an undefined Flux variable, as Flux does, for output that is to be compared with Flux's.
    pub blanks_undefined: bool,
    pub list_tracked: Option<walk::ListTracked>,
    pub head_start: Option<HeadStart>,
}

/// Work for the rules that needs only the files. It is done beside the rendering, which would leave a thread idle.
#[derive(Clone, Copy, Debug)]
pub struct HeadStart {
    /// Whether a pipeline with this text is to be followed.
    pub follows: fn(&str) -> bool,
    /// Fills [`Project::derived`] from [`Scan::files`].
    pub derive: fn(&Workspace, &[PathBuf], &ByType),
}

impl Project {
    pub fn load(workspace: &Arc<Workspace>, config: &Arc<Config>, options: &Options) -> Project {
        let mut project = Project::without_targets(workspace, config, options);
        let mut said = SaidOfClusters::default();
        let procedures = match &options.input {
            Some(input) => project.add_input(input),
            None => project.add_own_targets(options, &mut said),
        };
        workspace.timings.measure("surroundings", || {
            let templates = surroundings::templates::read(&project);
            project.unchecked.extend(templates.unchecked.clone());
            let surroundings = Surroundings::new(&project, &procedures, said, templates);
            project.targets.par_iter_mut().for_each(|target| surroundings.add_to(target, workspace, config));
            project.surroundings = Some(surroundings);
        });
        for procedure in procedures.iter().rev() {
            let edited = procedure.mentions.iter().filter(|mention| mention.role == deploy::Role::Edited);
            project.edited.extend(
                edited.map(|mention| (mention.path.clone(), (procedure.title(&workspace.files), mention.span))),
            );
        }
        project.unchecked.extend(procedures.into_iter().flat_map(|procedure| procedure.unchecked));
        project
    }

    fn add_input(&mut self, input: &File) -> Vec<Procedure> {
        let mut applied = Applied::default();
        applied.add_text(&self.workspace, input, None);
        let target = Target::of(&self.config, TargetKind::Input, "-".to_owned(), &input.path, applied);
        self.targets = follow::all(&self.engines, vec![Target { evidence: Reason::StandardInput.into(), ..target }]);
        deploy::procedures(&Repository { engines: &self.engines, files: &[] })
    }

    /// Fills `said` with what the files say that the clusters run.
    fn add_own_targets(&mut self, options: &Options, said: &mut SaidOfClusters) -> Vec<Procedure> {
        let Project { workspace, config, engines, traces, derived, .. } = &mut *self;
        let timings = &workspace.timings;
        let root = workspace.files.root();
        let walk = || timings.measure("walk", || walk::walk(&workspace.files, config, options.list_tracked));
        let ((all, problems), ()) = rayon::join(walk, pins::prepare);
        // The scripts, pages and modules in an archive say nothing of today.
        let runs = path::runs_of_siblings(&all).filter(|(directory, _)| !walk::is_retired(root, directory));
        let current: Vec<PathBuf> = runs.flat_map(|(_, files)| files).cloned().collect();
        said.versions = timings.measure("versions", || pins::read(workspace, &current));
        engines.adopt(&said.versions);
        let engines = &*engines;
        engines.helm.add_own_charts(&current);

        let follow_scripts = || {
            let procedures = deploy::procedures(&Repository { engines, files: &current });
            let scripts: Vec<PathBuf> = current.iter().filter(|file| Format::of(file).is_some()).cloned().collect();
            if let Some(head_start) = options.head_start {
                traces.prepare(workspace, &scripts, head_start.follows);
            }
            (procedures, scripts)
        };
        // A cluster's units wait for each other, which leaves a thread free for what needs only the files.
        let ((mut procedures, scripts), (scan, layout, entries, claims)) = rayon::join(
            || timings.measure("scripts, meanwhile", follow_scripts),
            || {
                let scan = timings.measure("parse", || Scan {
                    files: current.clone(),
                    problems,
                    ..scan::sort(workspace, config, &all, &options.chart_directories)
                });
                let layout = Layout::of(workspace, &scan);
                let find_clusters = || timings.measure("clusters", || entry_points::find(engines, &scan, &layout));
                let (entries, claims) = rayon::join(find_clusters, || {
                    said.distributions = DistributionFacts::of_all(workspace, &current);
                    evidence::claims(workspace, &current)
                });
                (scan, layout, entries, claims)
            },
        );
        let scan = Scan { scripts, ..scan };
        let mut installed = Vec::new();
        for procedure in &mut procedures {
            let title = procedure.title(&workspace.files);
            installed.extend(procedure.installations.drain(..).map(|installation| (title.clone(), installation)));
        }
        let judge = Judge::new(workspace, config, &scan, &procedures, claims);
        let render = || discover::discover(engines, &scan, &layout, &judge, entries, installed);
        let derive = || options.head_start.map(|head_start| (head_start.derive)(workspace, &scan.files, derived));
        let (mut targets, _) = rayon::join(|| timings.measure("render", render), derive);
        for named in &options.named {
            discover::promote(&mut targets, root, named);
        }
        if !options.named.is_empty() {
            targets = follow::all(engines, targets);
            discover::sort_and_number(&mut targets);
        }
        self.unchecked = values_files::unpaired(&workspace.files, &scan, &layout, &targets);
        self.targets = targets;
        self.scan = scan;
        self.unchecked.extend(chart_files::unused(self));
        procedures
    }

    /// What the config's `deployed` and `notDeployed` say of a real path.
    pub fn configured_evidence(&self, path: &Path) -> Option<Evidence> {
        evidence::configured(&self.config, &self.workspace.files, path)
    }

    /// A chart's target again, with the chart's own name in place of the stand-in for a release's name.
    pub fn under_own_release_name(&self, target: &Target) -> Option<Target> {
        let mut renamed = charts::under_own_name(&self.engines, target)?;
        self.surroundings.as_ref()?.add_to(&mut renamed, &self.workspace, &self.config);
        Some(renamed)
    }

    /// What some templates of a chart print with these values.
    pub fn try_values(&self, chart: &Chart, values: Node, templates: FxHashSet<FileId>) -> Target {
        charts::trial(&self.engines, chart, values, templates)
    }

    /// A target of just this object, for the cluster of `like`.
    pub fn target_of_one(&self, node: Node, like: Option<&Target>) -> Target {
        let applied = Applied { objects: vec![Object::new(node, "", 0)], ..Applied::default() };
        let root = self.workspace.files.root();
        let target = Target::of(&self.config, TargetKind::Manifests, String::new(), root, applied);
        Target { platform: like.map(|target| target.platform).unwrap_or_default(), ..target }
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
            unchecked: Vec::new(),
            edited: FxHashMap::default(),
            surroundings: None,
            pages: Pages::default(),
            modules: Modules::default(),
            policies: OnceLock::new(),
            traces: Traces::default(),
            derived: ByType::default(),
            schemas: Directories::of(config, workspace),
            engines,
        }
    }

    /// The version of Kubernetes that charts were told of. None if they saw Helm's default.
    pub fn kubernetes_of_charts(&self) -> Option<Version> {
        Version::parse(self.engines.release.kube_version.as_deref()?)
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

    /// The units of the targets that may be deployed.
    pub fn deployable_units(&self) -> impl Iterator<Item = &Unit> {
        self.targets.iter().filter(|target| target.may_be_deployed()).flat_map(|target| &target.units)
    }

    /// By its name, or else by its path or the last part of that.
    pub fn target(&self, name: &str) -> Option<&Target> {
        self.targets
            .iter()
            .find(|target| target.name == name)
            .or_else(|| self.targets.iter().find(|target| target.answers_to(name)))
    }
}
