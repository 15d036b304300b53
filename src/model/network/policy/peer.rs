//! Whom a rule is about.

use std::net::IpAddr;

use ipnet::IpNet;
use smol_str::SmolStr;

use crate::base::yaml::Node;
use crate::kube::is_placeholder;
use crate::model::network::endpoint::{Connection, Endpoint, EndpointKind};
use crate::model::network::labels::Labels;
use crate::model::network::selector::PodSelector;
use crate::model::network::truth::Truth;

/// Pods and nodes get their addresses from these.
const PRIVATE: [&str; 5] = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "fc00::/7"];
/// A DNS cache on each node listens in this range.
const LINK_LOCAL: &str = "169.254.0.0/16";

#[derive(Clone, Debug)]
pub enum Peer {
    Any,
    Pods(PodSelector),
    Addresses(Addresses),
    /// One of Cilium's entities, such as `world`.
    Entity(SmolStr),
    /// Cilium's `toFQDNs`, in which `*` is any part of a label.
    Names(SmolStr),
    /// Cilium's `toServices`. A namespace or name that is not given may be any.
    Service {
        namespace: Option<SmolStr>,
        name: Option<SmolStr>,
    },
    /// Nodes or addresses that the policy does not spell out.
    OtherThanPods,
    /// It is filled in later.
    Unknown,
}

#[derive(Clone, Debug)]
pub struct Addresses {
    block: IpNet,
    except: Vec<IpNet>,
    /// Whether it may match a pod by its address. Kubernetes leaves that to the plugin: Calico does, and Cilium never.
    may_match_pods: bool,
}

fn is_private(block: &IpNet) -> bool {
    PRIVATE
        .iter()
        .filter_map(|text| text.parse::<IpNet>().ok())
        .any(|range| range.contains(block) || block.contains(&range))
}

impl Peer {
    /// `plugin_may_match_pods` is false for Cilium.
    pub fn addresses(cidr: &Node, except: &Node, plugin_may_match_pods: bool) -> Peer {
        let parse = |node: &Node| node.text().parse().or_else(|_| node.text().parse::<IpAddr>().map(IpNet::from)).ok();
        let except: Option<Vec<IpNet>> = except.items().iter().map(parse).collect();
        let Some((block, except)) = parse(cidr).zip(except) else {
            return if plugin_may_match_pods { Peer::Unknown } else { Peer::OtherThanPods };
        };
        let is_link_local = LINK_LOCAL.parse::<IpNet>().is_ok_and(|range| range.contains(&block));
        let has_cluster = is_private(&block) && !except.iter().any(is_private);
        Peer::Addresses(Addresses {
            block,
            except,
            may_match_pods: is_link_local || (plugin_may_match_pods && has_cluster),
        })
    }

    pub fn selector(&self) -> Option<&PodSelector> {
        if let Peer::Pods(selector) = self { Some(selector) } else { None }
    }

    /// `other` is the end of the connection that the policy does not apply to.
    pub fn matches(&self, other: &Endpoint, connection: &Connection, labels: &Labels) -> Truth {
        use EndpointKind::{Address, Anything, ApiServer, CiliumIngress, Host, Pods, UnseenPods};
        match (self, &other.kind) {
            (Peer::Any, _) => Truth::Yes,
            (Peer::Entity(entity), _) => is_entity(entity, other),
            (Peer::Unknown, _) | (_, Anything(_)) => Truth::Maybe,
            (Peer::Pods(_), CiliumIngress) => Truth::No,
            (Peer::Pods(selector), ApiServer) => selector.selects(other, labels).min(Truth::Maybe),
            (Peer::Pods(selector), _) => selector.selects(other, labels),
            (Peer::Addresses(addresses), _) => addresses.hold(other),
            (Peer::Names(pattern), Host) if !is_placeholder(pattern) => Truth::of(is_name(pattern, &other.title)),
            (Peer::Service { namespace, name }, Pods(_) | UnseenPods(_)) => {
                let called = connection.service.map(|(namespace, name)| (Some(namespace), Some(name)));
                if called == Some((namespace.as_deref(), name.as_deref())) {
                    return Truth::Yes;
                }
                // The rule allows the Service's pods, however they are called.
                let both = namespace.as_ref().zip(other.namespace.as_ref());
                both.map_or(Truth::Maybe, |(own, its)| labels.are_one(own, its).min(Truth::Maybe))
            }
            (Peer::Names(_) | Peer::Service { .. } | Peer::OtherThanPods, Host | Address(_) | ApiServer) => {
                Truth::Maybe
            }
            (Peer::Names(_) | Peer::Service { .. } | Peer::OtherThanPods, _) => Truth::No,
        }
    }
}

impl Addresses {
    fn hold(&self, endpoint: &Endpoint) -> Truth {
        match &endpoint.kind {
            EndpointKind::Address(address) => {
                Truth::of(self.block.contains(address) && !self.except.iter().any(|range| range.contains(address)))
            }
            // A name outside the cluster is taken to have a public address.
            EndpointKind::Host if self.block.prefix_len() == 0 && self.except.iter().all(is_reserved) => Truth::Yes,
            EndpointKind::Host | EndpointKind::ApiServer | EndpointKind::Anything(_) => Truth::Maybe,
            EndpointKind::CiliumIngress => Truth::No,
            EndpointKind::Pods(_) | EndpointKind::UnseenPods(_) if self.may_match_pods => Truth::Unlikely,
            EndpointKind::Pods(_) | EndpointKind::UnseenPods(_) => Truth::No,
        }
    }
}

fn is_reserved(block: &IpNet) -> bool {
    PRIVATE.iter().chain([&LINK_LOCAL]).any(|text| text.parse::<IpNet>().is_ok_and(|range| range.contains(block)))
}

/// Follows pkg/policy/api/entity.go of Cilium at 039dfd1.
fn is_entity(entity: &str, endpoint: &Endpoint) -> Truth {
    use EndpointKind::{Address, Anything, ApiServer, CiliumIngress, Host, Pods, UnseenPods};
    let is_world = entity.starts_with("world");
    let is_cluster = entity.starts_with("cluster");
    let is_node = matches!(entity, "host" | "remote-node" | "kube-apiserver");
    match &endpoint.kind {
        _ if entity == "all" => Truth::Yes,
        _ if is_placeholder(entity) => Truth::Maybe,
        Pods(_) if is_node && endpoint.is_on_host_network() => Truth::Yes,
        // A proxy may well run on the host's network.
        UnseenPods(_) if is_node && entity != "kube-apiserver" => Truth::Unlikely,
        Pods(_) | UnseenPods(_) => Truth::of(is_cluster),
        CiliumIngress => Truth::of(is_cluster || entity == "ingress"),
        ApiServer if is_cluster || entity == "kube-apiserver" => Truth::Yes,
        ApiServer | Anything(_) if is_node || is_world => Truth::Maybe,
        Anything(_) if is_cluster || entity == "ingress" => Truth::Maybe,
        Address(address) if is_private(&IpNet::from(*address)) && (is_node || is_cluster || is_world) => Truth::Maybe,
        Address(_) | Host => Truth::of(is_world),
        ApiServer | Anything(_) => Truth::No,
    }
}

/// As Cilium's manual says of `matchPattern`: `*` alone is any name, a leading `**.` is one or more labels, and any
/// other `*` stays within a label.
fn is_name(pattern: &str, name: &str) -> bool {
    let pattern = regex::escape(&pattern.trim_end_matches('.').to_ascii_lowercase());
    let expression = if pattern == r"\*" { ".*".to_owned() } else { pattern.replace(r"\*\*\.", r".+\.") };
    regex::Regex::new(&format!("^{}$", expression.replace(r"\*", "[^.]*"))).is_ok_and(|it| it.is_match(name))
}
