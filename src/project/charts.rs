//! Renders a chart that no release uses.

use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use super::evidence::Judge;
use super::target::{Target, TargetKind};
use crate::base::diagnostic::{Assumption, Unchecked};
use crate::base::source::{File, Files, Span, path};
use crate::deploy::{self, Applied, Engines};
use crate::kube::unrendered::UnrenderedSource;
use crate::model::Object;
use crate::render::helm::{self, Chart, Release, Role};

/// One target for the default values, and one for each file of values in `ci/`.
pub fn targets(engines: &Engines, judge: &Judge, directory: &Path) -> Vec<Target> {
    let files = &engines.workspace.files;
    let name = files.display(directory);
    let chart = match engines.helm.load(directory, Span::NONE) {
        Ok(chart) if chart.is_library() => return Vec::new(),
        Ok(chart) => chart,
        Err(problem) => {
            let mut applied = Applied::default();
            applied.unit.files.push(directory.into());
            applied.fail(problem, UnrenderedSource::broken());
            return vec![Target::of(&engines.config, TargetKind::Chart, name, directory, applied)];
        }
    };
    let mut variants = vec![None];
    for entry in files.list(&directory.join("ci")).unwrap_or_default() {
        if path::name(&entry.path).ends_with("-values.yaml") {
            variants.extend(files.read(&entry.path).ok().map(Some));
        }
    }
    variants
        .into_par_iter()
        .map(|values| {
            let mut applied = render(engines, &chart, values.as_ref(), &engines.release.name);
            let name = match &values {
                Some(file) => format!("{name}:ci/{}", path::name(&file.path)),
                None => {
                    assume_defaults(engines, judge, directory, &mut applied);
                    name.clone()
                }
            };
            Target::of(&engines.config, TargetKind::Chart, name, directory, applied)
        })
        .collect()
}

/// The same target with the chart's own name in place of the stand-in for a release's name.
pub fn under_own_name(engines: &Engines, target: &Target) -> Option<Target> {
    let chart = engines.helm.load(&target.path, Span::NONE).ok()?;
    let values = target.units.first()?.files.iter().find(|file| file.starts_with(target.path.join("ci")));
    let values = values.and_then(|file| engines.workspace.files.read(file).ok());
    let applied = render(engines, &chart, values.as_ref(), &chart.name);
    let twin = Target::of(&engines.config, target.kind, target.name.clone(), &target.path, applied);
    Some(Target { evidence: target.evidence.clone(), ..twin })
}

fn render(engines: &Engines, chart: &Chart, values: Option<&Arc<File>>, release_name: &str) -> Applied {
    let mut applied = Applied::default();
    applied.unit.assumptions.push(Assumption::ReleaseName);
    applied.unit.files.extend(values.map(|file| file.path.clone()));
    let values = match values.map(|file| helm::read_values(&engines.workspace, file)).transpose() {
        Ok(values) => values.unwrap_or_default(),
        Err(problem) => {
            applied.fail(problem, UnrenderedSource::broken());
            return applied;
        }
    };
    // An install asks the cluster. Helm's offline list would make some charts choose a removed version.
    let built_in_apis = helm::BuiltInApis { served: true, only_served: true };
    let release = Release { name: release_name.to_owned(), values, built_in_apis, ..engines.release.clone() };
    for manifest in applied.add_chart(chart, &release, engines.helm.render(chart, &release)) {
        match manifest.role {
            Role::Crd => applied.unit.definitions.push(manifest.node),
            // Helm's placeholder for the namespace is also what objects get that name none.
            Role::Object | Role::Hook | Role::Test => applied.objects.push(Object::new(manifest.node, "default", 0)),
        }
    }
    applied
}

/// Records that the chart got only its defaults, and lists it if the repository shows that it really gets more.
fn assume_defaults(engines: &Engines, judge: &Judge, directory: &Path, applied: &mut Applied) {
    let files = &engines.workspace.files;
    let sign = match judge.mention(directory, deploy::Role::GivenValues) {
        Some((mention, title)) => Some((format!("{title} gives it values that are not read"), mention.span)),
        None => values_beside(files, directory)
            .map(|file| (format!("nothing pairs it with {}", files.display(&file.path)), file.span(0..0))),
    };
    applied.unit.assumptions.push(Assumption::ChartDefaults { gets_more: sign.is_some() });
    if let Some((reason, span)) = sign {
        let what = format!("chart {} as it is installed", files.display(directory));
        let remedy = "list the chart with its values under `releases` in .seaworthy.yaml";
        applied.unit.unchecked.push(Unchecked { what, reason, remedy, span });
    }
}

/// A file such as `values-prod.yaml` in the chart's directory.
fn values_beside(files: &Files, directory: &Path) -> Option<Arc<File>> {
    let entries = files.list(directory).unwrap_or_default();
    let other = entries.iter().find(|entry| {
        let stem = path::name(&entry.path).strip_suffix(".yaml");
        stem.is_some_and(|stem| stem != "values" && stem.split(['-', '.', '_']).any(|word| word == "values"))
    })?;
    files.read(&other.path).ok()
}
