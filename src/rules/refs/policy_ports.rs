//! The ports that a network policy allows to pods, and that those pods do not declare.
//!
//! Where a flow needs such a rule, `traffic/dropped` says so. This is for the rules that no flow is known to need.

use rustc_hash::{FxHashMap, FxHashSet};

use super::served_ports::ServedPorts;
use crate::analysis::Analysis;
use crate::analysis::flows::partly_rendered_namespaces;
use crate::base::diagnostic::{Finding, Subject};
use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::model::network::{
    self, Direction, Endpoint, Labels, PodSelector, Policy, Ports, SelectorIndex, Truth, target_port,
};
use crate::model::{Cause, Index, Object};
use crate::project::Target;
use crate::rules::Output;

/// The cluster's DNS has no manifest.
const OF_DNS: [&str; 4] = ["53", "5353", "dns", "dns-tcp"];

/// The ports of one rule, and the pods that it lets connections reach.
struct Allowance<'a> {
    policy: &'a Policy,
    direction: Direction,
    ports: &'a Ports,
    called: Vec<&'a PodSelector>,
}

/// The numbers and the names of the ports that the pods of each selector have.
#[derive(Default)]
struct PortsOfPods<'a>(FxHashMap<&'a PodSelector, FxHashSet<&'a str>>);

/// The Services that send a port on to another, by their namespace and that first port.
type Translations<'a> = FxHashMap<(&'a str, &'a str), (&'a Object, &'a Node)>;

pub fn check(analysis: &Analysis, target: &Target, served: &ServedPorts, output: &mut Output) {
    if !target.is_in_use() || !network::has_policies(&target.index) {
        return;
    }
    let network = analysis.network(target);
    let allowances: Vec<Allowance> = network.policies().iter().flat_map(allowances).collect();
    let of_pods = PortsOfPods::new(&target.index, network.labels(), served, &allowances);
    let translations = translations(&target.index);
    let unrendered = partly_rendered_namespaces(target);
    let denials = analysis.flows(target).iter().flat_map(|flow| flow.passage.verdict.denials());
    let (dropping, reported): (FxHashSet<&Subject>, FxHashSet<Span>) =
        denials.map(|denial| (&denial.policy, denial.span)).unzip();

    for allowance in allowances.iter().filter(|allowance| !reported.contains(&allowance.ports.span)) {
        let Allowance { policy, direction, .. } = allowance;
        let is_known = |port: &&Node| {
            of_pods.has(&allowance.called, port.text())
                || (*direction == Direction::Egress && OF_DNS.contains(&port.text()))
        };
        let (known, unknown): (Vec<&Node>, Vec<&Node>) = allowance.ports.single().partition(is_known);
        // A policy that drops a flow has its finding already.
        let may_report = *direction == Direction::Ingress && known.is_empty() && !dropping.contains(&policy.subject);
        let namespace = policy.subject.namespace.as_deref().unwrap_or_default();
        // A chart that is not available is likelier to have the port than a container that hides it.
        let cause = unrendered.get(namespace).unwrap_or(&Cause::UndeclaredPort);
        for port in unknown {
            let translation = translations.get(&(namespace, port.text())).filter(|_| may_report);
            match translation.filter(|(service, _)| selects_the_same(policy, service)) {
                Some((service, of_service)) => output.add(port_of_service(policy, port, service, of_service)),
                None => output.hide(cause, format!("port {} of {}", port.text(), policy.subject), port.span),
            }
        }
    }
}

/// The rules that name single ports of pods.
fn allowances(policy: &Policy) -> impl Iterator<Item = Allowance<'_>> {
    // The model has a rule for each peer of a written one.
    let written = policy.rules.chunk_by(|a, b| a.direction == b.direction && a.ports.span == b.ports.span);
    written.filter(|rules| !rules[0].denies && rules[0].ports.single().next().is_some()).filter_map(move |rules| {
        let called: Vec<&PodSelector> = match rules[0].direction {
            Direction::Ingress => vec![&policy.pods],
            Direction::Egress => rules.iter().filter_map(|rule| rule.peer.selector()).collect(),
        };
        (!called.is_empty()).then(|| Allowance {
            policy,
            direction: rules[0].direction,
            ports: &rules[0].ports,
            called,
        })
    })
}

impl<'a> PortsOfPods<'a> {
    fn new(index: &'a Index, labels: &Labels, served: &'a ServedPorts, allowances: &[Allowance<'a>]) -> Self {
        let mut of_pods = PortsOfPods::default();
        let distinct: FxHashSet<&PodSelector> = allowances.iter().flat_map(|it| &it.called).copied().collect();
        let selectors: Vec<Option<&PodSelector>> = distinct.into_iter().map(Some).collect();
        let by_labels = SelectorIndex::new(&selectors, labels);
        for (workload, pod) in index.pods() {
            let endpoint = Endpoint::of_workload(workload, pod);
            let declared = pod.ports().flat_map(|port| [&port["containerPort"], &port["name"]]);
            // The port that a Service sends to is checked there.
            let ports: Vec<&str> = declared.filter_map(Node::non_empty).chain(served.of(workload)).collect();
            let candidates = by_labels.candidates(&endpoint, labels).unwrap_or_default();
            for selector in candidates.into_iter().filter_map(|position| selectors[position]) {
                if selector.selects(&endpoint, labels) > Truth::No {
                    of_pods.0.entry(selector).or_default().extend(&ports);
                }
            }
        }
        of_pods
    }

    fn has(&self, selectors: &[&PodSelector], port: &str) -> bool {
        selectors.iter().filter_map(|selector| self.0.get(*selector)).any(|ports| ports.contains(port))
    }
}

fn translations(index: &Index) -> Translations<'_> {
    let mut translations = Translations::default();
    for service in index.of_kind("", "Service") {
        for port in service.spec()["ports"].items() {
            let outer = port["port"].text();
            if target_port(port).text() != outer {
                translations.entry((&service.namespace, outer)).or_insert((service, port));
            }
        }
    }
    translations
}

/// Whether the policy is for some labels, which the Service's pods all have.
fn selects_the_same(policy: &Policy, service: &Object) -> bool {
    let selector = &policy.pods.pods;
    selector.required_labels().next().is_some() && selector.matches(&service.spec()["selector"])
}

fn port_of_service(policy: &Policy, port: &Node, service: &Object, of_service: &Node) -> Finding {
    let inner = &of_service["targetPort"];
    let message =
        format!("{} allows port {}, which {} has and its pods do not", policy.subject, port.text(), service.title());
    Finding::warning(port.span, message)
        .about(policy.subject.clone())
        .key("port-of-service", &[port.text()])
        .caption("policies see only the pod's port")
        .label(inner.span, "the Service sends to this one")
        .help(format!("write `port: {}`", inner.text()))
        .mendable()
}
