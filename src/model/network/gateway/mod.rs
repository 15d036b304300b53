//! The Gateway API: which listeners are valid, which routes attach to them, and which references are permitted.
//!
//! Follows apis/v1 of Gateway API 1.6.1. Each refusal has the name of the reason in the object's status.

mod attachment;
mod grants;
mod listener;

pub use attachment::{Attachment, Rejection, attach, attach_listener_set};
pub use grants::{Crossing, Grants, crossings};
pub use listener::{Listener, ListenerFault};

use super::labels::or_default;
use crate::base::yaml::Node;
use crate::kube::is_literal_name;
use crate::model::{Definition, Index, Lookup, Object};

pub const GROUP: &str = "gateway.networking.k8s.io";
pub const ROUTE_KINDS: [&str; 5] = ["HTTPRoute", "GRPCRoute", "TLSRoute", "TCPRoute", "UDPRoute"];

/// Where a Gateway or a ListenerSet names a Secret with a certificate and its key.
pub const KEY_PAIRS: [&str; 2] = ["listeners.*.tls.certificateRefs.*", "tls.backend.clientCertificateRef"];

pub fn routes(index: &Index) -> impl Iterator<Item = &Object> {
    ROUTE_KINDS.into_iter().flat_map(|kind| index.of_kind(GROUP, kind))
}

/// The Gateways and the ListenerSets.
pub fn listener_owners(index: &Index) -> impl Iterator<Item = &Object> {
    index.of_kind(GROUP, "Gateway").chain(index.of_kind(GROUP, "ListenerSet"))
}

/// The route's `parentRefs` that name a Gateway or a ListenerSet. In a mesh, a parent is a Service.
pub fn parent_references(route: &Object) -> impl Iterator<Item = &Node> {
    route.spec()["parentRefs"].items().iter().filter(|reference| {
        reference["group"].as_str().unwrap_or(GROUP) == GROUP
            && matches!(reference["kind"].text(), "" | "Gateway" | "ListenerSet")
    })
}

/// The manifest of the parent that `reference` names, if the target has just one.
pub fn parent<'a>(index: &'a Index, child: &Object, reference: &Node) -> Option<&'a Object> {
    let kind = reference["kind"].non_empty().unwrap_or("Gateway");
    let namespace = reference["namespace"].non_empty().unwrap_or(&child.namespace);
    match index.find(GROUP, kind, namespace, reference["name"].text()) {
        Lookup::Present(found) => {
            if let [Definition::Manifest(parent)] = found[..] {
                Some(parent)
            } else {
                None
            }
        }
        Lookup::Absent | Lookup::Unknown(_) => None,
    }
}

/// The backends of a route, and those that it mirrors requests to.
pub fn backend_references(route: &Object) -> Vec<&Node> {
    let paths =
        ["backendRefs.*", "filters.*.requestMirror.backendRef", "backendRefs.*.filters.*.requestMirror.backendRef"];
    route.spec()["rules"].items().iter().flat_map(|rule| paths.iter().flat_map(|path| rule.all(path))).collect()
}

/// The namespace that a reference leads to, if that is known to be another than that of `owner`.
fn other_namespace<'a>(owner: &Object, reference: &'a Node) -> Option<&'a str> {
    let stated = reference["namespace"].non_empty()?;
    (is_literal_name(&owner.namespace) && is_literal_name(stated) && stated != or_default(&owner.namespace))
        .then_some(stated)
}
