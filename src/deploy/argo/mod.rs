//! Argo CD: Applications and ApplicationSets.

mod api;
mod application;
mod chart;
mod clusters;
mod directory;
mod functions;
mod generators;
mod glob;
mod kustomize;
mod project;
mod refusals;
mod set;
mod spec;
pub mod sync;
mod templates;
#[cfg(test)]
mod tests;
mod tool;
mod unfilled;
mod values;

use super::deployer::{Deployer, Reconciler};
use crate::base::yaml::Node;
use crate::kube;
use crate::model::Object;
pub use api::{GROUP, is_application, sources_of};
pub use project::AppProject;

pub struct ArgoCd;

impl Deployer for ArgoCd {
    fn reconciler(&self, group: &str, kind: &str) -> Option<&'static dyn Reconciler> {
        match (group, kind) {
            (GROUP, "Application") => Some(&application::ApplicationController),
            (GROUP, "ApplicationSet") => Some(&set::ApplicationSetController),
            _ => None,
        }
    }

    fn is_own_api(&self, group: &str, kind: &str) -> bool {
        self.reconciler(group, kind).is_some()
    }

    fn starts_a_cluster(&self, group: &str, kind: &str) -> bool {
        self.reconciler(group, kind).is_some()
    }

    fn written_paths<'a>(&self, manifest: &'a Node) -> Vec<&'a str> {
        let sources = api::sources_of(&manifest["spec"]).iter().filter(|_| kube::group(manifest) == GROUP);
        sources.filter_map(|source| source["path"].non_empty()).collect()
    }

    fn replaces(&self, _declared_by: Option<&Object>, applied: &Object) -> bool {
        api::has_sync_option(applied, "Force=true")
    }
}
