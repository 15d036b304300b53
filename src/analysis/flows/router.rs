//! Follows a connection through a Service to its pods, and asks the policies about it.

use std::cell::RefCell;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::analysis::Analysis;
use crate::analysis::selectors::Selection;
use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::model::network::{
    Connection, Decision, Endpoint, EndpointKind, Network, Outcome, Port, Protocol, Verdict, controllers, or_default,
    target_port,
};
use crate::model::{Definition, Index, Lookup, Object};
use crate::project::Target;

/// The API server listens on one of these.
const API_SERVER_PORTS: [u16; 2] = [6443, 443];

pub struct Router<'a> {
    pub index: &'a Index,
    pub network: &'a Network,
    /// By the address of the object that has the selector.
    selections: FxHashMap<*const Object, Selection<'a>>,
    workloads: RefCell<FxHashMap<*const Object, Arc<Endpoint>>>,
}

/// How a caller names a port of a Service.
#[derive(Clone, Copy)]
pub enum ServicePort<'a> {
    Number(u16, Option<Protocol>),
    Name(&'a str),
    Any,
}

/// Pods that a connection may end at.
#[derive(Clone, Debug)]
pub struct Destination {
    pub to: Arc<Endpoint>,
    /// The connection uses one of these. Each is the port of the pod, with that of the Service.
    pub ports: Vec<(Port, Option<u16>)>,
    /// The namespace and name of the Service.
    pub service: Option<(String, String)>,
}

/// A connection with its verdict.
#[derive(Clone, Debug)]
pub struct Passage {
    pub from: Arc<Endpoint>,
    pub to: Arc<Endpoint>,
    pub port: Port,
    /// The title of the Service with its own port, if that differs from the pod's.
    pub translated: Option<(String, u16)>,
    pub verdict: Verdict,
}

impl<'a> ServicePort<'a> {
    /// For a field that holds a number or a name.
    pub fn of(text: &'a str) -> ServicePort<'a> {
        match text.parse() {
            Ok(number) => ServicePort::Number(number, None),
            Err(_) if text.is_empty() || crate::kube::is_placeholder(text) => ServicePort::Any,
            Err(_) => ServicePort::Name(text),
        }
    }

    /// `port` is an item of a Service's `ports`.
    pub fn is(self, port: &Node) -> bool {
        match self {
            ServicePort::Number(number, protocol) => {
                port["port"].text().parse() == Ok(number) && protocol.is_none_or(|it| Protocol::of(port) == Some(it))
            }
            ServicePort::Name(name) => port["name"].text() == name,
            ServicePort::Any => true,
        }
    }
}

impl Destination {
    /// For a connection that no Service translates.
    pub fn direct(to: Arc<Endpoint>, port: Port) -> Destination {
        Destination { to, ports: vec![(port, None)], service: None }
    }
}

impl<'a> Router<'a> {
    pub fn new(analysis: &'a Analysis, target: &'a Target) -> Router<'a> {
        let selections = analysis.selections(target).map(|it| (std::ptr::from_ref(it.selector.owner), it)).collect();
        Router { index: &target.index, network: analysis.network(target), selections, workloads: RefCell::default() }
    }

    /// None if the object is no workload.
    pub fn pods_of(&self, workload: &Object) -> Option<Arc<Endpoint>> {
        let pod = self.index.pod(workload)?;
        let mut known = self.workloads.borrow_mut();
        Some(known.entry(workload).or_insert_with(|| Arc::new(Endpoint::of_workload(workload, pod))).clone())
    }

    /// What the selector of a Service or a monitor is meant for.
    pub fn selected_by(&self, owner: &Object) -> Vec<&'a Object> {
        self.selections
            .get(&std::ptr::from_ref(owner))
            .map(|selection| selection.intended(self.index))
            .unwrap_or_default()
    }

    /// Where a connection to a Service ends. There is none if the Service lacks the port, or leads out of the cluster.
    pub fn resolve(&self, namespace: &str, name: &str, wanted: ServicePort) -> Lookup<Vec<Destination>> {
        let title = crate::model::title("Service", namespace, name);
        let (cause, span) = match self.index.find("", "Service", namespace, name) {
            Lookup::Absent => return Lookup::Absent,
            Lookup::Unknown(cause) => (cause, Span::NONE),
            Lookup::Present(definitions) => match definitions.iter().find_map(|found| found.manifest()) {
                Some(service) => return Lookup::Present(self.behind(service, wanted)),
                None if definitions.iter().all(|found| found.comes_with_cluster()) && name == "kubernetes" => {
                    let ports = API_SERVER_PORTS
                        .map(|number| (Port { protocol: Protocol::Tcp, number: Some(number) }, Some(443)));
                    let service = Some((namespace.to_owned(), name.to_owned()));
                    return Lookup::Present(vec![Destination { to: api_server(), ports: ports.into(), service }]);
                }
                None => (definitions[0].unseen_pods(), definitions[0].span()),
            },
        };
        let protocols = match wanted {
            ServicePort::Number(_, Some(protocol)) => vec![protocol],
            _ => vec![Protocol::Tcp, Protocol::Udp],
        };
        let to = if controllers::is_judged_by_backend(name) {
            Endpoint::new(title, span, EndpointKind::Anything(cause))
        } else {
            Endpoint::unseen(title, span, or_default(namespace), Node::default(), cause)
        };
        Lookup::Present(vec![Destination {
            to: Arc::new(to),
            ports: protocols.into_iter().map(|protocol| (Port { protocol, number: None }, None)).collect(),
            service: Some((or_default(namespace).to_owned(), name.to_owned())),
        }])
    }

    /// Like [`Router::resolve`], for the manifest of a Service.
    pub fn behind(&self, service: &Object, wanted: ServicePort) -> Vec<Destination> {
        let Some(selection) = self.selections.get(&std::ptr::from_ref(service)) else { return Vec::new() };
        let namespace = or_default(&service.namespace);
        let mut backends: Vec<Arc<Endpoint>> =
            self.selected_by(service).into_iter().filter_map(|it| self.pods_of(it)).collect();
        if backends.is_empty() {
            let labels = selection.selector.labels.clone();
            let cause = selection.selector.unrendered_match(self.index);
            backends
                .extend(cause.map(|cause| {
                    Arc::new(Endpoint::unseen(service.title(), service.span(), namespace, labels, cause))
                }));
        }
        let destinations = backends.into_iter().map(|to| Destination {
            ports: translate(service, wanted, &to),
            service: Some((namespace.to_owned(), service.name.to_string())),
            to,
        });
        destinations.filter(|destination| !destination.ports.is_empty()).collect()
    }

    /// The best verdict for any of the sources, on any of the ports. None if there is no source.
    pub fn pass(&self, sources: &[Arc<Endpoint>], destination: &Destination) -> Option<Passage> {
        let Destination { to, ports, service } = destination;
        let service = service.as_ref().map(|(namespace, name)| (namespace.as_str(), name.as_str()));
        let mut best: Option<Passage> = None;
        for (from, &(port, outer)) in sources.iter().flat_map(|from| ports.iter().map(move |port| (from, port))) {
            let verdict = self.network.verdict(&Connection { from, to, port, service });
            if best.as_ref().is_none_or(|best| verdict.rank() < best.verdict.rank()) {
                let title = service.map(|(namespace, name)| crate::model::title("Service", namespace, name));
                let translated = title.zip(outer.filter(|_| port.number.is_some() && outer != port.number));
                best = Some(Passage { from: from.clone(), to: to.clone(), port, translated, verdict });
            }
            if best.as_ref().is_some_and(|best| best.verdict.outcome() == Outcome::Allowed) {
                break;
            }
        }
        best
    }

    /// Whether the sources can look names up. None if they do not ask the cluster's DNS.
    pub fn pass_to_dns(&self, sources: &[Arc<Endpoint>]) -> Option<Passage> {
        let asks_elsewhere = |source: &Arc<Endpoint>| {
            source.is_on_host_network()
                || source.spec().is_some_and(|spec| matches!(spec["dnsPolicy"].text(), "None" | "Default"))
        };
        if sources.iter().any(asks_elsewhere) {
            return None;
        }
        let passages = self.resolvers().into_iter().filter_map(|resolver| self.pass(sources, &resolver));
        let passages = passages.map(|mut passage| {
            // A chart in kube-system would hardly cut the whole cluster off from its DNS.
            if matches!(passage.verdict.ingress, Decision::Unrestricted(_)) {
                passage.verdict.ingress = Decision::Unrestricted(None);
            }
            passage
        });
        passages.min_by_key(|passage| passage.verdict.rank())
    }

    fn resolvers(&self) -> Vec<Destination> {
        let service = self.index.named("Service", "kube-dns").find_map(Definition::manifest);
        let own = service.map(|service| self.behind(service, ServicePort::Number(53, Some(Protocol::Udp))));
        own.filter(|own| !own.is_empty()).unwrap_or_else(|| {
            let usual = controllers::resolvers().map(|(to, number)| Destination {
                service: Some(("kube-system".to_owned(), "kube-dns".to_owned())),
                ..Destination::direct(Arc::new(to), Port { protocol: Protocol::Udp, number: Some(number) })
            });
            usual.collect()
        })
    }
}

pub fn api_server() -> Arc<Endpoint> {
    Arc::new(Endpoint::new("the API server".to_owned(), Span::NONE, EndpointKind::ApiServer))
}

/// The ports of `pods` that the wanted ports of a Service lead to, each with the Service's own.
fn translate(service: &Object, wanted: ServicePort, pods: &Endpoint) -> Vec<(Port, Option<u16>)> {
    let spec = service.spec();
    // The name of a headless Service gives the addresses of the pods themselves.
    if let (ServicePort::Number(number, protocol), "None") = (wanted, spec["clusterIP"].text()) {
        let listed = spec["ports"].items().iter().find(|port| wanted.is(port)).and_then(Protocol::of);
        return vec![(Port { protocol: protocol.or(listed).unwrap_or(Protocol::Tcp), number: Some(number) }, None)];
    }
    let ports = spec["ports"].items().iter().filter(|port| wanted.is(port));
    let translated = ports.filter_map(|port| {
        let target = target_port(port).text();
        Some((pod_port(pods, target, Protocol::of(port)?)?, port["port"].text().parse().ok()))
    });
    translated.collect()
}

/// `port` is a number or a name. None if the pods have no port of that name.
pub fn pod_port(pods: &Endpoint, port: &str, protocol: Protocol) -> Option<Port> {
    let number = match ServicePort::of(port) {
        ServicePort::Number(number, _) => Some(number),
        ServicePort::Name(name) if pods.spec().is_some() => pods.named_port(name, protocol)?.text().parse().ok(),
        ServicePort::Name(_) | ServicePort::Any => None,
    };
    Some(Port { protocol, number })
}
