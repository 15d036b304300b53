//! One thing that applies objects, and what came to light while it was rendered.

use crate::finding::{Problem, Unchecked};
use crate::model::Object;

/// An entry point, a Flux Kustomization, a HelmRelease or an Argo CD Application.
#[derive(Debug, Default)]
pub struct Unit {
    /// The object that asks for it. None for an entry point, which someone applies by hand.
    pub declared_by: Option<Object>,
    pub problems: Vec<Problem>,
    pub unchecked: Vec<Unchecked>,
}
