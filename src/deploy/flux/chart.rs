//! Finds the chart of a HelmRelease as source-controller does.

use std::path::Path;
use std::sync::Arc;

use super::source;
use crate::base::diagnostic::{BuildError, BuildErrorKind, Unchecked};
use crate::base::lock::FetchRequest;
use crate::base::source::path;
use crate::base::yaml::Node;
use crate::deploy::applied::Applied;
use crate::deploy::engines::Engines;
use crate::deploy::scope::Scope;
use crate::kube;
use crate::model::{Index, Object};
use crate::render::helm::{self, Chart, Release};
use crate::render::kustomize;

/// The object that names a release's chart, which is the release or a HelmChart, and the spec in it that does.
pub fn spec<'a>(index: &'a Index, release: &'a Object) -> (&'a Object, &'a Node) {
    match source::find(index, release, &release.spec()["chartRef"]).filter(|found| found.kind == "HelmChart") {
        Some(chart) => (chart, chart.spec()),
        None => (release, &release.spec()["chart"]["spec"]),
    }
}

/// Also tells `release` where the chart is asked for. None if the chart is not available, which `applied` then records.
pub fn find(scope: &Scope, object: &Object, release: &mut Release, applied: &mut Applied) -> Option<Arc<Chart>> {
    let engines = scope.engines;
    let reference = &object.spec()["chartRef"];
    let (owner, spec) = spec(scope.index, object);
    release.site = reference["name"].span.or(object.spec()["chart"]["spec"]["chart"].span).or(object.span());
    let oci = source::find(scope.index, object, reference).filter(|found| found.kind == "OCIRepository");
    let oci = oci.map(Object::spec);
    let (address, version) = match oci {
        Some(oci) => (oci["url"].text(), oci["ref"]["semver"].non_empty().unwrap_or(oci["ref"]["tag"].text())),
        None => (spec["chart"].non_empty().unwrap_or(reference["name"].text()), spec["version"].text()),
    };
    let name = address.trim_end_matches('/').rsplit('/').next().unwrap_or(address);
    let (source, chart_path) = source::resolve(scope.index, owner, &spec["sourceRef"], &spec["chart"]);
    let opened = scope.sources.open(engines, &source, chart_path.text(), release.site);
    let root = opened.as_deref().filter(|_| !kube::is_placeholder(chart_path.text()));

    applied.unit.assumptions.extend(scope.sources.assumption(&source));
    let found = match root {
        Some(root) => load(engines, root, &chart_path, release).map(Some),
        None => {
            let request = match oci {
                Some(oci) => source::artifact(oci, |url, select| FetchRequest::chart(url, "", select)),
                None => source::chart(scope.index, owner, spec),
            };
            // A tag spells `+` as `_`.
            engines.helm.obtain(request, name, &version.replace('_', "+").replace("latest", ""), release.site)
        }
    };
    let chart = match found {
        Ok(Some(chart)) => chart,
        Ok(None) => {
            applied.unit.unchecked.push(Unchecked::chart(object.title(), name, version, release.site));
            applied.add_unrendered_release([name], release);
            return None;
        }
        Err(problem) => {
            applied.unit.problems.push(problem);
            applied.add_unrendered_release([name], release);
            return None;
        }
    };
    release.foreign = scope.sources.root(&source).and(root).is_none();
    let digest = oci.and_then(|oci| oci["ref"]["digest"].text().strip_prefix("sha256:")?.get(..12));
    release.chart_version = digest.map(|digest| format!("{}+{digest}", chart.version));
    read_values_files(engines, spec, root, &chart, release, applied);
    Some(chart)
}

/// Loads the chart at `written` in the repository at `root`.
fn load(engines: &Engines, root: &Path, written: &Node, release: &Release) -> Result<Arc<Chart>, BuildError> {
    let files = &engines.workspace.files;
    match files.locate(&path::join(root, written.text().trim_start_matches('/'))) {
        Ok((path, _)) => engines.helm.load(&path, release.site),
        Err(error) => Err(kustomize::missing::problem(files, root, written.text(), written.span, &error)),
    }
}

/// `valuesFiles` replace the chart's values.yaml. In a repository, their paths start at its `root`.
fn read_values_files(
    engines: &Engines,
    spec: &Node,
    root: Option<&Path>,
    chart: &Chart,
    release: &mut Release,
    applied: &mut Applied,
) {
    for entry in spec.get("valuesFile").into_iter().chain(spec["valuesFiles"].items()) {
        let written = entry.text();
        let file = match root {
            Some(root) => engines.workspace.files.read(&path::join(root, written.trim_start_matches('/'))).ok(),
            None => chart.read(written.trim_start_matches("./")),
        };
        let values = match file {
            Some(file) => {
                applied.unit.files.push(file.path.clone());
                helm::read_values(&engines.workspace, &file)
            }
            None if spec["ignoreMissingValuesFiles"].is_true() => continue,
            None => {
                let place = if root.is_some() { "the source" } else { "the chart" };
                let message = format!("{written} does not exist in {place}");
                Err(BuildErrorKind::MissingFile.at(entry.span, message).key("missing-values-file", &[written]))
            }
        };
        match values {
            Ok(values) => {
                let earlier = release.default_values.take().unwrap_or_default();
                release.default_values = Some(helm::merge_values(&earlier, &values));
            }
            Err(problem) => {
                applied.unit.problems.push(problem);
                release.partial_values = true;
            }
        }
    }
}
