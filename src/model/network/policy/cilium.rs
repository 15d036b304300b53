//! Reads a CiliumNetworkPolicy or a CiliumClusterwideNetworkPolicy.
//!
//! Follows these files of Cilium: pkg/k8s/apis/cilium.io/utils/utils.go at 025acf2, pkg/policy/api/rule_validation.go at
//! 02904c9, and pkg/policy/utils/parserules.go at 17f489d.

use super::ports::PortRange;
use super::{Direction, Peer, Policy, Ports, Rule};
use crate::base::diagnostic::Subject;
use crate::base::source::Span;
use crate::base::yaml::{Entry, Node};
use crate::kube::selector::Selector;
use crate::model::Object;
use crate::model::network::endpoint::Protocol;
use crate::model::network::labels::{NAME_LABEL, or_default};
use crate::model::network::selector::PodSelector;

const NAMESPACE: &str = "io.kubernetes.pod.namespace";
const NAMESPACE_LABELS: &str = "io.cilium.k8s.namespace.labels.";

/// Each list of rules, with its direction and whether it denies.
const SECTIONS: [(&str, Direction, bool); 4] = [
    ("ingress", Direction::Ingress, false),
    ("ingressDeny", Direction::Ingress, true),
    ("egress", Direction::Egress, false),
    ("egressDeny", Direction::Egress, true),
];
/// The fields that name peers, without their `from` or `to`. A rule may have only one.
const PEER_FIELDS: [&str; 8] = ["Endpoints", "Entities", "CIDR", "CIDRSet", "FQDNs", "Services", "Nodes", "Groups"];

/// A policy that the API server stores and Cilium does not enforce.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub subject: Subject,
    pub span: Span,
    pub reason: RefusalReason,
}

#[derive(Clone, Debug)]
pub enum RefusalReason {
    NoRules,
    /// One rule has these two fields.
    MixedPeers(String, String),
}

pub fn read(object: &Object) -> Result<Vec<Policy>, Box<Refusal>> {
    let namespace = (object.kind == "CiliumNetworkPolicy").then(|| or_default(&object.namespace));
    let subject = Subject::new(&object.kind, namespace.map_or("", |_| &object.namespace), &object.name);
    let specs = object.node["specs"].items().iter().chain(object.node.get("spec").filter(|spec| !spec.is_null()));
    let mut policies = Vec::new();
    for spec in specs {
        if let Some((span, reason)) = refusal(spec) {
            return Err(Box::new(Refusal { subject, span, reason }));
        }
        // One with a `nodeSelector` is for the nodes themselves.
        if let Some(entry) = spec.entry("endpointSelector") {
            let pods = PodSelector {
                namespace: namespace.map(Into::into),
                ..split_selector(&entry.value, namespace.is_some())
            };
            let mut policy = Policy {
                subject: subject.clone(),
                span: entry.key_span,
                pods,
                isolates: Vec::new(),
                rules: Vec::new(),
            };
            add_rules(&mut policy, spec, namespace);
            policies.push(policy);
        }
    }
    Ok(policies)
}

fn refusal(spec: &Node) -> Option<(Span, RefusalReason)> {
    // A list that is a string has yet to be filled in.
    if SECTIONS.iter().all(|(section, ..)| spec[*section].items().is_empty() && spec[*section].non_empty().is_none()) {
        let empty = SECTIONS.iter().find_map(|(section, ..)| spec.entry(section));
        return Some((empty.map_or(spec.span, |entry| entry.span()), RefusalReason::NoRules));
    }
    for (section, direction, _) in SECTIONS {
        for rule in spec[section].items() {
            let mut fields = peer_fields(rule, direction).filter(|(field, _)| !field.value.items().is_empty());
            if let Some(((first, _), (second, _))) = fields.next().zip(fields.next()) {
                return Some((
                    second.key_span,
                    RefusalReason::MixedPeers(first.key.to_string(), second.key.to_string()),
                ));
            }
        }
    }
    None
}

/// Each field of a rule that names peers, with its name in [`PEER_FIELDS`].
fn peer_fields(rule: &Node, direction: Direction) -> impl Iterator<Item = (&Entry, &'static str)> {
    let prefix = if direction == Direction::Ingress { "from" } else { "to" };
    PEER_FIELDS.into_iter().filter_map(move |name| {
        Some((rule.entries().iter().find(|entry| entry.key.strip_prefix(prefix) == Some(name))?, name))
    })
}

fn add_rules(policy: &mut Policy, spec: &Node, namespace: Option<&str>) {
    for (section, direction, denies) in SECTIONS {
        let rules = spec[section].items();
        let is_default_deny = spec["enableDefaultDeny"][direction.name()].as_bool() != Some(false);
        if !rules.is_empty() && is_default_deny && !policy.isolates.contains(&direction) {
            policy.isolates.push(direction);
        }
        // A rule for ICMP says nothing of connections.
        for rule in rules.iter().filter(|rule| rule["icmps"].items().is_empty()) {
            let ports = ports(rule);
            let watches_dns = !rule.all("toPorts.*.rules.dns.*").is_empty();
            for (peer, span) in peers(rule, direction, namespace) {
                policy.rules.push(Rule { direction, denies, peer, span, ports: ports.clone(), watches_dns });
            }
        }
    }
}

fn peers(rule: &Node, direction: Direction, namespace: Option<&str>) -> Vec<(Peer, Span)> {
    let mut peers = Vec::new();
    let mut names_peers = false;
    for (field, kind) in peer_fields(rule, direction) {
        let written = &field.value;
        names_peers |= !written.is_null();
        peers.extend(written.items().iter().map(|item| (peer(kind, item, namespace), item.span)));
        peers.extend(written.non_empty().map(|_| (Peer::Unknown, written.span)));
    }
    // Ports alone are open to all. Unlike in a NetworkPolicy, an empty rule matches nothing.
    if !names_peers && !rule["toPorts"].items().is_empty() {
        peers.push((Peer::Any, rule.span));
    }
    peers
}

fn peer(kind: &str, written: &Node, namespace: Option<&str>) -> Peer {
    match kind {
        "Endpoints" => {
            let keys =
                written["matchLabels"].keys().chain(written.all("matchExpressions.*.key").into_iter().map(Node::text));
            if let Some(entity) = keys.into_iter().find_map(|key| key.strip_prefix("reserved:")) {
                return Peer::Entity(entity.into());
            }
            let selector = split_selector(written, false);
            let namespace = namespace.filter(|_| selector.namespaces.is_empty()).map(Into::into);
            Peer::Pods(PodSelector { namespace, ..selector })
        }
        "Entities" => Peer::Entity(written.text().into()),
        "CIDR" => Peer::addresses(written, &Node::default(), false),
        "CIDRSet" => Peer::addresses(&written["cidr"], &written["except"], false),
        "FQDNs" => Peer::Names(written["matchName"].non_empty().unwrap_or(written["matchPattern"].text()).into()),
        "Services" => {
            let service = written.get("k8sService").unwrap_or(&written["k8sServiceSelector"]);
            let [namespace, name] =
                ["namespace", "serviceName"].map(|field| service[field].non_empty().map(Into::into));
            Peer::Service { namespace, name }
        }
        _ => Peer::OtherThanPods,
    }
}

/// Cilium has one selector for the labels of pods and those of their namespaces. With `ignores_name`, what it says
/// of the namespace's name is dropped, as Cilium does for the pods to which a namespaced policy applies.
fn split_selector(written: &Node, ignores_name: bool) -> PodSelector {
    let whole = Selector::from_node(written)
        .with_keys(|key| Some(["k8s:", "any:"].iter().find_map(|source| key.strip_prefix(source)).unwrap_or(key)));
    PodSelector {
        namespace: None,
        namespaces: whole.with_keys(|key| match key {
            NAMESPACE => (!ignores_name).then_some(NAME_LABEL),
            _ => key.strip_prefix(NAMESPACE_LABELS),
        }),
        pods: whole.with_keys(|key| (key != NAMESPACE && !key.starts_with(NAMESPACE_LABELS)).then_some(key)),
    }
}

fn ports(rule: &Node) -> Ports {
    let groups = rule["toPorts"].items();
    let written = rule.all("toPorts.*.ports.*");
    let is_limited = !groups.is_empty() && groups.iter().all(|group| !group["ports"].items().is_empty());
    // Without a protocol, a port is open for all of them.
    let list = written.iter().map(|port| PortRange::new(port, port["protocol"].non_empty().and(Protocol::of(port))));
    Ports { list: is_limited.then(|| list.collect()), span: written.first().map_or(rule.span, |it| it.span_of("port")) }
}
