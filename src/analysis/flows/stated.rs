//! Derives the connections that routes, webhooks, monitors and settings ask for.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::calls::Call;
use super::router::{self, Destination, Router, ServicePort};
use super::{Flow, FlowKind};
use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::model::network::controllers::Controllers;
use crate::model::network::gateway::{self, Attachment};
use crate::model::network::monitors::{self, Scrapers};
use crate::model::network::{Endpoint, EndpointKind, Outcome, Port, Protocol, Truth, address, or_default};
use crate::model::{Cause, Lookup, Object, Site};

/// The kinds through which the API server calls a Service.
const CALLED_BY_SERVER: [&str; 4] =
    ["ValidatingWebhookConfiguration", "MutatingWebhookConfiguration", "APIService", "CustomResourceDefinition"];
/// The kinds outside the Gateway API that send requests from outside to a Service.
const FRONTS: [&str; 4] = ["Ingress", "IngressRoute", "IngressRouteTCP", "Route"];

type Sources = Vec<Arc<Endpoint>>;

struct Collector<'a> {
    router: &'a Router<'a>,
    flows: Vec<Flow>,
    /// The titles of both ends and the port of each flow, so that one that many objects ask for is there once.
    seen: FxHashSet<(String, String, Port)>,
    /// The Gateways that routes name and the target lacks, by their titles.
    absent_gateways: FxHashMap<String, Arc<Endpoint>>,
}

/// An object that asks for connections.
#[derive(Clone, Copy)]
struct Asker {
    kind: FlowKind,
    position: usize,
    span: Span,
}

pub fn flows(router: &Router, calls: &[Call]) -> Vec<Flow> {
    let mut collector =
        Collector { router, flows: Vec::new(), seen: FxHashSet::default(), absent_gateways: FxHashMap::default() };
    let controllers = Controllers::of(router.index);
    let scrapers = Scrapers::of(router.index);
    let mut positions = FxHashMap::default();
    for (position, object) in router.index.objects().iter().enumerate() {
        positions.insert(std::ptr::from_ref(object), position);
        if object.group == gateway::GROUP && gateway::ROUTE_KINDS.contains(&object.kind.as_str()) {
            collector.add_route(position, object, &controllers);
        } else if object.group == monitors::GROUP {
            collector.add_monitor(position, object, &scrapers);
        }
    }
    for (user, reference) in router.index.references().filter(|(_, reference)| reference.to.matches("", "Service")) {
        let (kind, sources) = match user.kind.as_str() {
            kind if CALLED_BY_SERVER.contains(&kind) => (FlowKind::Webhook, vec![router::api_server()]),
            kind if FRONTS.contains(&kind) => (FlowKind::Route, controllers.proxies(user)),
            _ => continue,
        };
        let asker = Asker { kind, position: positions[&std::ptr::from_ref(user)], span: reference.name.span };
        let port = ServicePort::of(reference.port.as_ref().map_or("", |port| &port.value));
        collector.add_service(asker, &sources, &reference.namespace, &reference.name.value, port);
    }
    let mut have_looked_up = FxHashSet::default();
    for call in calls.iter().filter(|call| !call.readers.is_empty()) {
        collector.add_call(call, &mut have_looked_up);
    }
    collector.flows
}

impl Collector<'_> {
    fn add_passage(&mut self, asker: Asker, passage: Option<router::Passage>) {
        let Some(passage) = passage else { return };
        if self.seen.insert((passage.from.title.clone(), passage.to.title.clone(), passage.port)) {
            self.flows.push(Flow { kind: asker.kind, stated_by: asker.position, span: asker.span, passage });
        }
    }

    fn add(&mut self, asker: Asker, sources: &[Arc<Endpoint>], destinations: &[Destination]) {
        for destination in destinations {
            self.add_passage(asker, self.router.pass(sources, destination));
        }
    }

    fn add_service(&mut self, asker: Asker, sources: &[Arc<Endpoint>], namespace: &str, name: &str, port: ServicePort) {
        if let Lookup::Present(destinations) = self.router.resolve(namespace, name, port) {
            self.add(asker, sources, &destinations);
        }
    }

    fn add_route(&mut self, position: usize, route: &Object, controllers: &Controllers) {
        let protocol = if route.kind == "UDPRoute" { Protocol::Udp } else { Protocol::Tcp };
        let backends = gateway::backend_references(route);
        let is_used =
            |backend: &&&Node| matches!(backend["kind"].text(), "" | "Service") && backend["weight"].text() != "0";
        for reference in gateway::parent_references(route) {
            let sources = self.gateway_pods(route, reference, controllers);
            for backend in backends.iter().filter(is_used) {
                let asker = Asker { kind: FlowKind::Route, position, span: backend["name"].span };
                let namespace = backend["namespace"].non_empty().unwrap_or(&route.namespace);
                let port = backend["port"]
                    .text()
                    .parse()
                    .map_or(ServicePort::Any, |it| ServicePort::Number(it, Some(protocol)));
                self.add_service(asker, &sources, namespace, backend["name"].text(), port);
            }
        }
    }

    /// There are none if the parent does not accept the route.
    fn gateway_pods(&mut self, route: &Object, reference: &Node, controllers: &Controllers) -> Sources {
        let index = self.router.index;
        let parent = gateway::parent(index, route, reference);
        let attachment = parent.map(|parent| gateway::attach(route, reference, parent, self.router.network.labels()));
        if matches!(attachment, Some(Attachment::Rejected(..))) {
            return Vec::new();
        }
        let owner = parent.and_then(|parent| match parent.kind.as_str() {
            "ListenerSet" => gateway::parent(index, parent, &parent.spec()["parentRef"]),
            _ => Some(parent),
        });
        owner.map(|owner| controllers.proxies(owner)).unwrap_or_else(|| {
            let namespace = reference["namespace"].non_empty().unwrap_or(&route.namespace);
            let title = crate::model::title("Gateway", namespace, reference["name"].text());
            let site = Site { title: title.clone(), span: reference["name"].span };
            vec![self.absent_gateways.entry(title).or_insert_with(|| anything(site)).clone()]
        })
    }

    fn add_monitor(&mut self, position: usize, monitor: &Object, scrapers: &Scrapers) {
        let list = match monitor.kind.as_str() {
            "ServiceMonitor" => "endpoints",
            "PodMonitor" => "podMetricsEndpoints",
            _ => return,
        };
        let readings = scrapers.readings(monitor, self.router.network.labels());
        let selecting = readings.iter().filter(|reading| reading.truth() >= Truth::Maybe);
        let mut sources: Sources = selecting.map(|reading| Arc::new(reading.pods())).collect();
        sources.extend(scrapers.others.iter().cloned());
        if sources.is_empty() && !self.router.network.labels().is_complete() {
            sources.push(anything(Site { title: format!("the reader of {}", monitor.title()), span: monitor.span() }));
        }
        // Relabeling may send the scrape elsewhere.
        let is_direct =
            |endpoint: &&Node| endpoint.all("relabelings.*.targetLabel").iter().all(|it| it.text() != "__address__");
        for endpoint in monitor.spec()[list].items().iter().filter(is_direct) {
            let Some(port) = ["port", "portNumber", "targetPort"].iter().find_map(|field| endpoint.entry(field)) else {
                continue;
            };
            let asker = Asker { kind: FlowKind::Monitor, position, span: port.value.span };
            for selected in self.router.selected_by(monitor) {
                let destinations = match (selected.kind.as_str(), port.key.as_str()) {
                    ("Service", "port") => self.router.behind(selected, ServicePort::Name(port.value.text())),
                    ("Service", _) => self.at_pods(&self.router.selected_by(selected), port.value.text()),
                    _ => self.at_pods(&[selected], port.value.text()),
                };
                self.add(asker, &sources, &destinations);
            }
        }
    }

    /// `port` is the name or number of a container's port.
    fn at_pods(&self, workloads: &[&Object], port: &str) -> Vec<Destination> {
        let pods = workloads.iter().filter_map(|workload| self.router.pods_of(workload));
        pods.filter_map(|to| Some(Destination::direct(to.clone(), router::pod_port(&to, port, Protocol::Tcp)?)))
            .collect()
    }

    /// `have_looked_up` holds the groups of readers whose DNS has been judged.
    fn add_call(&mut self, call: &Call, have_looked_up: &mut FxHashSet<Arc<[usize]>>) {
        let objects = self.router.index.objects();
        let sources: Sources =
            call.readers.iter().filter_map(|&reader| self.router.pods_of(&objects[reader])).collect();
        let asker = Asker { kind: FlowKind::Setting, position: call.holder, span: call.string.span };
        let needs_dns = match self.called_service(call, &objects[call.holder].namespace) {
            Some(destinations) => {
                // A program's settings often hold its own address, for others to call.
                let is_own =
                    |destination: &Destination| sources.iter().any(|source| Arc::ptr_eq(source, &destination.to));
                let is_called = !destinations.is_empty() && !destinations.iter().any(is_own);
                if is_called {
                    self.add(asker, &sources, &destinations);
                }
                is_called
            }
            None => !have_looked_up.contains(&call.readers) && self.is_let_out(call, &sources),
        };
        if needs_dns && have_looked_up.insert(call.readers.clone()) {
            self.add_passage(Asker { kind: FlowKind::Dns, ..asker }, self.router.pass_to_dns(&sources));
        }
    }

    /// None if the host is not that of a Service.
    fn called_service(&self, call: &Call, own_namespace: &str) -> Option<Vec<Destination>> {
        let (namespace, name) = address::service_named(&call.host, own_namespace)?;
        // `example.com` has the form of `service.namespace`.
        self.router.network.labels().namespace(or_default(namespace)).filter(|_| name != "localhost")?;
        let port = call.port.as_ref().map_or(ServicePort::Any, |port| ServicePort::Number(port.number, None));
        let Lookup::Present(destinations) = self.router.resolve(namespace, name, port) else { return None };
        // Where only a chart's name suggests the Service, a short name may be anything.
        let is_guess =
            destinations.iter().any(|destination| destination.to.span.is_none() && destination.to.cause().is_some());
        (!is_guess || call.is_certain).then_some(destinations)
    }

    /// Whether the policies let a pod call a host outside the cluster. If they do not, its URL may be just a link.
    fn is_let_out(&self, call: &Call, sources: &[Arc<Endpoint>]) -> bool {
        let Some(port) = call.port.as_ref().filter(|_| call.is_certain && call.host.contains('.')) else {
            return false;
        };
        let host = Arc::new(Endpoint::new(call.host.to_string(), Span::NONE, EndpointKind::Host));
        let destination = Destination::direct(host, Port { protocol: Protocol::Tcp, number: Some(port.number) });
        self.router.pass(sources, &destination).is_some_and(|passage| passage.verdict.outcome() == Outcome::Allowed)
    }
}

fn anything(site: Site) -> Arc<Endpoint> {
    Arc::new(Endpoint::new(site.title.clone(), site.span, EndpointKind::Anything(Cause::UnseenPods(site))))
}
