//! Renders a HelmRelease as helm-controller does.

use std::path::Path;
use std::sync::Arc;

use sha2::{Digest, Sha256};

use super::{source, values};
use crate::base::diagnostic::{BuildErrorKind, Unchecked};
use crate::base::lock::FetchRequest;
use crate::base::source::path;
use crate::base::yaml::Node;
use crate::deploy::Applied;
use crate::deploy::cluster::Scope;
use crate::kube::{self, unrendered::UnrenderedSource};
use crate::model::{Index, Object};
use crate::render::helm::{self, Chart, Release, Role};
use crate::render::kustomize::{self, Kustomization};

/// The spec that names the chart, and the object that it stands in: the release, or a HelmChart.
pub fn chart_spec<'a>(index: &'a Index, release: &'a Object) -> (&'a Object, &'a Node) {
    match source::find(index, release, &release.spec()["chartRef"]).filter(|found| found.kind == "HelmChart") {
        Some(chart) => (chart, chart.spec()),
        None => (release, &release.spec()["chart"]["spec"]),
    }
}

pub fn release(scope: &Scope, object: &Object) -> Applied {
    let spec = object.spec();
    let mut applied = Applied::by(object);
    let (values, partial_values) = values::gather(scope, object, &mut applied);
    let mut release = Release {
        name: release_name(object),
        namespace: spec["targetNamespace"].non_empty().unwrap_or(&object.namespace).to_owned(),
        values,
        partial_values,
        api_versions: scope.api_versions.to_vec(),
        built_in_apis: helm::BuiltInApis { served: true, only_served: true },
        ..scope.engines.release.clone()
    };
    // Without the chart, the post-renderers are still read.
    let chart = find_chart(scope, object, &mut release, &mut applied);
    let manifests = chart
        .map(|chart| applied.add_chart(&chart, &release, scope.engines.helm.render(&chart, &release)))
        .unwrap_or_default();
    let is_partial = !applied.unrendered.is_empty();

    let skips_crds = spec["install"]["crds"].text() == "Skip" || spec["install"]["skipCRDs"].is_true();
    let mut patched = Vec::new();
    let mut untouched = Vec::new();
    for manifest in manifests {
        match manifest.role {
            Role::Crd if skips_crds => applied.unit.definitions.push(manifest.node),
            Role::Test if !spec["test"]["enable"].is_true() => {}
            Role::Object => patched.push(manifest.node),
            Role::Hook | Role::Test if scope.flux.post_renders_hooks(spec) => patched.push(manifest.node),
            Role::Hook | Role::Test | Role::Crd => untouched.push(manifest.node),
        }
    }
    // Each is a build of its own, and no namespace is filled in first.
    for renderer in spec["postRenderers"].items() {
        let mut kustomization = Kustomization::empty(Path::new(""), renderer.span);
        kustomization.is_broken = is_partial;
        kustomization.is_uncertain = release.partial_values;
        super::add_patches(&mut kustomization, &renderer["kustomize"]);
        kustomization.set("images", &renderer["kustomize"]["images"]);
        let mut build = scope.engines.kustomize.build_edited(&kustomization, patched);
        patched = std::mem::take(&mut build.objects).into_iter().map(|built| built.node).collect();
        build.unrendered.clear();
        applied.add_build(build, "");
    }
    applied.objects = patched.into_iter().map(|node| Object::new(node, &release.namespace, 0)).collect();
    super::stamp(&mut applied.objects, object);
    applied.objects.extend(untouched.into_iter().map(|node| Object::new(node, &release.namespace, 0)));
    applied
}

fn release_name(object: &Object) -> String {
    const MAX_LENGTH: usize = 53;
    let name = match ["releaseName", "targetNamespace"].map(|field| object.spec()[field].non_empty()) {
        [Some(name), _] => name.to_owned(),
        [None, Some(namespace)] => format!("{namespace}-{}", object.name),
        [None, None] => object.name.to_string(),
    };
    if name.len() <= MAX_LENGTH {
        return name;
    }
    let hash: String = Sha256::digest(&name)[..6].iter().map(|byte| format!("{byte:02x}")).collect();
    format!("{}-{hash}", &name[..name.floor_char_boundary(40)])
}

/// Also tells `release` where the chart is asked for. None if it is not available, which has been recorded.
fn find_chart(scope: &Scope, object: &Object, release: &mut Release, applied: &mut Applied) -> Option<Arc<Chart>> {
    let engines = scope.engines;
    let reference = &object.spec()["chartRef"];
    let (owner, spec) = chart_spec(scope.index, object);
    release.site = [&object.spec()["chart"]["spec"]["chart"], &reference["name"]]
        .iter()
        .fold(object.span(), |span, node| node.span.or(span));
    let oci =
        source::find(scope.index, object, reference).filter(|found| found.kind == "OCIRepository").map(Object::spec);
    let (name, version) = match oci {
        Some(oci) => (oci["url"].text(), oci["ref"]["semver"].non_empty().unwrap_or(oci["ref"]["tag"].text())),
        None => (spec["chart"].non_empty().unwrap_or(reference["name"].text()), spec["version"].text()),
    };
    let name = name.trim_end_matches('/').rsplit('/').next().unwrap_or(name);
    let (source, chart_path) = source::resolve(scope.index, owner, &spec["sourceRef"], &spec["chart"]);
    let opened = scope.sources.open(engines, &source, chart_path.text(), release.site);
    let root = opened.as_deref().filter(|_| !kube::is_placeholder(chart_path.text()));

    let found = match root.map(|root| {
        (root, engines.workspace.files.locate(&path::join(root, chart_path.text().trim_start_matches('/'))))
    }) {
        Some((_, Ok((path, _)))) => engines.helm.load(&path, release.site).map(Some),
        Some((root, Err(error))) => {
            Err(kustomize::missing::problem(&engines.workspace.files, root, chart_path.text(), chart_path.span, &error))
        }
        None => {
            let want = match oci {
                Some(oci) => source::artifact(oci, |url, select| FetchRequest::chart(url, "", select)),
                None => source::chart(scope.index, owner, spec),
            };
            // A tag spells `+` as `_`.
            engines.helm.obtain(want, name, &version.replace('_', "+").replace("latest", ""), release.site)
        }
    };
    let chart = match found {
        Ok(Some(chart)) => chart,
        other => {
            applied.unrendered.push(UnrenderedSource {
                namespace: release.namespace.as_str().into(),
                ..UnrenderedSource::named([name, &release.name]).with_values(&release.values)
            });
            match other {
                Err(problem) => applied.unit.problems.push(problem),
                Ok(_) => applied.unit.unchecked.push(Unchecked::chart(object.title(), name, version, release.site)),
            }
            return None;
        }
    };
    release.foreign = scope.sources.root(&source).and(root).is_none();
    let digest = oci.and_then(|oci| oci["ref"]["digest"].text().strip_prefix("sha256:")?.get(..12));
    release.chart_version = digest.map(|digest| format!("{}+{digest}", chart.version));

    // These replace the chart's values.yaml. In a repository their paths start at its root.
    for entry in spec.get("valuesFile").into_iter().chain(spec["valuesFiles"].items()) {
        let file = match root {
            Some(root) => engines.workspace.files.read(&path::join(root, entry.text().trim_start_matches('/'))).ok(),
            None => chart.read(entry.text().trim_start_matches("./")),
        };
        applied.unit.files.extend(file.iter().map(|file| file.path.clone()));
        let missing = || {
            BuildErrorKind::MissingFile.at(
                entry.span,
                format!("{} does not exist in {}", entry.text(), root.map_or("the chart", |_| "the source")),
            )
        };
        match file.as_ref().ok_or_else(missing).and_then(|file| helm::read_values(&engines.workspace, file)) {
            Ok(values) => {
                release.default_values =
                    Some(helm::merge_values(&release.default_values.take().unwrap_or_default(), &values))
            }
            Err(_) if file.is_none() && spec["ignoreMissingValuesFiles"].is_true() => {}
            Err(problem) => {
                applied.unit.problems.push(problem);
                release.partial_values = true;
            }
        }
    }
    Some(chart)
}
