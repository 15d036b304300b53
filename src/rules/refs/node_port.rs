//! Two Services pin one port of the nodes.

use rustc_hash::FxHashMap;

use crate::analysis::Analysis;
use crate::base::diagnostic::{Finding, Severity};
use crate::base::yaml::Node;
use crate::model::Object;
use crate::project::{Target, TargetKind};
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "refs/node-port",
    page: include_str!("../../../rules/refs/node-port.md"),
    check: Check::Target(check),
};

/// A port that a Service asks for.
#[derive(Clone, Copy)]
struct PinnedPort<'a> {
    service: &'a Object,
    field: &'a Node,
}

fn check(_: &Analysis, target: &Target, output: &mut Output) {
    // Loose manifests may be alternatives, of which one is applied.
    let severity = if target.kind == TargetKind::Manifests { Severity::Warning } else { Severity::Error };
    let mut first_by_number: FxHashMap<u16, PinnedPort> = FxHashMap::default();
    for pinned in target.index.of_kind("", "Service").flat_map(pinned_ports) {
        let Ok(number @ 1..) = pinned.field.text().parse() else { continue };
        let first = *first_by_number.entry(number).or_insert(pinned);
        if first.service.subject() != pinned.service.subject() {
            output.add(already_taken(severity, first, pinned));
        }
    }
}

/// The server refuses these fields in a Service of another type, which `schema/rejected` reports.
fn pinned_ports(service: &Object) -> impl Iterator<Item = PinnedPort<'_>> {
    let spec = service.spec();
    let is_on_nodes = matches!(spec["type"].text(), "NodePort" | "LoadBalancer");
    let fields = spec["ports"].items().iter().map(|port| &port["nodePort"]).chain([&spec["healthCheckNodePort"]]);
    fields.filter(move |_| is_on_nodes).map(move |field| PinnedPort { service, field })
}

fn already_taken(severity: Severity, first: PinnedPort, pinned: PinnedPort) -> Finding {
    let PinnedPort { service, field } = pinned;
    let number = field.text();
    let message =
        format!("{} pins the node port {number}, which {} has already", service.title(), first.service.title());
    Finding::new(severity, field.span, message)
        .about(service.subject())
        .key("taken", &[number])
        .cause(number)
        .label(first.field.span, "pinned here first")
        .note("a node port belongs to one Service of the cluster, whatever its namespace or protocol")
        .help("choose another port, or leave it out")
}
