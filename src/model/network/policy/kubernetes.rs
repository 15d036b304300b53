//! Reads a NetworkPolicy of `networking.k8s.io/v1`.

use super::ports::PortRange;
use super::{Direction, Peer, Policy, Ports, Rule};
use crate::base::yaml::Node;
use crate::kube::is_placeholder;
use crate::kube::selector::Selector;
use crate::model::Object;
use crate::model::network::endpoint::Protocol;
use crate::model::network::labels::or_default;
use crate::model::network::selector::PodSelector;

pub fn read(object: &Object, is_cilium: bool) -> Policy {
    let spec = object.spec();
    let namespace = or_default(&object.namespace);
    let mut policy = Policy {
        subject: object.subject(),
        span: spec.entry("podSelector").map_or(object.span(), |entry| entry.key_span),
        pods: PodSelector {
            namespace: Some(namespace.into()),
            pods: Selector::from_node(&spec["podSelector"]),
            ..PodSelector::default()
        },
        isolates: Vec::new(),
        rules: Vec::new(),
    };
    for (direction, kind, peers) in [(Direction::Ingress, "Ingress", "from"), (Direction::Egress, "Egress", "to")] {
        let rules = spec[direction.name()].items();
        // pkg/apis/networking/v1/defaults.go of Kubernetes 1.34.
        let applies = match spec["policyTypes"].items() {
            [] => direction == Direction::Ingress || !rules.is_empty(),
            types => types.iter().any(|stated| stated.text() == kind),
        };
        if !applies {
            continue;
        }
        policy.isolates.push(direction);
        for rule in rules {
            let ports = ports(rule);
            let mut add = |peer, span| {
                policy.rules.push(Rule {
                    direction,
                    denies: false,
                    peer,
                    span,
                    ports: ports.clone(),
                    watches_dns: false,
                })
            };
            if rule[peers].items().is_empty() {
                let is_unknown = is_placeholder(rule.text()) || is_placeholder(rule[peers].text());
                add(if is_unknown { Peer::Unknown } else { Peer::Any }, rule.span);
            }
            for written in rule[peers].items() {
                add(peer(written, namespace, is_cilium), written.span);
            }
        }
    }
    policy
}

fn peer(written: &Node, namespace: &str, is_cilium: bool) -> Peer {
    let block = &written["ipBlock"];
    if !block.is_null() {
        return Peer::addresses(&block["cidr"], &block["except"], !is_cilium);
    }
    let namespaces = &written["namespaceSelector"];
    Peer::Pods(PodSelector {
        namespace: namespaces.is_null().then(|| namespace.into()),
        namespaces: Selector::from_node(namespaces),
        pods: Selector::from_node(&written["podSelector"]),
    })
}

fn ports(rule: &Node) -> Ports {
    let written = rule["ports"].items();
    let list = written.iter().map(|port| PortRange::new(port, Protocol::of(port))).collect();
    Ports {
        list: (!written.is_empty()).then_some(list),
        span: written.first().map_or(rule.span, |it| it.span_of("port")),
    }
}
