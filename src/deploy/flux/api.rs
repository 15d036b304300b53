//! Flux's kinds, and the fields that a Kustomization and a HelmRelease share.

use crate::base::yaml::{Entry, Node};
use crate::deploy::declaration::{Account, Declaration, Link};
use crate::kube::kinds;
use crate::model::Object;
use crate::render::kustomize::Kustomization;

pub const KUSTOMIZE_GROUP: &str = "kustomize.toolkit.fluxcd.io";
pub const HELM_GROUP: &str = "helm.toolkit.fluxcd.io";
pub const SOURCE_GROUP: &str = "source.toolkit.fluxcd.io";
pub const IMAGE_GROUP: &str = "image.toolkit.fluxcd.io";
pub const OPERATOR_GROUP: &str = "fluxcd.controlplane.io";

pub fn is_flux_kustomization(object: &Object) -> bool {
    object.is(KUSTOMIZE_GROUP, "Kustomization")
}

pub fn is_release(object: &Object) -> bool {
    object.is(HELM_GROUP, "HelmRelease")
}

/// The other cluster that a Kustomization or HelmRelease deploys to, named after its kubeconfig.
pub fn destination(object: &Object) -> Option<String> {
    object.spec().all("kubeConfig.*.name").first()?.non_empty().map(str::to_owned)
}

/// The part of its declaration that a Kustomization and a HelmRelease spell alike.
pub fn declaration(object: &Object) -> Declaration<'_> {
    let spec = object.spec();
    let dependencies = spec["dependsOn"].items().iter();
    let sources = [&spec["sourceRef"], &spec["chartRef"], &spec["chart"]["spec"]["sourceRef"]];
    let sources = sources.into_iter().filter(|reference| reference["name"].non_empty().is_some());
    Declaration {
        dependencies: dependencies.map(|entry| Link::new(&object.group, &object.kind, object, entry)).collect(),
        sources: sources
            .map(|reference| Link::new(SOURCE_GROUP, reference["kind"].text(), object, reference))
            .collect(),
        account: spec["serviceAccountName"].non_empty().and_then(|name| account(object, name)),
        reports_health: true,
        ..Declaration::default()
    }
}

/// How a Kustomization or HelmRelease uses the account `name`. None with `kubeConfig`, where that is another cluster's.
pub fn account<'a>(object: &'a Object, name: &'a str) -> Option<Account<'a>> {
    let spec = object.spec();
    spec["kubeConfig"].is_null().then(|| Account {
        name,
        span: spec.entry("serviceAccountName").map_or(object.span(), |_| spec.span_of("serviceAccountName")),
        storage_namespace: spec["storageNamespace"].non_empty().unwrap_or(&object.namespace),
        prunes: spec["prune"].is_true(),
    })
}

/// Whether a Kustomization is told never to apply this object (`ExclusionSelector` in
/// internal/controller/kustomization_controller.go of kustomize-controller, at 186fb3b).
pub fn is_ignored(object: &Object) -> bool {
    has_apply_policy(object, "ignore")
}

/// Whether a Kustomization drops the unknown fields of this object, where the server would refuse them. It passes each
/// of client-go's kinds but the roles through its Go type (ssa/normalize/normalize.go of fluxcd/pkg, at e2cfd1a).
pub fn drops_unknown_fields(object: &Object) -> bool {
    kinds::find(&object.group, &object.kind).is_some()
        && !matches!(object.kind.as_str(), "Role" | "ClusterRole" | "CustomResourceDefinition" | "APIService")
}

/// Whether a Kustomization keeps the fields that the object has from elsewhere.
pub fn is_merged(object: &Object) -> bool {
    has_apply_policy(object, "merge")
}

fn has_apply_policy(object: &Object, policy: &str) -> bool {
    switch(object, "kustomize.toolkit.fluxcd.io/ssa").is_some_and(|value| value.eq_ignore_ascii_case(policy))
}

/// Like [`is_ignored`], and also for an object that is only paused.
pub fn is_skipped(object: &Object) -> bool {
    let reconcile = switch(object, "kustomize.toolkit.fluxcd.io/reconcile");
    is_ignored(object) || reconcile.is_some_and(|value| value.eq_ignore_ascii_case("disabled"))
}

/// The value of an annotation, or else of the label with that key. Flux takes its switches from either.
pub fn switch<'a>(object: &'a Object, key: &str) -> Option<&'a str> {
    let metadata = &object.node["metadata"];
    metadata["annotations"].get(key).or(metadata["labels"].get(key))?.non_empty()
}

/// Adds `commonMetadata`, and the labels by which Flux knows the objects of `owner`.
pub fn stamp(objects: &mut [Object], owner: &Object) {
    stamp_as(objects, owner, &owner.group);
}

/// The same, with labels that start with `prefix`.
pub fn stamp_as(objects: &mut [Object], owner: &Object, prefix: &str) {
    let common = &owner.spec()["commonMetadata"];
    let mut labels = common["labels"].entries().to_vec();
    for field in ["name", "namespace"] {
        if let Some(entry) = owner.node["metadata"].entry(field) {
            labels.push(Entry { key: format!("{prefix}/{field}").into(), ..entry.clone() });
        }
    }
    for object in objects {
        for (field, entries) in [("labels", &labels[..]), ("annotations", common["annotations"].entries())] {
            let Some(first) = entries.first() else { continue };
            let map = object.node.make_map(&["metadata", field], first.key_span);
            map.0.reserve(entries.len());
            for entry in entries {
                map.insert(entry.clone());
            }
        }
    }
}

/// Adds the patches that a Kustomization or a post-renderer lists. Older API versions have the two older kinds of
/// patch too.
pub fn add_patches(kustomization: &mut Kustomization, spec: &Node) {
    for field in ["patches", "patchesStrategicMerge", "patchesJson6902"] {
        kustomization.extend(field, spec[field].items());
    }
}
