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
pub use defaults::as_admitted;
pub use workloads::created_from;

use crate::base::diagnostic::{Finding, Unchecked};
use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::model::{Index, Object};
use binding::Binding;
use compiled::Policy;
use request::Request;

const GROUP: &str = "admissionregistration.k8s.io";
/// Stands for whatever only the cluster knows.
const UNKNOWN: &str = "${unknown}";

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
    let mut bindings = Vec::new();
    for object in cluster.index.of_kind(GROUP, "ValidatingAdmissionPolicyBinding") {
        let policy_name = object.spec()["policyName"].text();
        if let Some(policy) = policies.iter().find(|policy| policy.object.name == policy_name) {
            bindings.push(Binding::new(object, policy));
        }
    }
    if bindings.is_empty() {
        return verdict;
    }
    for object in cluster.index.objects().iter().filter(|object| !is_exempt(object)) {
        let requests = Request::all_for(cluster, object);
        for binding in &bindings {
            for request in &requests {
                // A denied workload creates no pods, and a warning about it need not be repeated for them.
                if binding.objects_to(cluster, request, &mut verdict) {
                    break;
                }
            }
        }
    }
    verdict
}

/// No policy applies to policies and bindings, so that none can keep itself from being corrected.
fn is_exempt(object: &Object) -> bool {
    object.group == GROUP && object.kind.contains("AdmissionPolicy")
}

impl Verdict {
    /// Each reason is given once for a policy, however many objects it holds for.
    fn skip(&mut self, policy: &Object, span: Span, reason: String) {
        let what = policy.title();
        let span = span.or(policy.span());
        if !self.unchecked.iter().any(|item| item.span == span && item.what == what) {
            let remedy = "`kubectl apply --dry-run=server` asks the cluster itself";
            self.unchecked.push(Unchecked { what, reason, remedy, span });
        }
    }
}
