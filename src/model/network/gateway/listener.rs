//! A listener of a Gateway or a ListenerSet.

use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::kube::is_placeholder;
use crate::model::Object;
use crate::model::network::table::TABLE;
use crate::model::network::truth::Truth;

/// Each protocol, with the kinds of route that it can carry.
const PROTOCOLS: [(&str, &[&str]); 5] = [
    ("HTTP", &["HTTPRoute", "GRPCRoute"]),
    ("HTTPS", &["HTTPRoute", "GRPCRoute"]),
    ("TLS", &["TLSRoute", "TCPRoute"]),
    ("TCP", &["TCPRoute"]),
    ("UDP", &["UDPRoute"]),
];

#[derive(Clone, Copy)]
pub struct Listener<'a> {
    pub owner: &'a Object,
    pub node: &'a Node,
}

pub enum ListenerFault<'a> {
    UnsupportedProtocol,
    /// Holds the item of `allowedRoutes.kinds`.
    InvalidRouteKinds(&'a Node),
    /// The other listener has the same port, protocol and hostname.
    HostnameConflict(Listener<'a>),
    /// The other listener has the same port, and a protocol that cannot share it.
    ProtocolConflict(Listener<'a>),
}

impl<'a> Listener<'a> {
    pub fn all_of(owner: &'a Object) -> impl Iterator<Item = Listener<'a>> {
        owner.spec()["listeners"].items().iter().map(move |node| Listener { owner, node })
    }

    pub fn name(self) -> &'a str {
        self.node["name"].text()
    }

    pub fn span(self) -> Span {
        self.node.span_of("name")
    }

    pub fn protocol(self) -> &'a str {
        self.node["protocol"].text()
    }

    pub fn known_protocols() -> impl Iterator<Item = &'static str> {
        PROTOCOLS.iter().map(|(name, _)| *name)
    }

    /// The kinds of route that the protocol can carry. None if an implementation defines it.
    pub fn supported_kinds(self) -> Option<&'static [&'static str]> {
        let (_, kinds) = PROTOCOLS.iter().find(|(name, _)| *name == self.protocol())?;
        // Only a listener that ends TLS has a plain stream for a TCPRoute.
        let is_passthrough = self.protocol() == "TLS" && self.node["tls"]["mode"].text() == "Passthrough";
        Some(if is_passthrough { &kinds[..1] } else { kinds })
    }

    /// The items of `allowedRoutes.kinds`.
    pub fn listed_kinds(self) -> &'a [Node] {
        self.node["allowedRoutes"]["kinds"].items()
    }

    pub fn allows_kind(self, kind: &str) -> Truth {
        let listed = self.listed_kinds();
        let is_listed = |item: &Node| {
            if is_placeholder(item["kind"].text()) { Truth::Maybe } else { Truth::of(item["kind"].text() == kind) }
        };
        let by_list = if listed.is_empty() { Truth::Yes } else { Truth::any(listed.iter().map(is_listed)) };
        by_list.min(Truth::of_decision(self.supported_kinds().map(|kinds| kinds.contains(&kind))))
    }

    /// What is wrong with the listener by itself.
    pub fn faults(self) -> Vec<ListenerFault<'a>> {
        let Some(supported) = self.supported_kinds() else {
            let protocol = self.protocol();
            let may_be_known = protocol.is_empty()
                || protocol.contains('/')
                || is_placeholder(protocol)
                || TABLE.listener_protocols.contains(protocol);
            return if may_be_known { Vec::new() } else { vec![ListenerFault::UnsupportedProtocol] };
        };
        let of_the_api =
            self.listed_kinds().iter().filter(|item| item["group"].as_str().is_none_or(|group| group == super::GROUP));
        let invalid =
            of_the_api.filter(|item| !supported.contains(&item["kind"].text()) && !is_placeholder(item["kind"].text()));
        invalid.map(ListenerFault::InvalidRouteKinds).collect()
    }

    /// `other` is a listener of the same Gateway, on the same port.
    pub fn conflict_with(self, other: Listener<'a>) -> Option<ListenerFault<'a>> {
        let protocols = [self.protocol(), other.protocol()];
        if self.supported_kinds().is_none() || other.supported_kinds().is_none() {
            None
        } else if protocols[0] == protocols[1] {
            let hostname = self.node["hostname"].text();
            (hostname == other.node["hostname"].text() && !is_placeholder(hostname))
                .then_some(ListenerFault::HostnameConflict(other))
        } else {
            // HTTPS and TLS share a port by the server's name, and UDP has ports of its own.
            let can_share = protocols.contains(&"UDP") || (protocols.contains(&"HTTPS") && protocols.contains(&"TLS"));
            (!can_share).then_some(ListenerFault::ProtocolConflict(other))
        }
    }
}
