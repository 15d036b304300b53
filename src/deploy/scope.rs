//! What a unit is rendered against.

use std::any::Any;
use std::sync::Arc;

use super::engines::Engines;
use super::sources::Sources;
use crate::base::memo::ByType;
use crate::model::Index;

/// A cluster as far as it has been rendered. The units of one round share a scope.
pub struct Scope<'a> {
    pub engines: &'a Engines,
    pub sources: &'a Sources,
    pub index: &'a Index,
    /// The API versions and kinds that the cluster adds to Kubernetes' own.
    pub api_versions: Vec<String>,
    shared: ByType,
}

impl<'a> Scope<'a> {
    pub fn new(
        engines: &'a Engines,
        sources: &'a Sources,
        index: &'a Index,
        mut api_versions: Vec<String>,
    ) -> Scope<'a> {
        api_versions.extend_from_slice(&engines.release.api_versions);
        Scope { engines, sources, index, api_versions, shared: ByType::default() }
    }

    /// A fact about the whole cluster, such as a controller's version. The first unit that asks computes it.
    pub fn shared<T: Any + Send + Sync>(&self, compute: impl FnOnce() -> T) -> Arc<T> {
        self.shared.get_or_wait(compute)
    }
}
