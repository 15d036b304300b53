//! A target's ValidatingAdmissionPolicies, applied to its objects as the API server would apply them.

mod binding;
mod compiled;
mod defaults;
mod denial;
mod matching;
mod request;
#[cfg(test)]
mod tests;
mod workloads;

pub use compiled::problems;

use crate::base::diagnostic::{Finding, Unchecked};
use crate::base::yaml::Node;
use crate::model::{Index, Object};
use binding::Binding;
use compiled::Policy;
use request::Request;

const GROUP: &str = "admissionregistration.k8s.io";

/// What admission needs to know of a target.
pub struct Cluster<'a> {
    pub index: &'a Index,
    /// Nothing else is deployed beside it.
    pub is_complete: bool,
    /// For each unit, the Flux or Argo CD object that asks for it.
    pub appliers: Vec<Option<&'a Object>>,
    /// A custom object with the defaults of its schema. None if that is not available.
    pub with_defaults: &'a dyn Fn(&Node) -> Option<Node>,
}

#[derive(Default)]
pub struct Verdict {
    pub findings: Vec<Finding>,
    pub unchecked: Vec<Unchecked>,
}

pub fn admit(cluster: &Cluster) -> Verdict {
    let mut verdict = Verdict::default();
    let policies: Vec<Policy> = cluster
        .index
        .of_kind(GROUP, "ValidatingAdmissionPolicy")
        .filter_map(|it| Policy::of(it, &mut verdict))
        .collect();
    let bind = |object: &'_ Object| policies.iter().find(|it| it.object.name == object.spec()["policyName"].text());
    let bindings = cluster.index.of_kind(GROUP, "ValidatingAdmissionPolicyBinding");
    let bindings: Vec<Binding> = bindings.filter_map(|object| Some(Binding::new(object, bind(object)?))).collect();
    if bindings.is_empty() {
        return verdict;
    }
    // So that a policy can never keep itself from being corrected.
    let is_exempt = |object: &Object| object.group == GROUP && object.kind.contains("AdmissionPolicy");
    for object in cluster.index.objects().iter().filter(|object| !is_exempt(object)) {
        let requests = Request::all_for(cluster, object);
        for binding in &bindings {
            // What is refused makes nothing, and what is warned of is warned of once.
            let _ = requests.iter().find(|request| binding.objects_to(cluster, request, &mut verdict));
        }
    }
    verdict
}

impl Verdict {
    /// Each reason is given once for a policy, however many objects it holds for.
    fn skip(&mut self, policy: &Object, span: crate::base::source::Span, reason: String) {
        let what = policy.title();
        let span = span.or(policy.span());
        if !self.unchecked.iter().any(|item| item.span == span && item.what == what) {
            let remedy = "`kubectl apply --dry-run=server` asks the cluster itself";
            self.unchecked.push(Unchecked { what, reason, remedy, span });
        }
    }
}
