//! Flux and the Flux Operator: Kustomizations, HelmReleases and their sources.

mod api;
mod artifact;
mod chart;
mod controllers;
mod decryption;
mod envsubst;
mod generate;
mod instance;
mod kustomization;
mod lockdown;
mod markers;
mod post_build;
mod release;
mod resource_set;
mod source;
mod stalls;
#[cfg(test)]
mod tests;
mod values;
mod version;

pub use api::{
    HELM_GROUP, IMAGE_GROUP, KUSTOMIZE_GROUP, OPERATOR_GROUP, SOURCE_GROUP, account, destination, drops_unknown_fields,
    is_flux_kustomization, is_ignored, is_merged, is_release, is_skipped,
};
pub use controllers::Controllers;
pub use lockdown::{Denial, Denied, denials, denied_bases};
pub use markers::image_markers;
pub use source::ignores_of_same_url;
pub use stalls::{Stall, StallReason, stalls};
pub use version::{STRICT_FROM, strict_gate};

use super::deployer::{Deployer, Reconciler};
use super::engines::Engines;
use super::sources::Source;
use crate::base::yaml::Node;
use crate::kube;
use crate::model::Object;

pub struct Flux;

impl Deployer for Flux {
    fn reconciler(&self, group: &str, kind: &str) -> Option<&'static dyn Reconciler> {
        match (group, kind) {
            (KUSTOMIZE_GROUP, "Kustomization") => Some(&kustomization::KustomizeController),
            (HELM_GROUP, "HelmRelease") => Some(&release::HelmController),
            (OPERATOR_GROUP, "ResourceSet") => Some(&resource_set::ResourceSetController),
            _ => None,
        }
    }

    fn is_own_api(&self, group: &str, _kind: &str) -> bool {
        matches!(group, KUSTOMIZE_GROUP | HELM_GROUP | SOURCE_GROUP)
    }

    fn starts_a_cluster(&self, group: &str, kind: &str) -> bool {
        matches!((group, kind), (KUSTOMIZE_GROUP, "Kustomization") | (OPERATOR_GROUP, "FluxInstance"))
    }

    fn written_paths<'a>(&self, manifest: &'a Node) -> Vec<&'a str> {
        let path = match kube::group(manifest) {
            KUSTOMIZE_GROUP => &manifest["spec"]["path"],
            OPERATOR_GROUP => &manifest["spec"]["sync"]["path"],
            _ => return Vec::new(),
        };
        Vec::from_iter(path.non_empty())
    }

    fn derived_objects(&self, engines: &Engines, object: &Object) -> Vec<Object> {
        instance::sync_objects(engines, object)
    }

    fn replaces(&self, declared_by: Option<&Object>, applied: &Object) -> bool {
        let switch = api::switch(applied, "kustomize.toolkit.fluxcd.io/force");
        declared_by.is_some_and(|owner| is_flux_kustomization(owner) && owner.spec()["force"].is_true())
            || switch.is_some_and(|value| value.eq_ignore_ascii_case("enabled"))
    }

    fn could_define(&self, object: &Object, source: &Source) -> bool {
        source::could_define(object, source)
    }
}
