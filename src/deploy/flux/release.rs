//! Renders a HelmRelease as helm-controller does.

use std::path::Path;

use super::version::FluxVersion;
use super::{api, chart, source, values};
use crate::base::lock::Digest;
use crate::base::yaml::Node;
use crate::deploy::applied::Applied;
use crate::deploy::declaration::Declaration;
use crate::deploy::deployer::{Reconciler, Stage};
use crate::deploy::scope::Scope;
use crate::deploy::sources::Source;
use crate::deploy::unit::Unit;
use crate::model::{Index, Object};
use crate::render::helm::{self, Release, Role};
use crate::render::kustomize::Kustomization;

pub struct HelmController;

impl Reconciler for HelmController {
    fn declaration<'a>(&self, object: &'a Object) -> Declaration<'a> {
        Declaration {
            noun: Some("HelmRelease"),
            is_helm_release: true,
            values: Vec::from_iter(object.spec().get("values")),
            tolerates_unknown_fields: is_always_set(object.spec(), "disableOpenAPIValidation"),
            ..api::declaration(object)
        }
    }

    fn stage(&self, _object: &Object) -> Stage {
        Stage::Charts
    }

    fn source_paths(&self, object: &Object, index: &Index) -> Vec<(Source, String)> {
        source::path_requests(index, object, chart::spec(index, object).1, "chart")
    }

    fn missing_source(&self, object: &Object, index: &Index) -> Option<Source> {
        let (owner, spec) = chart::spec(index, object);
        let reference = spec.get("sourceRef").or(object.spec().get("chartRef"))?;
        source::origins(index, owner, reference, "").into_iter().find_map(|(source, _)| source::if_missing(source))
    }

    fn destination(&self, object: &Object) -> Option<String> {
        api::destination(object)
    }

    fn build(&self, scope: &Scope, object: &Object) -> Applied {
        let spec = object.spec();
        let mut applied = Applied::by(object);
        let mut release = Release {
            name: release_name(object),
            namespace: spec["targetNamespace"].non_empty().unwrap_or(&object.namespace).to_owned(),
            api_versions: scope.api_versions.clone(),
            built_in_apis: helm::BuiltInApis { served: true, only_served: true },
            skips_schema: is_always_set(spec, "disableSchemaValidation"),
            ..scope.engines.release.clone()
        };
        values::gather(scope, object, &mut release, &mut applied);
        // Without the chart, the post-renderers are still read.
        let manifests = match chart::find(scope, object, &mut release, &mut applied) {
            Some(chart) => applied.add_chart(&chart, &release, scope.engines.helm.render(&chart, &release)),
            None => Vec::new(),
        };

        let skips_crds = spec["install"]["crds"].text() == "Skip" || spec["install"]["skipCRDs"].is_true();
        let post_renders_hooks = FluxVersion::in_scope(scope).post_renders_hooks(spec);
        let mut patched = Vec::new();
        let mut untouched = Vec::new();
        for manifest in manifests {
            match manifest.role {
                Role::Crd if skips_crds => applied.unit.definitions.push(manifest.node),
                Role::Test if !spec["test"]["enable"].is_true() => {}
                Role::Hook if !is_ever_run(spec, &manifest.node) => {}
                Role::Object => patched.push(manifest.node),
                Role::Hook | Role::Test if post_renders_hooks => patched.push(manifest.node),
                Role::Hook | Role::Test | Role::Crd => untouched.push(manifest.node),
            }
        }
        for renderer in spec["postRenderers"].items() {
            patched = post_render(scope, renderer, &release, patched, &mut applied);
        }
        applied.objects = patched.into_iter().map(|node| Object::new(node, &release.namespace, 0)).collect();
        api::stamp(&mut applied.objects, object);
        applied.objects.extend(untouched.into_iter().map(|node| Object::new(node, &release.namespace, 0)));
        applied
    }

    fn keeps(&self, _object: &Object, applied: &Object) -> Option<&'static str> {
        if is_from_crds_directory(applied) {
            return Some("Helm's rule to delete nothing from a chart's `crds/`");
        }
        (api::switch(applied, "helm.sh/resource-policy") == Some("keep")).then_some("its `resource-policy: keep` mark")
    }

    /// `reconcileDelete` in internal/controller/helmrelease_controller.go of helm-controller, at 0f61a86.
    fn cascades(&self, object: &Object, _parent: Option<&Object>, applied: &Object) -> bool {
        !object.spec()["suspend"].is_true() && !applied.is_hook && self.keeps(object, applied).is_none()
    }

    fn updates(&self, object: &Object, applied: &Object) -> bool {
        !is_from_crds_directory(applied) || object.spec()["upgrade"]["crds"].text() == "CreateReplace"
    }

    /// `ReleaseTargetChanged` in internal/action/verify.go of helm-controller, at 0f61a86.
    fn identity(&self, object: &Object, unit: &Unit) -> Vec<(&'static str, String)> {
        let spec = object.spec();
        let namespace = |field: &str| spec[field].non_empty().unwrap_or(&object.namespace).to_owned();
        let mut parts = vec![
            ("release name", release_name(object)),
            ("namespace", namespace("targetNamespace")),
            ("storage namespace", namespace("storageNamespace")),
        ];
        let chart = unit.charts.first().map(|facts| facts.chart.as_str());
        let in_repository =
            Some(&spec["chart"]["spec"]).filter(|it| it["sourceRef"]["kind"].text() == "HelmRepository");
        if spec["upgrade"]["chartNameChangeStrategy"].text() != "InPlaceUpdate" {
            parts.extend(chart.or_else(|| in_repository?["chart"].non_empty()).map(|name| ("chart", name.to_owned())));
        }
        parts
    }
}

/// What the chart's templates print has Flux's labels, and what lies in its `crds/` does not.
fn is_from_crds_directory(applied: &Object) -> bool {
    applied.kind == "CustomResourceDefinition"
        && !applied.is_hook
        && api::switch(applied, "helm.toolkit.fluxcd.io/name").is_none()
}

/// Whether a switch is on for both `newInstall` and `newUpgrade` in internal/action of helm-controller, at 0f61a86.
fn is_always_set(spec: &Node, switch: &str) -> bool {
    spec["install"][switch].is_true() && spec["upgrade"][switch].is_true()
}

/// Whether a release has hooks on for one of the actions that `hook` belongs to.
fn is_ever_run(spec: &Node, hook: &Node) -> bool {
    let events = hook["metadata"]["annotations"]["helm.sh/hook"].text().to_lowercase();
    events.split(',').any(|event| match event.trim().rsplit('-').next() {
        Some(action @ ("install" | "upgrade" | "rollback")) => !spec[action]["disableHooks"].is_true(),
        Some("delete") => !spec["uninstall"]["disableHooks"].is_true(),
        _ => spec["test"]["enable"].is_true(),
    })
}

/// Each post-renderer is a build of its own, and no namespace is filled in first.
fn post_render(
    scope: &Scope,
    renderer: &Node,
    release: &Release,
    input: Vec<Node>,
    applied: &mut Applied,
) -> Vec<Node> {
    let mut kustomization = Kustomization::empty(Path::new(""), renderer.span);
    kustomization.is_broken = !applied.unrendered.is_empty();
    kustomization.is_uncertain = release.partial_values;
    api::add_patches(&mut kustomization, &renderer["kustomize"]);
    kustomization.set("images", &renderer["kustomize"]["images"]);
    let mut build = scope.engines.kustomize.build_edited(&kustomization, input);
    let output = std::mem::take(&mut build.objects).into_iter().map(|built| built.node).collect();
    build.unrendered.clear();
    applied.add_build(build, None);
    output
}

/// A name that is too long for Helm is cut, and gets a hash of the whole.
fn release_name(object: &Object) -> String {
    const MAX_LENGTH: usize = 53;
    let spec = object.spec();
    let name = match (spec["releaseName"].non_empty(), spec["targetNamespace"].non_empty()) {
        (Some(name), _) => name.to_owned(),
        (None, Some(namespace)) => format!("{namespace}-{}", object.name),
        (None, None) => object.name.to_string(),
    };
    if name.len() <= MAX_LENGTH {
        return name;
    }
    format!("{}-{}", &name[..name.floor_char_boundary(40)], &Digest::of(name.as_bytes()).hex()[..12])
}
