//! A target's network: which connections its policies allow, and which routes its Gateways accept.
//! Every answer is allowed, denied or unknown, with the rule that decides.

pub mod address;
pub mod balancers;
pub mod controllers;
mod endpoint;
pub mod gateway;
mod judge;
mod labels;
pub mod monitors;
mod policy;
mod selector;
mod table;
mod truth;
mod unseen;
mod verdict;

pub use endpoint::{Connection, Endpoint, EndpointKind, Port, Protocol, target_port};
pub use labels::{Labels, NAME_LABEL, Namespace, Origin, or_default};
pub use policy::{Direction, Policy, Ports, Refusal, RefusalReason, is_read as is_policy};
pub use selector::{PodSelector, SelectorIndex};
pub use truth::Truth;
pub use verdict::{Decision, Denial, DenialReason, Outcome, Verdict};

use rustc_hash::FxHashMap;

use crate::base::source::Files;
use crate::kube::is_literal_name;
use crate::model::{Cause, Index, Object, admission};
use judge::Judge;
use unseen::UnseenPolicies;

#[derive(Debug, Default)]
pub struct Network {
    judge: Judge,
    pub refused: Vec<Refusal>,
}

/// Whether a target has, or generates, a network policy of any kind. This is much quicker than a [`Network`].
pub fn has_policies(index: &Index) -> bool {
    index.objects().iter().any(|object| object.kind.ends_with("NetworkPolicy"))
        || admission::generators(index, &["NetworkPolicy"]).next().is_some()
}

impl Network {
    /// `is_complete` says that nothing else is deployed beside the target. `partly_rendered` are the namespaces to which
    /// something goes that was not rendered.
    pub fn new(files: &Files, index: &Index, is_complete: bool, partly_rendered: FxHashMap<&str, Cause>) -> Network {
        let labels = Labels::of(index, is_complete);
        let generation = admission::generate(files, index, &policy::KINDS.map(|(_, kind)| kind));

        let mut unseen = UnseenPolicies::of(index);
        for (namespace, cause) in partly_rendered.into_iter().filter(|(namespace, _)| is_literal_name(namespace)) {
            unseen.add(namespace, cause);
        }
        if let Some(cause) = generation.undecided {
            unseen.add("", cause);
        }
        for namespace in labels.namespaces() {
            unseen.add_made_elsewhere(index, &namespace.name);
            // A generating policy is run only on the namespaces that have a manifest.
            if let Some(cause) = generation.generator.as_ref().filter(|_| namespace.span.is_none()) {
                unseen.add(&namespace.name, cause.clone());
            }
        }

        let mut policies = Vec::new();
        let mut refused = Vec::new();
        let written: Vec<&Object> =
            generation.objects.iter().chain(index.objects()).filter(|it| policy::is_read(it)).collect();
        let is_cilium = written.iter().any(|object| object.group == "cilium.io");
        for object in written {
            match policy::read(object, is_cilium) {
                Ok(read) => policies.extend(read),
                Err(refusal) => refused.push(*refusal),
            }
        }
        Network { judge: Judge::new(labels, policies, unseen), refused }
    }

    pub fn verdict(&self, connection: &Connection) -> Verdict {
        self.judge.verdict(connection)
    }

    pub fn labels(&self) -> &Labels {
        &self.judge.labels
    }

    pub fn policies(&self) -> &[Policy] {
        &self.judge.policies
    }
}
