//! Admission as a target declares it. An object is defaulted, mutated, then validated, and so is what controllers
//! make of it. The server's own plugins, CEL policies, Kyverno and Rego are engines in that one pipeline.

mod binding;
mod built_in;
mod cel_policy;
mod compiled;
mod conftest;
mod defaults;
mod denial;
mod engine;
mod expressions;
mod gatekeeper;
mod generation;
mod kyverno;
mod matching;
mod patch;
mod pipeline;
mod rego;
mod request;
#[cfg(test)]
mod tests;
mod verdict;
mod workloads;

pub use built_in::{CLASSES, SYSTEM_CLASSES};
pub use defaults::{read_defaults, with_built_in_defaults};
pub use engine::{Judgement, Name, Ruling};
pub use generation::{generate, generated, generators, mutations};
pub use pipeline::{Configured, Pipeline, Trial};
pub use rego::problem as rego_problem;
pub use request::{Given, Operation};
pub use verdict::Verdict;
pub use workloads::created_from;

use crate::base::memo::Memo;
use crate::base::placeholder::UNKNOWN;
use crate::base::source::Files;
use crate::base::yaml::Node;
use crate::model::{Index, Object};

const GROUP: &str = "admissionregistration.k8s.io";

/// What admission needs to know of a target.
pub struct Cluster<'a> {
    pub files: &'a Files,
    pub index: &'a Index,
    /// Nothing else is deployed beside it.
    pub is_complete: bool,
    /// The minor version of its Kubernetes.
    pub minor: u32,
    /// For each unit, the Flux or Argo CD object that asks for it.
    pub appliers: Vec<Option<&'a Object>>,
    /// A custom object with the defaults of its schema. None if that is not available.
    pub with_defaults: &'a dyn Fn(&Node) -> Option<Node>,
    /// What requests have found of their namespaces, by name.
    pub namespaces: Memo<String, request::Namespace>,
}

impl<'a> Cluster<'a> {
    /// Just these objects, with no deployer and no schemas.
    pub fn of(files: &'a Files, index: &'a Index) -> Cluster<'a> {
        let minor = crate::model::validate::Versions { kubernetes: None, flux: None }.minor();
        Cluster {
            files,
            index,
            is_complete: false,
            minor,
            appliers: Vec::new(),
            with_defaults: &|_| None,
            namespaces: Memo::default(),
        }
    }

    /// Whether the target has all the objects of a kind that the cluster will have.
    fn has_all(&self, group: &str, kind: &str) -> bool {
        let is_declared =
            matches!((group, kind), ("", "Service") | ("networking.k8s.io" | "policy" | "autoscaling", _));
        self.is_complete && self.index.unrendered().is_empty() && is_declared
    }
}
