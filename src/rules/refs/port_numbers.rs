//! Ports that a Service or a probe gives by number, and that the pod does not declare.
//!
//! A container may listen on a port without declaring it, as many do for metrics and health. So such a number is reported
//! only if the manifests show which port was meant. Any other is listed as unchecked.

use rustc_hash::FxHashSet;

use super::listening::{Evidence, Listening};
use super::probes::{Probe, probes};
use super::served_ports::{ServedPorts, services};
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

struct Checker<'a> {
    target: &'a Target,
    served: &'a ServedPorts<'a>,
    listening: Listening<'a>,
}

pub fn check<'a>(analysis: &'a Analysis<'a>, target: &'a Target, served: &'a ServedPorts<'a>, output: &mut Output) {
    let mut checker = Checker { target, served, listening: Listening::new(&target.index) };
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
            if probed.contains(&number) {
                continue;
            }
            match workloads.iter().map(|workload| self.listening.evidence(workload, number)).max() {
                Some(Evidence::Listens) => {}
                Some(Evidence::Mentioned) => self.list(workloads[0], number, target_port(port).span, output),
                Some(Evidence::Nothing) | None => undeclared.push((port, number)),
            }
        }
        for &(port, number) in &undeclared {
            let span = target_port(port).span;
            // A Service with several such ports is written for a program that does not declare its ports.
            let meant = if undeclared.len() == 1 { self.meant(service, port, &workloads, &declared) } else { None };
            match meant {
                Some(meant) => output.add(wrong_target_port(service, target_port(port), workloads[0], meant)),
                None => self.list(workloads[0], number, span, output),
            }
        }
    }

    /// The declared port that no Service sends to, and that this port of a Service seems to be for.
    fn meant(&self, service: &Object, port: &Node, workloads: &[&Object], declared: &[&'a Node]) -> Option<&'a Node> {
        let is_served = |candidate: &Node| {
            let spellings = [candidate["containerPort"].text(), name(candidate)];
            candidate.get("hostPort").is_some()
                || workloads.iter().any(|workload| spellings.iter().any(|port| self.served.has(workload, port)))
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
            let Some(number) = probe.number() else { continue };
            let evidence = self.listening.evidence(workload, number);
            if evidence == Evidence::Listens {
                continue;
            }
            let is_twin = |other: &Probe| {
                other.handler == probe.handler
                    && other.action["path"].text() == probe.action["path"].text()
                    && other.number().is_none_or(|number| self.listening.declares(workload, number))
            };
            match probes(container).find(is_twin).filter(|_| evidence == Evidence::Nothing) {
                Some(twin) => output.add(wrong_probe(workload, container, &probe, &twin)),
                None => self.list(workload, number, probe.action["port"].span, output),
            }
        }
    }

    fn list(&self, workload: &Object, number: u16, span: Span, output: &mut Output) {
        if self.target.is_in_use() {
            output.hide(&Cause::UndeclaredPort, format!("port {number} of {}", workload.title()), span);
        }
    }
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
