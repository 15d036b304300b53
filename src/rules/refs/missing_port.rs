//! A port is named that its Service, Gateway or pod does not have.

use super::probes::probes;
use super::served_ports::ServedPorts;
use super::{endpoint_ports, policy_ports, port_numbers};
use crate::analysis::Analysis;
use crate::analysis::selectors::Selection;
use crate::base::diagnostic::{Finding, Fix, Severity};
use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::base::{typo, wording};
use crate::kube::is_placeholder;
use crate::model::network::{self, Protocol, gateway};
use crate::model::{self, Definition, Index, Object, Reference};
use crate::project::Target;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "refs/missing-port",
    page: include_str!("../../../rules/refs/missing-port.md"),
    check: Check::Target(check),
};

/// Where a Service, a ServiceMonitor and a PodMonitor name a port of what they select.
const SELECTED_PORTS: [&str; 3] = ["ports.*.targetPort", "endpoints.*.port", "podMetricsEndpoints.*.port"];

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    let index = &target.index;
    for (object, reference) in index.references() {
        check_reference(target, object, reference, output);
    }
    for selection in analysis.selections(target) {
        check_selection(index, &selection, output);
    }
    for (object, pod) in index.pods() {
        for container in pod.containers() {
            check_probes(object, container, output);
        }
    }
    endpoint_ports::check(index, output);
    let served = ServedPorts::new(analysis, target);
    port_numbers::check(analysis, target, &served, output);
    policy_ports::check(analysis, target, &served, output);
}

/// The ports of one Service, Gateway, pod or container.
struct Ports<'a> {
    /// Such as "Service shop/web" or "container web".
    owner: String,
    span: Span,
    list: Vec<&'a Node>,
}

impl Ports<'_> {
    /// Gives a finding unless one of the ports has the `wanted` name or number.
    fn require(&self, severity: Severity, user: &Object, wanted: &str, span: Span) -> Option<Finding> {
        let field = if is_number(wanted) { "port" } else { "name" };
        let known: Vec<&str> = self.list.iter().filter_map(|port| port[field].non_empty()).collect();
        if is_placeholder(wanted) || known.iter().any(|&port| port == wanted || is_placeholder(port)) {
            return None;
        }
        let message = format!("{} names the port `{wanted}`, which {} does not have", user.title(), self.owner);
        let label =
            if known.is_empty() { "has no named port".to_owned() } else { format!("has: {}", wording::list(&known)) };
        let finding = Finding::new(severity, span, message)
            .about(user.subject())
            .key("missing-port", &[wanted, &self.owner])
            .cause(wanted)
            .caption("no such port")
            .label(self.span, label)
            .help("add the port, or use one that is there");
        if is_number(wanted) {
            return Some(finding);
        }
        let fix = Fix::guess(span, wanted, typo::clear_match(wanted, known.iter().copied()));
        Some(finding.maybe_help(typo::did_you_mean(wanted, known)).fix(fix))
    }
}

fn is_number(port: &str) -> bool {
    port.parse::<u32>().is_ok()
}

/// None if the port is given by its number.
fn port_name(port: &Node) -> Option<&str> {
    port.non_empty().filter(|text| !is_number(text))
}

fn check_reference(target: &Target, user: &Object, reference: &Reference, output: &mut Output) {
    let Reference { to, namespace, name, port: Some(port), .. } = reference else { return };
    let span = port.span.or(name.span);
    match target.index.present(&to.group, &to.kind, namespace, &name.value).as_deref() {
        Some([Definition::Manifest(object)]) => output.add_all(missing_in(object, user, &port.value, span)),
        Some([maker]) if target.is_in_use() => {
            let title = model::title(&to.kind, namespace, &name.value);
            output.hide(&maker.unseen_fields(), format!("the port `{}` of {title}", port.value), span);
        }
        _ => {}
    }
}

/// `object` is a Service or a Gateway.
fn missing_in(object: &Object, user: &Object, port: &str, span: Span) -> Option<Finding> {
    let spec = object.spec();
    let field = if object.group == gateway::GROUP { "listeners" } else { "ports" };
    let list: Vec<&Node> = spec[field].items().iter().collect();
    // Some Ingress controllers take a `targetPort` too.
    let is_target_port = user.kind == "Ingress" && list.iter().any(|entry| entry["targetPort"].text() == port);
    // A number in a Route is the port of the pods: `endpointsForAlias` in openshift/router, at 4b401a8.
    if user.kind == "Route" && is_number(port) {
        return not_sent_to(object, user, port, span);
    }
    if list.is_empty() || is_target_port || spec["type"].text() == "ExternalName" {
        return None;
    }
    let ports = Ports { owner: object.title(), span: spec.span_of(field), list };
    ports.require(Severity::Error, user, port, span)
}

/// A finding if the Service sends only to other numbers.
fn not_sent_to(service: &Object, route: &Object, port: &str, span: Span) -> Option<Finding> {
    let sent_to: Vec<&str> = service.spec()["ports"].items().iter().map(|it| network::target_port(it).text()).collect();
    if sent_to.is_empty() || sent_to.iter().any(|other| *other == port || !is_number(other)) {
        return None;
    }
    let message = format!("{} names the pods' port {port}, to which {} does not send", route.title(), service.title());
    let finding = Finding::error(span, message)
        .about(route.subject())
        .key("not-sent-to", &[port, &service.title()])
        .label(service.spec().span_of("ports"), format!("sends to: {}", wording::list(&sent_to)))
        .help("write the `targetPort` of one of the Service's ports, or that port's name");
    Some(finding)
}

/// It is enough that one of the selected objects has the port.
fn check_selection(index: &Index, selection: &Selection, output: &mut Output) {
    let user = selection.selector.owner;
    // A chart's test pod often has the labels of the server, which may be in a template that was not rendered.
    let Some(first) = selection.matches().find(|object| !object.is_hook) else { return };
    let fields = SELECTED_PORTS.iter().flat_map(|path| user.spec().all(path));
    let wanted: Vec<(&str, Span)> = fields.filter_map(|port| Some((port_name(port)?, port.span))).collect();
    if wanted.is_empty() {
        return;
    }
    let list: Vec<&Node> = selection.matches().flat_map(|object| ports_of(index, object)).collect();
    let ports = Ports { owner: first.title(), span: list.first().map_or(first.span(), |port| port.span), list };
    // A Job often has the labels of the server too, whose template may have failed.
    let is_of_jobs = selection.matches().all(|object| object.group == "batch" || object.is_hook);
    if user.kind == "Service" {
        output.add_all(user.spec()["ports"].items().iter().filter_map(|port| other_protocol(user, port, &ports)));
    }
    for (name, span) in wanted {
        let Some(finding) = ports.require(Severity::Warning, user, name, span) else { continue };
        if ports.list.iter().any(|port| typo::is_garbled(name, port["name"].text())) {
            output.add(finding);
        } else if user.kind == "Service" && !is_of_jobs {
            // The clients of a headless Service call the pods themselves, on whatever port they like.
            output.add_all((user.spec()["clusterIP"].text() != "None").then_some(finding));
        } else {
            // A Service is meant for the servers that it matches. A monitor may also be for unrendered ones.
            match selection.selector.unrendered_match(index) {
                Some(cause) => output.hide(&cause, format!("the port `{name}` of {}", user.title()), span),
                None => output.add(finding),
            }
        }
    }
}

/// A named port is found only under its own protocol: `FindPort` in pkg/api/v1/pod/util.go of Kubernetes.
fn other_protocol(service: &Object, port: &Node, of_pods: &Ports) -> Option<Finding> {
    let name = port_name(&port["targetPort"])?;
    let protocol = Protocol::of(port)?;
    let mut namesakes = of_pods.list.iter().filter(|it| it["name"].text() == name);
    let first = namesakes.clone().next()?;
    if namesakes.any(|it| Protocol::of(it).is_none_or(|its| its == protocol)) {
        return None;
    }
    let [wanted, offered] = [port, *first].map(|it| it["protocol"].non_empty().unwrap_or("TCP"));
    let message =
        format!("{} sends {wanted} to the port `{name}`, which {} has for {offered}", service.title(), of_pods.owner);
    let finding = Finding::warning(port["targetPort"].span, message)
        .about(service.subject())
        .key("other-protocol", &[name, wanted])
        .caption("this port gets no endpoints")
        .label(first.span_of("name"), offered)
        .help("declare a port for each protocol, or write the number");
    Some(finding)
}

/// The ports of a workload's containers, or of a Service.
fn ports_of<'a>(index: &'a Index, object: &'a Object) -> Vec<&'a Node> {
    match index.pod(object) {
        Some(pod) => pod.ports().collect(),
        None => object.spec().all("ports.*"),
    }
}

fn check_probes(workload: &Object, container: &Node, output: &mut Output) {
    // A gRPC probe takes no name, which its schema says.
    for probe in probes(container).filter(|probe| probe.handler != "grpc") {
        let port = &probe.action["port"];
        let Some(name) = port_name(port) else { continue };
        let ports = Ports {
            owner: format!("container {}", container["name"].text()),
            span: container.span_of("ports"),
            list: container.all("ports.*"),
        };
        output.add_all(ports.require(Severity::Warning, workload, name, port.span));
    }
}
