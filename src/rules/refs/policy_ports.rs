//! The ports that a network policy allows to pods, and that no pod declares.
//!
//! Where a flow needs such a rule, `traffic/dropped` says so. This is for the rules that no flow is known to need.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Analysis;
use crate::analysis::flows::partly_rendered_namespaces;
use crate::base::diagnostic::Finding;
use crate::base::yaml::Node;
use crate::kube::is_placeholder;
use crate::model::{Cause, Object, network};
use crate::project::Target;
use crate::rules::Output;

/// Where a rule lists its ports, in a policy of Kubernetes and in one of Cilium.
const PORTS: [&str; 2] = ["ports.*", "toPorts.*.ports.*"];
/// Where a rule for egress selects pods.
const PEERS: [&str; 3] = ["to.*.podSelector", "to.*.namespaceSelector", "toEndpoints.*"];
/// The cluster's DNS has no manifest.
const OF_DNS: [&str; 4] = ["53", "5353", "dns", "dns-tcp"];

#[derive(Default)]
struct Known<'a> {
    /// The numbers and the names of containers' ports.
    anywhere: FxHashSet<&'a str>,
    by_namespace: FxHashMap<&'a str, FxHashSet<&'a str>>,
    /// The Services that send a port on to another, by their namespace and that first port.
    translated: FxHashMap<(&'a str, &'a str), (&'a Object, &'a Node)>,
    /// Why a namespace may have more pods.
    unrendered: FxHashMap<&'a str, Cause>,
}

pub fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    let index = &target.index;
    if !target.is_in_use() || !network::has_policies(index) {
        return;
    }
    let known = Known::of(target);
    let denials = analysis.flows(target).iter().flat_map(|flow| flow.passage.verdict.denials());
    let dropping: FxHashSet<String> = denials.map(|denial| denial.policy.to_string()).collect();
    for policy in index.objects().iter().filter(|object| network::is_policy(object)) {
        if !dropping.contains(&policy.subject().to_string()) {
            check_ingress(&known, policy, output);
            check_egress(&known, policy, output);
        }
    }
}

impl<'a> Known<'a> {
    fn of(target: &'a Target) -> Known<'a> {
        let index = &target.index;
        let mut known = Known { unrendered: partly_rendered_namespaces(target), ..Known::default() };
        for (workload, pod) in index.pods() {
            for text in pod.ports().flat_map(|port| [&port["containerPort"], &port["name"]]).filter_map(Node::non_empty)
            {
                known.anywhere.insert(text);
                known.by_namespace.entry(&workload.namespace).or_default().insert(text);
            }
        }
        for service in index.of_kind("", "Service") {
            for port in service.spec()["ports"].items() {
                let outer = port["port"].text();
                let inner = port["targetPort"].non_empty().unwrap_or(outer);
                // A Service shows where its pods listen as well as their own `ports` do.
                known.anywhere.insert(inner);
                known.by_namespace.entry(&service.namespace).or_default().insert(inner);
                if inner != outer {
                    known.translated.entry((&service.namespace, outer)).or_insert((service, port));
                }
            }
        }
        known
    }

    /// Lists a port as unchecked. A chart that is not available is likelier to have it than a container that hides it.
    fn list(&self, policy: &Object, port: &Node, output: &mut Output) {
        let cause = self.unrendered.get(policy.namespace.as_str()).unwrap_or(&Cause::UndeclaredPort);
        output.hide(cause, format!("port {} of {}", port.text(), policy.title()), port.span);
    }
}

fn check_ingress(known: &Known, policy: &Object, output: &mut Output) {
    let declared = known.by_namespace.get(policy.namespace.as_str());
    let is_declared = |port: &Node| declared.is_some_and(|all| all.contains(port.text()));
    let ports: Vec<&Node> = policy.spec()["ingress"].items().iter().flat_map(single_ports).collect();
    let allows_a_declared_port = ports.iter().any(|port| is_declared(port));
    for port in ports.iter().filter(|port| !is_declared(port)) {
        let translated = known.translated.get(&(policy.namespace.as_str(), port.text()));
        match translated.filter(|(service, _)| !allows_a_declared_port && selects_the_same(policy, service)) {
            Some((service, of_service)) => output.add(port_of_service(policy, port, service, of_service)),
            None => known.list(policy, port, output),
        }
    }
}

fn check_egress(known: &Known, policy: &Object, output: &mut Output) {
    let rules = policy.spec()["egress"].items().iter();
    let to_pods = rules.filter(|rule| PEERS.iter().any(|path| !rule.all(path).is_empty()));
    for port in to_pods.flat_map(single_ports) {
        if !known.anywhere.contains(port.text()) && !OF_DNS.contains(&port.text()) {
            known.list(policy, port, output);
        }
    }
}

/// The ports of a rule that are no ranges. Cilium's 0 is every port.
fn single_ports(rule: &Node) -> impl Iterator<Item = &Node> {
    let items = PORTS.iter().flat_map(|path| rule.all(path)).filter(|item| item["endPort"].is_null());
    items.map(|item| &item["port"]).filter(|port| !matches!(port.text(), "" | "0") && !is_placeholder(port.text()))
}

/// Whether the policy is for some labels, which the Service's pods all have.
fn selects_the_same(policy: &Object, service: &Object) -> bool {
    let selector = policy.spec().get("podSelector").unwrap_or(&policy.spec()["endpointSelector"]);
    let labels = selector["matchLabels"].entries();
    let of_service = &service.spec()["selector"];
    !labels.is_empty() && labels.iter().all(|label| of_service[label.key.as_str()].text() == label.value.text())
}

fn port_of_service(policy: &Object, port: &Node, service: &Object, of_service: &Node) -> Finding {
    let inner = &of_service["targetPort"];
    let message =
        format!("{} allows port {}, which {} has and its pods do not", policy.title(), port.text(), service.title());
    Finding::warning(port.span, message)
        .about(policy.subject())
        .key("port-of-service", &[port.text()])
        .caption("policies see only the pod's port")
        .label(inner.span, "the Service sends to this one")
        .help(format!("write `port: {}`", inner.text()))
        .mendable()
}
