//! Network policies of all the kinds that are read, in one form.

mod cilium;
mod kubernetes;
mod peer;
mod ports;

pub use cilium::{Refusal, RefusalReason};
pub use peer::Peer;
pub use ports::Ports;

use super::selector::PodSelector;
use crate::base::diagnostic::Subject;
use crate::base::source::Span;
use crate::model::Object;

/// The group and name of each kind that is read.
pub const KINDS: [(&str, &str); 3] = [
    ("networking.k8s.io", "NetworkPolicy"),
    ("cilium.io", "CiliumNetworkPolicy"),
    ("cilium.io", "CiliumClusterwideNetworkPolicy"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    Ingress,
    Egress,
}

/// A NetworkPolicy, or one `spec` of a Cilium policy.
#[derive(Debug)]
pub struct Policy {
    pub subject: Subject,
    /// Where it says which pods it applies to.
    pub span: Span,
    pub pods: PodSelector,
    /// The directions in which it drops what no rule of any policy allows.
    pub isolates: Vec<Direction>,
    pub rules: Vec<Rule>,
}

/// A rule with one of its peers.
#[derive(Debug)]
pub struct Rule {
    pub direction: Direction,
    pub denies: bool,
    pub peer: Peer,
    /// Where the peer is written, or else the rule.
    pub span: Span,
    pub ports: Ports,
    /// Cilium sees the DNS answers that pass this rule, from which it learns the addresses of `toFQDNs`.
    pub watches_dns: bool,
}

pub fn is_read(object: &Object) -> bool {
    KINDS.iter().any(|(group, kind)| object.is(group, kind))
}

/// `object` is of one of the [`KINDS`]. `is_cilium` says that the cluster's network plugin is known to be Cilium.
pub fn read(object: &Object, is_cilium: bool) -> Result<Vec<Policy>, Box<Refusal>> {
    if object.group == "cilium.io" { cilium::read(object) } else { Ok(vec![kubernetes::read(object, is_cilium)]) }
}

impl Direction {
    pub fn name(self) -> &'static str {
        match self {
            Direction::Ingress => "ingress",
            Direction::Egress => "egress",
        }
    }
}
