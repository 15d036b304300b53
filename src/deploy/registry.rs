//! The list of deployers, and the questions that are put to all of them.

use rayon::prelude::*;

use super::declaration::Declaration;
use super::deployer::{Deployer, Procedure, Reconciler, Repository};
use super::engines::Engines;
use super::sources::Source;
use super::{argo, configured, flux, helmfile, scripts, skaffold, terraform};
use crate::base::yaml::Node;
use crate::kube;
use crate::model::Object;

const DEPLOYERS: &[&dyn Deployer] = &[
    &flux::Flux,
    &argo::ArgoCd,
    &scripts::Scripts,
    &terraform::Terraform,
    &helmfile::Helmfile,
    &skaffold::Skaffold,
    &configured::Configured,
];

/// None if the object declares no unit.
pub fn reconciler(object: &Object) -> Option<&'static dyn Reconciler> {
    DEPLOYERS.iter().find_map(|deployer| deployer.reconciler(&object.group, &object.kind))
}

pub fn declares_a_unit(group: &str, kind: &str) -> bool {
    DEPLOYERS.iter().any(|deployer| deployer.reconciler(group, kind).is_some())
}

/// None if the object declares no unit.
pub fn declaration(object: &Object) -> Option<Declaration<'_>> {
    Some(reconciler(object)?.declaration(object))
}

/// Whether the object tells a deployer what to fetch or apply.
pub fn is_deployer_api(object: &Object) -> bool {
    DEPLOYERS.iter().any(|deployer| deployer.is_own_api(&object.group, &object.kind))
}

/// Whether a deployer takes a cluster over once someone applies this manifest.
pub fn starts_a_cluster(manifest: &Node) -> bool {
    DEPLOYERS.iter().any(|deployer| deployer.starts_a_cluster(kube::group(manifest), manifest["kind"].text()))
}

/// The paths in a repository that a deployer's manifest names, before any patch or variable.
pub fn written_paths(manifest: &Node) -> Vec<&str> {
    DEPLOYERS.iter().flat_map(|deployer| deployer.written_paths(manifest)).collect()
}

/// Whether `applied` is deleted and made again, where the server refuses a change to it.
pub fn is_replaced(declared_by: Option<&Object>, applied: &Object) -> bool {
    DEPLOYERS.iter().any(|deployer| deployer.replaces(declared_by, applied))
}

/// Whether the object declares a release that Helm keeps records of.
pub fn is_helm_release(object: &Object) -> bool {
    declaration(object).is_some_and(|declaration| declaration.is_helm_release)
}

/// What the files of all deployers do, in the order of the deployers and then of the paths.
pub fn procedures(repository: &Repository) -> Vec<Procedure> {
    DEPLOYERS.par_iter().flat_map_iter(|deployer| deployer.procedures(repository)).collect()
}

pub(super) fn derived_objects(engines: &Engines, objects: &[Object]) -> Vec<Object> {
    let mut derived = Vec::new();
    for object in objects {
        derived.extend(DEPLOYERS.iter().flat_map(|deployer| deployer.derived_objects(engines, object)));
    }
    derived
}

pub(super) fn could_define(object: &Object, source: &Source) -> bool {
    DEPLOYERS.iter().any(|deployer| deployer.could_define(object, source))
}
