//! Renders a chart with the values that no deployer gives it: its defaults, its `ci/` files and the files beside it.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::evidence::Judge;
use super::layout::Reach;
use super::target::{Target, TargetKind};
use super::values_files;
use crate::base::diagnostic::{Assumption, Unchecked};
use crate::base::source::{FileId, Span, path};
use crate::base::yaml::Node;
use crate::deploy::{self, Applied, Engines};
use crate::kube::unrendered::UnrenderedSource;
use crate::model::{Object, STAND_IN_NAMESPACE};
use crate::render::helm::{self, Chart, Release, Role};

/// How far the releases of a chart have checked it already.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Usage {
    Unused,
    /// A procedure renders it, but with values that are not all known, or only as a trial.
    PartlyInstalled,
    /// A procedure installs it. The chart may be published too, so its `ci/` files still count.
    Installed,
    InACluster,
}

/// One target for the default values, and one for each values file that is not among what is `read`.
pub fn targets(engines: &Engines, judge: &Judge, directory: &Path, usage: Usage, read: &Reach) -> Vec<Target> {
    let files = &engines.workspace.files;
    let mut beside = values_files::beside(files, directory);
    let has_environments = !beside.environments.is_empty();
    beside.environments.retain(|file| !read.has(file));
    if usage == Usage::InACluster && beside.environments.is_empty() {
        return Vec::new();
    }
    let name = files.display(directory);
    let chart = match engines.helm.load(directory, Span::NONE) {
        Ok(chart) if !chart.is_library() => chart,
        Err(problem) if usage == Usage::Unused => {
            let mut applied = Applied::default();
            applied.unit.files.push(directory.into());
            applied.fail(problem, UnrenderedSource::broken());
            return vec![Target::of(&engines.config, TargetKind::Chart, name, directory, applied)];
        }
        _ => return Vec::new(),
    };

    beside.environments.retain(|file| values_files::fits(&engines.workspace, &chart, file));
    let mut variants: Vec<Vec<PathBuf>> = Vec::from_iter((usage < Usage::Installed).then(Vec::new));
    if usage < Usage::InACluster {
        let tests = files.list(&directory.join("ci")).unwrap_or_default().into_iter().map(|entry| entry.path);
        variants.extend(tests.filter(|file| path::name(file).ends_with("-values.yaml")).map(|file| vec![file]));
    }
    variants.extend(beside.environments.iter().map(|file| beside.shared.iter().chain([file]).cloned().collect()));
    let targets = variants.into_par_iter().map(|values| {
        let mut applied = render(engines, &chart, &values, &engines.release.name);
        match values.last() {
            None => assume_defaults(engines, judge, directory, usage, has_environments, &mut applied),
            Some(file) if beside.environments.contains(file) => {
                let file = files.display(file);
                let is_an_environment = values_files::names_an_environment(&file);
                applied.unit.assumptions.push(Assumption::ValuesFile { file, is_an_environment });
            }
            Some(file) if judge.has_partial_ci_values(directory) => {
                applied
                    .unit
                    .assumptions
                    .push(Assumption::ValuesFile { file: files.display(file), is_an_environment: true });
            }
            Some(_) => {}
        }
        let name = values.last().map_or(name.clone(), |file| format!("{name}:{}", path::relative(directory, file)));
        Target::of(&engines.config, TargetKind::Chart, name, directory, applied)
    });
    targets.collect()
}

/// Whether a template spells out the kind of an object that declares a unit.
pub fn seems_to_declare_units(engines: &Engines, directory: &Path) -> bool {
    let Ok(chart) = engines.helm.load(directory, Span::NONE) else { return false };
    chart.template_texts().any(|text| {
        let field = |name: &'static str| text.lines().filter_map(move |line| line.strip_prefix(name)).map(str::trim);
        let mut groups = field("apiVersion:").filter_map(|version| Some(version.split_once('/')?.0));
        groups.any(|group| field("kind:").any(|kind| deploy::declares_a_unit(group, kind)))
    })
}

/// The same target with the chart's own name in place of the stand-in for a release's name.
pub fn under_own_name(engines: &Engines, target: &Target) -> Option<Target> {
    let chart = engines.helm.load(&target.path, Span::NONE).ok()?;
    let read = target.units.first()?.files.iter();
    let values: Vec<PathBuf> = read.filter(|file| **file != chart.path).cloned().collect();
    let applied = render(engines, &chart, &values, &chart.name);
    let twin = Target::of(&engines.config, target.kind, target.name.clone(), &target.path, applied);
    Some(Target { evidence: target.evidence.clone(), ..twin })
}

/// The objects of some of a chart's templates, with `values` over its defaults.
pub fn trial(engines: &Engines, chart: &Chart, values: Node, templates: FxHashSet<FileId>) -> Target {
    let built_in_apis = helm::BuiltInApis { served: true, only_served: true };
    let release =
        Release { values, built_in_apis, skips_schema: true, trial: Some(templates), ..engines.release.clone() };
    let rendered = engines.helm.render(chart, &release);
    let mut applied = Applied::default();
    applied.unit.problems = rendered.problems;
    applied
        .objects
        .extend(rendered.manifests.into_iter().map(|manifest| Object::new(manifest.node, STAND_IN_NAMESPACE, 0)));
    Target::of(&engines.config, TargetKind::Chart, chart.name.clone(), &chart.path, applied)
}

fn render(engines: &Engines, chart: &Chart, values: &[PathBuf], release_name: &str) -> Applied {
    let mut applied = Applied { has_stand_in_namespace: true, ..Applied::default() };
    applied.unit.assumptions.push(Assumption::ReleaseName);
    applied.unit.files.extend(values.iter().cloned());
    // An install asks the cluster. Helm's offline list would make some charts choose a removed version.
    let built_in_apis = helm::BuiltInApis { served: true, only_served: true };
    let mut release = Release { name: release_name.to_owned(), built_in_apis, ..engines.release.clone() };
    for file in values.iter().filter_map(|file| engines.workspace.files.read(file).ok()) {
        match helm::read_values(&engines.workspace, &file) {
            Ok(more) => release.values = helm::merge_values(&release.values, &more),
            Err(problem) => {
                applied.fail(problem, UnrenderedSource::broken());
                return applied;
            }
        }
    }
    let mut rendered = engines.helm.render(chart, &release);
    if release.is_bare() && !rendered.complete {
        add_what_needs_values(engines, chart, &release, &mut rendered);
    }
    for manifest in applied.add_chart(chart, &release, rendered) {
        match manifest.role {
            Role::Crd => applied.unit.definitions.push(manifest.node),
            // Helm's placeholder for the namespace is also what objects get that name none.
            Role::Object | Role::Hook | Role::Test => {
                applied.objects.push(Object::new(manifest.node, STAND_IN_NAMESPACE, 0))
            }
        }
    }
    applied
}

/// Renders again with a placeholder for each `required` value. The chart stays listed as one that needs values.
fn add_what_needs_values(engines: &Engines, chart: &Chart, release: &Release, rendered: &mut helm::Rendered) {
    let stand_ins = engines.helm.interface(chart).map(|interface| interface.stand_ins());
    let Some(values) = stand_ins.filter(|values| !values.entries().is_empty()) else { return };
    let fuller = engines.helm.render(chart, &Release { values, skips_schema: true, ..release.clone() });
    if fuller.problems.is_empty() && fuller.manifests.len() > rendered.manifests.len() {
        rendered.manifests = fuller.manifests;
        rendered.complete = fuller.complete;
    }
}

/// Records that the chart got only its defaults, and lists it if a script gives it more that no other target has.
fn assume_defaults(
    engines: &Engines,
    judge: &Judge,
    directory: &Path,
    usage: Usage,
    has_environments: bool,
    applied: &mut Applied,
) {
    let given = judge.mention(directory, deploy::Role::GivenValues);
    let gets_more = given.is_some() || has_environments || usage != Usage::Unused;
    applied.unit.assumptions.push(Assumption::ChartDefaults { gets_more });
    if let Some((mention, title)) = given.filter(|_| usage == Usage::Unused) {
        applied.unit.unchecked.push(Unchecked {
            what: format!("chart {} as it is installed", engines.workspace.files.display(directory)),
            reason: format!("{title} gives it values that are not read"),
            remedy: "list the chart with its values under `releases` in .seaworthy.yaml",
            span: mention.span,
        });
    }
}
