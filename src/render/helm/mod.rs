//! Renders charts as Helm 4.2 does, and knows which template line and which value made each node.

mod advice;
mod chart;
mod coalesce;
mod contents;
mod context;
mod engine;
mod external;
mod failures;
mod ignore;
mod interface;
mod metadata;
mod missing_apis;
mod output;
mod plan;
mod schema;
mod settings;
mod shelf;
#[cfg(test)]
mod tests;
mod unread;
mod values;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashSet;

pub use advice::Advice;
pub use chart::Chart;
pub use external::{ExternalHelm, TemplateRequest};
pub use ignore::is_ignored;
pub use interface::{Interface, Setting, Toggle, Undeclared, Unused};
pub use metadata::Dependency;
pub use missing_apis::MissingApis;
pub use output::Document;
pub use unread::{Reach, Unread};
pub use values::{SetMode, merge_values, read_values, set_value};

use crate::base::diagnostic::{BuildError, BuildErrorKind, Finding, Unchecked};
use crate::base::lock::FetchRequest;
use crate::base::memo::Memo;
use crate::base::source::{FileId, Span, path};
use crate::base::submodules;
use crate::base::workspace::Workspace;
use crate::base::yaml::DuplicateKey;
use crate::base::yaml::Node;
use crate::lang::go::semver;
use crate::lang::template::Trees;
use crate::lang::template::outline::Outline;

/// What `helm template` calls a release that has no name.
pub const STAND_IN_NAME: &str = "release-name";

/// One installation of a chart.
#[derive(Clone, Debug, Default)]
pub struct Release {
    /// Empty for Helm's placeholder, `release-name`.
    pub name: String,
    /// Empty for `default`.
    pub namespace: String,
    /// The user's values, already merged. Null for none.
    pub values: Node,
    /// Replaces the chart's `values.yaml`, as Flux's `valuesFiles` do.
    pub default_values: Option<Node>,
    /// Replaces the chart's version, to which Flux may append a digest.
    pub chart_version: Option<String>,
    /// As `--skip-schema-validation`.
    pub skips_schema: bool,
    pub kube_version: Option<String>,
    /// `kube_version` is from the repository's files, and not from the user.
    pub is_kube_version_inferred: bool,
    pub built_in_apis: BuiltInApis,
    /// API versions that are added to the built-in ones.
    pub api_versions: Vec<String>,
    /// The chart's name in the HelmRelease or Application, if there is one.
    pub site: Span,
    /// The chart is someone else's, so a fault in it is reported at `site` or at a value.
    pub foreign: bool,
    /// Looks for dependencies at `file://` paths and in the chart directories, and carries on without
    /// those that are missing. `helm template` does neither.
    pub lenient: bool,
    /// Some values are unknown offline, so a failure proves nothing.
    pub partial_values: bool,
    /// The values are only tried out, on these templates. A failure is then mendable only if a value is lacking.
    pub trial: Option<FxHashSet<FileId>>,
}

/// What `.Capabilities.APIVersions` starts with.
#[derive(Clone, Copy, Debug, Default)]
pub struct BuiltInApis {
    /// What a server offers, with kinds such as `policy/v1/PodDisruptionBudget`. Flux and Argo CD ask it.
    pub served: bool,
    /// Leaves out Helm's offline list, which has versions that Kubernetes has removed. Flux does.
    pub only_served: bool,
}

impl Release {
    fn name(&self) -> &str {
        if self.name.is_empty() { STAND_IN_NAME } else { &self.name }
    }

    /// Nobody installs the chart like this: it is checked on its own, with its default values.
    pub fn is_bare(&self) -> bool {
        self.lenient && self.site.is_none() && self.values.entries().is_empty()
    }

    fn namespace(&self) -> &str {
        if self.namespace.is_empty() { "default" } else { &self.namespace }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Rendered {
    pub manifests: Vec<Manifest>,
    /// The manifests as text, in Helm's order.
    pub documents: Vec<Document>,
    pub problems: Vec<BuildError>,
    pub unchecked: Vec<Unchecked>,
    /// False if a template or a dependency was skipped or failed.
    pub complete: bool,
    /// Dependencies that are switched on and not available.
    pub missing: Vec<Dependency>,
    /// The names of the charts, subcharts too, of which a template has failed.
    pub failed_charts: BTreeSet<String>,
    /// A random value, the time or a certificate was asked for, and a fixed one was given.
    pub used_stand_ins: bool,
    pub facts: Facts,
}

/// What rules need to know of a render.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    pub chart: String,
    pub version: String,
    /// The chart's directory or archive.
    pub path: PathBuf,
    /// The keys that the user set and that did nothing. Only a lenient render looks for them.
    pub unread: Vec<Unread>,
    /// The user's other keys, which the chart reads or may read.
    pub known: Vec<Span>,
    /// Some values are not known, so the objects may lack fields.
    pub lacks_values: bool,
    /// The chart has only its default values, and whoever installs it may have to fill in the blanks.
    pub is_bare: bool,
    pub duplicate_keys: Vec<DuplicateKey>,
    /// The user's values.
    pub values: Node,
    /// The chart's own values.
    pub defaults: Node,
    /// The whole of each template, also of subcharts.
    pub templates: Vec<Span>,
    /// The directories and archives of the chart and of the subcharts that are switched on.
    pub switched_on: Vec<PathBuf>,
    /// The files whose content a method of `.Files` has given to a template.
    pub read_files: Vec<FileId>,
    /// The whole of each document that was printed.
    pub outputs: Vec<Span>,
    /// No template was skipped or failed.
    pub is_complete: bool,
    /// A real `helm` has rendered the chart, so the output does not say which values went into it.
    pub lacks_origins: bool,
    /// Only a lenient render keeps these.
    pub missing_apis: Option<Arc<MissingApis>>,
}

#[derive(Clone, Debug)]
pub struct Manifest {
    /// The object as kubectl reads it.
    pub node: Node,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Object,
    Hook,
    /// A hook that only `helm test` runs.
    Test,
    /// From `crds/`.
    Crd,
}

/// Loads and compiles each chart once, for all threads.
pub struct Helm {
    workspace: Arc<Workspace>,
    chart_directories: Vec<PathBuf>,
    /// A real `helm` to render with instead.
    external: Option<Arc<dyn ExternalHelm>>,
    trees: Trees,
    outlines: Memo<FileId, Option<Arc<Outline>>>,
    validators: Memo<FileId, Arc<schema::Schema>>,
    charts: Memo<PathBuf, Result<Arc<Chart>, BuildError>>,
    shelf: OnceLock<Vec<shelf::Shelved>>,
    /// The directories of the project's charts, and then their names and versions.
    own_directories: OnceLock<Vec<PathBuf>>,
    own: OnceLock<Vec<shelf::Shelved>>,
}

impl Helm {
    /// Whether `path` lies in a directory of other people's charts.
    pub fn is_on_shelf(&self, path: &Path) -> bool {
        self.chart_directories.iter().any(|directory| path.starts_with(directory))
    }

    pub fn new(
        workspace: &Arc<Workspace>,
        chart_directories: Vec<PathBuf>,
        external: Option<Arc<dyn ExternalHelm>>,
    ) -> Helm {
        Helm {
            workspace: workspace.clone(),
            chart_directories,
            external,
            trees: Trees::default(),
            outlines: Memo::default(),
            validators: Memo::default(),
            charts: Memo::default(),
            shelf: OnceLock::new(),
            own_directories: OnceLock::new(),
            own: OnceLock::new(),
        }
    }

    /// Lets the charts among `files`, which are the project's, serve as one another's dependencies.
    pub fn add_own_charts(&self, files: &[PathBuf]) {
        let manifests = files.iter().filter(|file| file.ends_with("Chart.yaml"));
        self.own_directories.get_or_init(|| manifests.map(|file| path::parent(file).to_owned()).collect());
    }

    /// The chart in a directory or a `.tgz`. `site` is where it is asked for.
    pub fn load(&self, path: &Path, site: Span) -> Result<Arc<Chart>, BuildError> {
        let loaded = self.charts.get_or_wait(path, || Chart::load(&self.workspace, path).map(Arc::new));
        loaded.map_err(|problem| {
            submodules::problem(&self.workspace.files, path, site).unwrap_or_else(|| chart::placed(problem, site))
        })
    }

    /// The newest chart in the chart directories that lies in `range`. An empty range takes any, and
    /// a prerelease only if there is nothing else.
    pub fn find(&self, name: &str, range: &str) -> Option<Arc<Chart>> {
        let range = if range.trim().is_empty() { None } else { Some(semver::Range::parse(range)?) };
        let mut found: Vec<_> = self.shelf.get_or_init(|| shelf::list(self)).iter().collect();
        found.retain(|chart| chart.name == name && range.as_ref().is_none_or(|range| range.matches(&chart.version)));
        found.sort_by_key(|chart| {
            std::cmp::Reverse((range.is_some() || chart.version.prerelease.is_empty(), &chart.version))
        });
        found.iter().find_map(|chart| self.load(&chart.path, Span::NONE).ok())
    }

    /// Someone else's chart: the one that is pinned for `request`, or else one from the chart directories.
    /// If there is neither, `fetch` will get it.
    pub fn obtain(
        &self,
        request: Option<FetchRequest>,
        name: &str,
        range: &str,
        site: Span,
    ) -> Result<Option<Arc<Chart>>, BuildError> {
        let fetched = &self.workspace.fetched;
        let request = request.filter(|request| fetched.is_pinned(request) || self.find(name, range).is_none());
        match request.and_then(|request| fetched.get(&self.workspace.files, &request, "", site)) {
            Some(archive) => self.load(&archive, site).map(Some),
            None => Ok(self.find(name, range)),
        }
    }

    pub fn render(&self, chart: &Chart, release: &Release) -> Rendered {
        let mut rendered = self.print(chart, release);
        for document in &rendered.documents {
            rendered.manifests.extend(document.manifests(&self.workspace, &mut rendered.problems));
            rendered.facts.duplicate_keys.extend(document.duplicate_keys.iter().cloned());
        }
        rendered.facts.version = chart.version.clone();
        rendered.facts.path = chart.path.clone();
        rendered.facts.lacks_values = release.partial_values;
        rendered.facts.is_bare = release.is_bare();
        rendered.facts.values = release.values.clone();
        rendered.facts.defaults = release.default_values.as_ref().unwrap_or(&chart.values).clone();
        add_templates(chart, &mut rendered.facts.templates);
        rendered.facts.outputs = rendered.documents.iter().map(|document| document.file.whole()).collect();
        rendered.facts.is_complete = rendered.complete;
        rendered.facts.lacks_origins = self.external.is_some();
        rendered
    }

    /// Like [`Helm::render`] without `manifests`, which spares the reading of `crds/`.
    pub fn print(&self, chart: &Chart, release: &Release) -> Rendered {
        let mut rendered = Rendered { complete: true, ..Rendered::default() };
        match self.external.as_ref().filter(|_| release.trial.is_none()) {
            Some(external) => external::render(self, external.as_ref(), chart, release, &mut rendered),
            None => engine::render(self, chart, release, &mut rendered),
        }
        rendered
    }
}

fn add_templates(chart: &Chart, templates: &mut Vec<Span>) {
    let own = chart.members.iter().filter(|member| member.name.starts_with("templates/"));
    templates.extend(own.map(|member| member.file.whole()));
    for subchart in &chart.subcharts {
        add_templates(subchart, templates);
    }
}

fn is_same_fault(first: &Finding, second: &Finding) -> bool {
    first.span == second.span && first.key == second.key
}

impl Rendered {
    /// Records why Helm would stop, unless values that are unknown here might prevent it.
    fn refuse(&mut self, chart: &Chart, release: &Release, problem: BuildError) {
        self.complete = false;

        if release.partial_values && matches!(problem.fault, BuildErrorKind::Template | BuildErrorKind::InvalidValue) {
            self.lack_values(chart, release, &problem);
        } else if !self.problems.iter().any(|known| is_same_fault(&known.finding, &problem.finding)) {
            self.problems.push(problem);
        }
    }

    /// Records a failure that the right values may prevent.
    fn lack_values(&mut self, chart: &Chart, release: &Release, problem: &BuildError) {
        let (lack, remedy) = match release.is_bare() {
            true => {
                ("its default values are not enough", "add a `ci/*-values.yaml` with the values that the chart needs")
            }
            false => {
                ("some of its values are not known offline", "keep the values that the chart needs in the repository")
            }
        };
        if self.unchecked.iter().all(|known| known.remedy != remedy) {
            self.skip(chart, release, format!("{lack}: {}", problem.finding.message), remedy);
        }
        self.complete = false;
    }

    fn skip(&mut self, chart: &Chart, release: &Release, reason: String, remedy: &'static str) {
        self.unchecked.push(Unchecked {
            what: format!("chart {}", chart.name),
            reason,
            remedy,
            span: release.site.or(chart.span()),
        });
    }
}
