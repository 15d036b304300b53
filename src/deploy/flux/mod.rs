//! Flux: Kustomizations, HelmReleases and their sources.

mod envsubst;
mod instance;
mod layer;
mod release;
mod source;
mod substitute;
mod values;
mod version;

pub use instance::{skip_resource_set, sync_objects};
pub use layer::{build, directory_of, finish};
pub use release::release;
pub use source::{asked_of_sources, could_define, missing_source};
pub use substitute::{Substitution, has_its_variables, provides_variables};
pub use version::FluxVersion;

use crate::base::yaml::{Entry, Node};
use crate::model::Object;

pub const KUSTOMIZE_GROUP: &str = "kustomize.toolkit.fluxcd.io";
pub const HELM_GROUP: &str = "helm.toolkit.fluxcd.io";
pub const SOURCE_GROUP: &str = "source.toolkit.fluxcd.io";
const OPERATOR_GROUP: &str = "fluxcd.controlplane.io";

pub fn is_flux_kustomization(object: &Object) -> bool {
    object.is(KUSTOMIZE_GROUP, "Kustomization")
}

pub fn is_release(object: &Object) -> bool {
    object.is(HELM_GROUP, "HelmRelease")
}

pub fn is_resource_set(object: &Object) -> bool {
    object.is(OPERATOR_GROUP, "ResourceSet")
}

/// The other cluster that it deploys to, named after its kubeconfig.
pub fn destination(object: &Object) -> Option<String> {
    let names = object.spec().all("kubeConfig.*.name");
    names.first().filter(|_| is_flux_kustomization(object) || is_release(object)).map(|name| name.text().to_owned())
}

/// Adds `commonMetadata`, and the labels by which Flux knows its own objects.
fn stamp(objects: &mut [Object], owner: &Object) {
    let common = &owner.spec()["commonMetadata"];
    let own = ["name", "namespace"].into_iter().filter_map(|field| {
        let entry = owner.node["metadata"].entry(field)?;
        Some(Entry { key: format!("{}/{field}", owner.group).into(), ..entry.clone() })
    });
    let labels: Vec<Entry> = common["labels"].entries().iter().cloned().chain(own).collect();
    for object in objects {
        for (field, entries) in [("labels", &labels[..]), ("annotations", common["annotations"].entries())] {
            for entry in entries.iter() {
                object.node.make_map(&["metadata", field], entry.key_span).insert(entry.clone());
            }
        }
    }
}

/// Adds the patches that a Kustomization or a post-renderer lists. Older API versions
/// have the two older kinds of patch too.
fn add_patches(kustomization: &mut crate::render::kustomize::Kustomization, spec: &Node) {
    for field in ["patches", "patchesStrategicMerge", "patchesJson6902"] {
        kustomization.extend(field, spec[field].items());
    }
}
