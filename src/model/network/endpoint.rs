//! The two ends of a connection, and its port.

use std::fmt;
use std::net::IpAddr;

use smol_str::SmolStr;

use super::labels::or_default;
use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::kube::is_placeholder;
use crate::kube::pods::Pod;
use crate::model::{Cause, Object};

/// Cilium gives each pod this label.
const ACCOUNT_LABEL: &str = "io.cilium.k8s.policy.serviceaccount";

#[derive(Clone, Debug)]
pub struct Endpoint {
    /// Such as "Deployment shop/web", "Gateway edge/public" or "the API server".
    pub title: String,
    pub span: Span,
    /// None if it is no pod, or a pod whose namespace is not known.
    pub namespace: Option<SmolStr>,
    pub labels: Node,
    pub kind: EndpointKind,
}

#[derive(Clone, Debug)]
pub enum EndpointKind {
    /// The pods of a rendered workload, with their `spec`.
    Pods(Node),
    /// Pods without a manifest. They may have more labels than the known ones.
    UnseenPods(Cause),
    /// The proxy on each node through which Cilium serves Gateways and Ingresses.
    CiliumIngress,
    /// It calls from a node, from outside the cluster, or through a tunnel that ends in kube-system.
    ApiServer,
    /// A pod, a node or a load balancer, of which nothing is known.
    Anything(Cause),
    Address(IpAddr),
    /// A host outside the cluster. The title is its name.
    Host,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Protocol {
    Tcp,
    Udp,
    Sctp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Port {
    pub protocol: Protocol,
    /// None if it is not known.
    pub number: Option<u16>,
}

/// What policies judge: a connection after the Service has translated it.
#[derive(Clone, Copy)]
pub struct Connection<'a> {
    pub from: &'a Endpoint,
    pub to: &'a Endpoint,
    pub port: Port,
    /// The namespace and name of the Service through which it is made.
    pub service: Option<(&'a str, &'a str)>,
}

impl Endpoint {
    pub fn of_workload(workload: &Object, pod: Pod) -> Endpoint {
        let mut labels = pod.metadata["labels"].clone();
        let account = pod.service_account().map_or("default", Node::text);
        if !is_placeholder(labels.text()) {
            labels.make_map(&[], Span::NONE).set(ACCOUNT_LABEL, Node::string(account, Span::NONE));
        }
        Endpoint {
            title: workload.title(),
            span: pod.metadata["labels"].span.or(workload.span()),
            namespace: Some(or_default(&workload.namespace).into()),
            labels,
            kind: EndpointKind::Pods(pod.spec.clone()),
        }
    }

    /// `namespace` is empty if it is not known.
    pub fn unseen(title: String, span: Span, namespace: &str, labels: Node, cause: Cause) -> Endpoint {
        let namespace = (!namespace.is_empty()).then(|| namespace.into());
        Endpoint { title, span, namespace, labels, kind: EndpointKind::UnseenPods(cause) }
    }

    /// For the kinds that are no pods.
    pub fn new(title: String, span: Span, kind: EndpointKind) -> Endpoint {
        let (namespace, labels) = match kind {
            EndpointKind::CiliumIngress => {
                (None, Node::fields([("reserved:ingress", Node::string("", Span::NONE))], Span::NONE))
            }
            EndpointKind::ApiServer => (Some("kube-system".into()), Node::default()),
            _ => (None, Node::default()),
        };
        Endpoint { title, span, namespace, labels, kind }
    }

    /// The pods' `spec`, if they are rendered.
    pub fn spec(&self) -> Option<&Node> {
        if let EndpointKind::Pods(spec) = &self.kind { Some(spec) } else { None }
    }

    pub fn is_on_host_network(&self) -> bool {
        self.spec().is_some_and(|spec| spec["hostNetwork"].is_true())
    }

    /// Why it is not known what the endpoint is.
    pub fn cause(&self) -> Option<&Cause> {
        match &self.kind {
            EndpointKind::UnseenPods(cause) | EndpointKind::Anything(cause) => Some(cause),
            _ => None,
        }
    }

    /// The `containerPort` that has this name and protocol.
    pub fn named_port(&self, name: &str, protocol: Protocol) -> Option<&Node> {
        let mut ports = Pod { metadata: &self.labels, spec: self.spec()? }.ports();
        let port = ports.find(|port| port["name"].text() == name && Protocol::of(port) == Some(protocol))?;
        Some(&port["containerPort"])
    }
}

/// Without a `targetPort`, a Service sends to the number of its own port.
pub fn target_port(port: &Node) -> &Node {
    if matches!(port["targetPort"].text(), "" | "0") { &port["port"] } else { &port["targetPort"] }
}

impl Protocol {
    /// The `protocol` of a port of a container, a Service or a NetworkPolicy. None if it is not one of the three.
    pub fn of(port: &Node) -> Option<Protocol> {
        match port["protocol"].text().to_ascii_uppercase().as_str() {
            "" | "TCP" => Some(Protocol::Tcp),
            "UDP" => Some(Protocol::Udp),
            "SCTP" => Some(Protocol::Sctp),
            _ => None,
        }
    }
}

/// "port 80", or "UDP port 53".
impl fmt::Display for Port {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let protocol = match self.protocol {
            Protocol::Tcp => "",
            Protocol::Udp => "UDP ",
            Protocol::Sctp => "SCTP ",
        };
        match self.number {
            Some(number) => write!(out, "{protocol}port {number}"),
            None => write!(out, "an unknown {protocol}port"),
        }
    }
}
