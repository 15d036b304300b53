//! Ports that a Service or a probe gives by number, and that the pod does not declare.
//!
//! A container may listen on a port without declaring it, as many do for metrics and health. So such a number is reported
//! only if the manifests show which port was meant. Any other is listed as unchecked.

use std::cell::OnceCell;
use std::ptr;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Analysis;
use crate::analysis::selectors::Selection;
use crate::base::diagnostic::Finding;
use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::kube::is_placeholder;
use crate::kube::pods::Pod;
use crate::model::network::Protocol;
use crate::model::{Cause, Index, Object};
use crate::project::Target;
use crate::rules::Output;

/// A port whose name has one of these is not the one that a program does its work on.
const SIDE_PORTS: [&str; 13] = [
    "admin",
    "debug",
    "health",
    "live",
    "manage",
    "metric",
    "monitor",
    "pprof",
    "probe",
    "prom",
    "ready",
    "stat",
    "telemetry",
];
/// The fields of a container that can tell its program where to listen.
const SETTINGS: [&str; 3] = ["args", "command", "env"];

/// The number and the name of each port that Services send to, by the address of the workload.
type Served<'a> = FxHashMap<*const Object, FxHashSet<&'a str>>;

struct Checker<'a> {
    analysis: &'a Analysis<'a>,
    target: &'a Target,
    served: OnceCell<Served<'a>>,
    /// The numbers in the text of each ConfigMap and Secret that has been searched.
    numbers: FxHashMap<*const Object, FxHashSet<u16>>,
}

/// A probe that connects to a port.
struct Probe<'a> {
    field: &'static str,
    handler: &'static str,
    action: &'a Node,
}

pub fn check<'a>(analysis: &'a Analysis<'a>, target: &'a Target, output: &mut Output) {
    let mut checker = Checker { analysis, target, served: OnceCell::new(), numbers: FxHashMap::default() };
    // The clients of a headless Service call the pods themselves, on whatever port they like.
    for selection in services(analysis, target).filter(|it| it.selector.owner.spec()["clusterIP"].text() != "None") {
        checker.service(&selection, output);
    }
    for (workload, pod) in target.index.pods() {
        for container in pod.containers() {
            checker.probes(workload, pod, container, output);
        }
    }
}

impl<'a> Checker<'a> {
    fn service(&mut self, selection: &Selection<'a>, output: &mut Output) {
        let index = &self.target.index;
        let service = selection.selector.owner;
        let workloads: Vec<&Object> = selection.matches().filter(|workload| !workload.is_hook).collect();
        let pods: Vec<Pod> = workloads.iter().filter_map(|workload| index.pod(workload)).collect();
        let declared: Vec<&Node> = pods.iter().flat_map(|pod| ports_of(*pod)).collect();
        let mut undeclared = Vec::new();
        for port in service.spec()["ports"].items().iter().filter(|_| !pods.is_empty()) {
            let Some(number) = undeclared_number(target_port(port), &declared) else { continue };
            let is_probed = pods.iter().flat_map(|pod| pod.containers()).flat_map(probes).any(|it| it.uses(number));
            if !is_probed && !workloads.iter().any(|workload| self.is_in_settings(workload, number)) {
                undeclared.push((port, number));
            }
        }
        for &(port, number) in &undeclared {
            let span = target_port(port).span;
            // A Service with several such ports is written for a program that does not declare its ports.
            let meant = if undeclared.len() == 1 { self.meant(service, port, &workloads, &declared) } else { None };
            match meant {
                Some(meant) => output.add(wrong_target_port(service, target_port(port), workloads[0], meant)),
                None => self.list(format!("port {number} of {}", workloads[0].title()), span, output),
            }
        }
    }

    /// The declared port that no Service sends to, and that this port of a Service seems to be for.
    fn meant(&self, service: &Object, port: &Node, workloads: &[&Object], declared: &[&'a Node]) -> Option<&'a Node> {
        let served = self.served.get_or_init(|| served(self.analysis, self.target));
        let is_served = |candidate: &Node| {
            let mut wanted = workloads.iter().filter_map(|workload| served.get(&ptr::from_ref(*workload)));
            candidate.get("hostPort").is_some()
                || wanted.any(|it| it.contains(candidate["containerPort"].text()) || it.contains(name(candidate)))
        };
        let spare = declared.iter().copied().filter(|it| Protocol::of(it) == Protocol::of(port) && !is_served(it));
        if let Some(namesake) = spare.clone().find(|it| !name(port).is_empty() && name(it) == name(port)) {
            return Some(namesake);
        }
        if is_side_port(name(port)) || is_side_port(&service.name) {
            return None;
        }
        let main: Vec<&Node> = spare.filter(|it| !is_side_port(name(it))).collect();
        let is_cut_off = !declared.iter().any(|it| is_served(it));
        main.first().copied().filter(|_| main.len() == 1 || is_cut_off)
    }

    fn probes(&mut self, workload: &'a Object, pod: Pod, container: &Node, output: &mut Output) {
        let declared: Vec<&Node> = ports_of(pod).collect();
        for probe in probes(container) {
            let port = &probe.action["port"];
            let Some(number) = undeclared_number(port, &declared) else { continue };
            if self.is_in_settings(workload, number) {
                continue;
            }
            let is_twin = |other: &Probe| {
                other.handler == probe.handler
                    && other.action["path"].text() == probe.action["path"].text()
                    && undeclared_number(&other.action["port"], &declared).is_none()
            };
            match probes(container).find(is_twin) {
                Some(twin) => output.add(wrong_probe(workload, container, &probe, &twin)),
                None => self.list(format!("port {number} of {}", workload.title()), port.span, output),
            }
        }
    }

    /// Whether the number is in the pod's arguments, variables or annotations, or in a ConfigMap or Secret that it reads.
    fn is_in_settings(&mut self, workload: &'a Object, number: u16) -> bool {
        let index = &self.target.index;
        let Some(pod) = index.pod(workload) else { return false };
        let of_containers = pod.containers().flat_map(|container| SETTINGS.map(|field| &container[field]));
        if of_containers.chain([&pod.metadata["annotations"]]).any(|node| numbers_in(node).contains(&number)) {
            return true;
        }
        settings_read_by(index, workload)
            .any(|object| self.numbers.entry(object).or_insert_with(|| numbers_in(&object.node)).contains(&number))
    }

    fn list(&self, port: String, span: Span, output: &mut Output) {
        if self.target.is_in_use() {
            output.hide(&Cause::UndeclaredPort, port, span);
        }
    }
}

impl Probe<'_> {
    fn uses(&self, number: u16) -> bool {
        self.action["port"].text().parse() == Ok(number)
    }
}

fn probes(container: &Node) -> impl Iterator<Item = Probe<'_>> {
    let all = ["startupProbe", "livenessProbe", "readinessProbe"].into_iter().flat_map(move |field| {
        ["httpGet", "tcpSocket", "grpc"].map(|handler| Probe { field, handler, action: &container[field][handler] })
    });
    all.filter(|probe| probe.action["port"].non_empty().is_some())
}

fn services<'a>(analysis: &'a Analysis, target: &'a Target) -> impl Iterator<Item = Selection<'a>> {
    analysis.selections(target).filter(|selection| selection.selector.owner.is("", "Service"))
}

fn served<'a>(analysis: &'a Analysis, target: &'a Target) -> Served<'a> {
    let mut served = Served::default();
    for selection in services(analysis, target) {
        let ports = selection.selector.owner.spec()["ports"].items();
        for workload in selection.matches() {
            served.entry(workload).or_default().extend(ports.iter().filter_map(|port| target_port(port).non_empty()));
        }
    }
    served
}

/// Without a `targetPort`, a Service sends to the number of its own port.
fn target_port(port: &Node) -> &Node {
    if matches!(port["targetPort"].text(), "" | "0") { &port["port"] } else { &port["targetPort"] }
}

fn ports_of(pod: Pod<'_>) -> impl Iterator<Item = &Node> {
    pod.containers().flat_map(|container| container["ports"].items())
}

fn name(port: &Node) -> &str {
    port["name"].text()
}

fn is_side_port(name: &str) -> bool {
    SIDE_PORTS.iter().any(|word| name.contains(word))
}

/// None if `wanted` is a name, or may be one of the declared ports.
fn undeclared_number(wanted: &Node, declared: &[&Node]) -> Option<u16> {
    let number = wanted.text().parse().ok()?;
    let mut numbers = declared.iter().map(|port| port["containerPort"].text());
    (!numbers.any(|other| other.parse() == Ok(number) || is_placeholder(other))).then_some(number)
}

fn settings_read_by<'a>(index: &'a Index, workload: &'a Object) -> impl Iterator<Item = &'a Object> {
    let references = index.references_from(workload).into_iter();
    let to_settings = references.filter(|reference| matches!(reference.to.kind.as_str(), "ConfigMap" | "Secret"));
    let found = to_settings.filter_map(|it| index.present("", &it.to.kind, &it.namespace, &it.name.value));
    found.flatten().filter_map(|definition| definition.manifest())
}

fn numbers_in(node: &Node) -> FxHashSet<u16> {
    let mut numbers = FxHashSet::default();
    node.walk(&mut |part| {
        let runs = part.text().split(|character: char| !character.is_ascii_digit());
        numbers.extend(runs.filter_map(|digits| digits.parse::<u16>().ok()));
    });
    numbers
}

fn wrong_target_port(service: &Object, wanted: &Node, workload: &Object, meant: &Node) -> Finding {
    let number = wanted.text();
    let declared = &meant["containerPort"];
    let message = format!("{} sends to port {number}, which {} does not declare", service.title(), workload.title());
    Finding::warning(wanted.span, &message)
        .grouped_by(message)
        .about(service.subject())
        .key("undeclared-port", &[number])
        .caption("no container declares this port")
        .label(declared.span, "no Service sends to this one")
        .help(format!("write `targetPort: {}`, or declare the port that the container listens on", declared.text()))
        .mendable()
}

fn wrong_probe(workload: &Object, container: &Node, probe: &Probe, twin: &Probe) -> Finding {
    let port = &probe.action["port"];
    let usual = &twin.action["port"];
    let owner = format!("container {} of {}", container["name"].text(), workload.title());
    let message = format!("the {} of {owner} calls port {}, which the pod does not declare", probe.field, port.text());
    Finding::warning(port.span, message)
        .about(workload.subject())
        .key("undeclared-probe-port", &[container["name"].text(), probe.field])
        .caption("no container declares this port")
        .label(usual.span, format!("the {} makes the same call here", twin.field))
        .help(format!("write `port: {}`, or declare the port that the container listens on", usual.text()))
}
