//! What may bring network policies that the model does not have.

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::endpoint::Endpoint;
use super::labels::or_default;
use super::policy;
use super::table::TABLE;
use crate::kube::is_literal_name;
use crate::kube::unrendered::UnrenderedSource;
use crate::model::{Cause, Index, Object, Site};

/// `flux bootstrap` installs this policy beside its controllers.
const FLUX_POLICY: (&str, &str) = ("flux-system", "allow-egress");

#[derive(Debug, Default)]
pub struct UnseenPolicies {
    /// Policies that can only allow more, or isolate a pod.
    allowing: ByNamespace,
    /// Policies of a kind that is not read, which may also overrule any other.
    overruling: ByNamespace,
}

#[derive(Debug, Default)]
struct ByNamespace {
    named: FxHashMap<SmolStr, Cause>,
    everywhere: Option<Cause>,
}

impl ByNamespace {
    /// An empty namespace stands for all.
    fn add(&mut self, namespace: &str, cause: impl FnOnce() -> Cause) {
        if is_literal_name(namespace) {
            self.named.entry(namespace.into()).or_insert_with(cause);
        } else {
            self.everywhere.get_or_insert_with(cause);
        }
    }

    fn at(&self, endpoint: &Endpoint) -> Option<&Cause> {
        endpoint.namespace.as_ref().and_then(|namespace| self.named.get(namespace)).or(self.everywhere.as_ref())
    }
}

impl UnseenPolicies {
    pub fn of(index: &Index) -> UnseenPolicies {
        let mut unseen = UnseenPolicies::default();
        for object in index.objects() {
            unseen.add_object(object);
        }
        for source in index.unrendered() {
            let is_anywhere = is_about_policies(source) || (source.is_broken && source.namespace.is_empty());
            if is_anywhere || !source.namespace.is_empty() {
                unseen.allowing.add(if is_anywhere { "" } else { &source.namespace }, || source.cause());
            }
        }
        unseen
    }

    fn add_object(&mut self, object: &Object) {
        let is_listed =
            |kinds: &[crate::base::config::KindName]| kinds.iter().any(|it| it.matches(&object.group, &object.kind));
        if object.kind.ends_with("NetworkPolicy") && object.kind != "MultiNetworkPolicy" && !policy::is_read(object) {
            let namespace = if object.kind == "NetworkPolicy" { or_default(&object.namespace) } else { "" };
            self.overruling.add(namespace, || Cause::UnreadPolicy(Site::of(object)));
        } else if is_listed(&TABLE.policy_makers.own) {
            self.allowing.add(or_default(&object.namespace), || Cause::Operator(Site::of(object)));
        } else if is_listed(&TABLE.policy_makers.any) {
            self.allowing.add("", || Cause::Operator(Site::of(object)));
        }
    }

    /// Records that `cause` may make policies in a namespace. An empty one stands for all.
    pub fn add(&mut self, namespace: &str, cause: Cause) {
        self.allowing.add(namespace, || cause);
    }

    /// Adds the policies that the config, scripts, Terraform or Flux's bootstrap put into `namespace`.
    pub fn add_made_elsewhere(&mut self, index: &Index, namespace: &str) {
        let mut made = policy::KINDS.iter().filter_map(|(_, kind)| index.made_outside(kind, namespace));
        let is_bootstrapped =
            namespace == FLUX_POLICY.0 && index.named("NetworkPolicy", FLUX_POLICY.1).next().is_none();
        if let Some(cause) = made.next().or(is_bootstrapped.then_some(Cause::Provided)) {
            self.add(namespace, cause);
        }
    }

    pub fn allowing(&self, endpoint: &Endpoint) -> Option<&Cause> {
        self.allowing.at(endpoint)
    }

    pub fn overruling(&self, endpoint: &Endpoint) -> Option<&Cause> {
        self.overruling.at(endpoint)
    }
}

/// Any chart may have policies for its own namespace. For others, its name or its values must show it.
fn is_about_policies(source: &UnrenderedSource) -> bool {
    source.stems.iter().any(|stem| stem.contains("networkpolic") || stem.contains("netpol"))
        || source.names.iter().any(|name| name == "CiliumClusterwideNetworkPolicy")
}
