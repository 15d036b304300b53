//! Ports that a Service or a probe gives by number, and that the pod does not declare.
//!
//! A container may listen on a port without declaring it, as many do for metrics and health. So such a number is reported
//! only if the manifests show which port was meant. Any other is listed as unchecked.

use std::cell::OnceCell;
use std::ptr;

use rustc_hash::{FxHashMap, FxHashSet};

use super::listening::Listening;
use crate::analysis::Analysis;
use crate::analysis::selectors::Selection;
use crate::base::diagnostic::Finding;
use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::kube::pods::Pod;
use crate::model::network::{Protocol, target_port};
use crate::model::{Cause, Object};
use crate::project::Target;
use crate::rules::Output;

/// A port whose name has one of these words is not the one that a program does its work on.
const SIDE_PORTS: &str = "admin debug health live manage metric monitor pprof probe prom ready stat telemetry";

/// The number and the name of each port that Services send to, by the address of the workload.
type Served<'a> = FxHashMap<*const Object, FxHashSet<&'a str>>;

struct Checker<'a> {
    analysis: &'a Analysis<'a>,
    target: &'a Target,
    served: OnceCell<Served<'a>>,
    listening: Listening<'a>,
}

/// A probe that connects to a port.
struct Probe<'a> {
    field: &'static str,
    handler: &'static str,
    action: &'a Node,
}

pub fn check<'a>(analysis: &'a Analysis<'a>, target: &'a Target, output: &mut Output) {
    let mut checker = Checker { analysis, target, served: OnceCell::new(), listening: Listening::new(&target.index) };
    // The clients of a headless Service call the pods themselves, on whatever port they like.
    for selection in services(analysis, target).filter(|it| it.selector.owner.spec()["clusterIP"].text() != "None") {
        checker.service(&selection, output);
    }
    for (workload, pod) in target.index.pods() {
        for container in pod.containers() {
            checker.probes(workload, container, output);
        }
    }
}

impl<'a> Checker<'a> {
    fn service(&mut self, selection: &Selection<'a>, output: &mut Output) {
        let index = &self.target.index;
        let service = selection.selector.owner;
        let workloads: Vec<&Object> = selection.matches().filter(|workload| !workload.is_hook).collect();
        let pods: Vec<Pod> = workloads.iter().filter_map(|workload| index.pod(workload)).collect();
        let declared: Vec<&Node> = pods.iter().flat_map(|pod| pod.ports()).collect();
        let all_probes = pods.iter().flat_map(|pod| pod.containers()).flat_map(probes);
        let probed: FxHashSet<u16> = all_probes.filter_map(|probe| probe.number()).collect();
        let mut undeclared = Vec::new();
        for port in service.spec()["ports"].items().iter().filter(|_| !pods.is_empty()) {
            let Ok(number) = target_port(port).text().parse() else { continue };
            if !probed.contains(&number) && !workloads.iter().any(|workload| self.is_shown(workload, number)) {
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

    fn probes(&mut self, workload: &Object, container: &Node, output: &mut Output) {
        for probe in probes(container) {
            let Some(number) = probe.number().filter(|number| !self.is_shown(workload, *number)) else { continue };
            let is_twin = |other: &Probe| {
                other.handler == probe.handler
                    && other.action["path"].text() == probe.action["path"].text()
                    && other.number().is_none_or(|number| self.listening.declares(workload, number))
            };
            match probes(container).find(is_twin) {
                Some(twin) => output.add(wrong_probe(workload, container, &probe, &twin)),
                None => self.list(format!("port {number} of {}", workload.title()), probe.action["port"].span, output),
            }
        }
    }

    /// Whether the workload's manifests show that it listens on the port.
    fn is_shown(&mut self, workload: &Object, number: u16) -> bool {
        self.listening.declares(workload, number) || self.listening.mentions(workload, number)
    }

    fn list(&self, port: String, span: Span, output: &mut Output) {
        if self.target.is_in_use() {
            output.hide(&Cause::UndeclaredPort, port, span);
        }
    }
}

impl Probe<'_> {
    /// None if the port is given by its name.
    fn number(&self) -> Option<u16> {
        self.action["port"].text().parse().ok()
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

fn name(port: &Node) -> &str {
    port["name"].text()
}

fn is_side_port(name: &str) -> bool {
    SIDE_PORTS.split(' ').any(|word| name.contains(word))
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
