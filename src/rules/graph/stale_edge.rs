//! The arrows of a diagram contradict the declared order.

use crate::analysis::Analysis;
use crate::analysis::docs::{BoundDiagram, Claim};
use crate::analysis::graph::Edge;
use crate::base::diagnostic::Finding;
use crate::rules::graph::edges;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "graph/stale-edge",
    page: include_str!("../../../rules/graph/stale-edge.md"),
    check: Check::Project(check),
};

fn check(analysis: &Analysis, output: &mut Output) {
    for bound in analysis.diagrams().all().filter(|bound| bound.is_about_order()) {
        for (claim, path) in bound.reversed_claims() {
            output.add(reversed(bound, &claim, &path));
        }
        for claim in bound.undeclared_claims() {
            output.add(undeclared(bound, &claim));
        }
        // A statement that could not be read may well be the missing arrow.
        if bound.diagram().unreadable.is_none() {
            report_undrawn(bound, output);
        }
    }
}

/// The names of the nodes at the tail and at the head of an arrow.
fn ends<'a>(bound: &'a BoundDiagram, claim: &Claim) -> [&'a str; 2] {
    [claim.from, claim.to].map(|shape| bound.graph.nodes[bound.nodes_by_shape[shape][0]].name.as_str())
}

fn reversed(bound: &BoundDiagram, claim: &Claim, path: &[Edge]) -> Finding {
    let [from, to] = ends(bound, claim);
    let later = bound.graph.nodes[path[0].from].title();
    let earlier = &bound.graph.nodes[path[path.len() - 1].to].name;
    let message = format!("the arrow from {from} to {to} points the wrong way: {later} comes after {earlier}");
    let finding = Finding::new(bound.severity(), claim.arrow.span, message)
        .key("reversed", &[from, to])
        .help("turn the arrow around");
    edges::label_each(finding, &bound.graph, path)
}

fn undeclared(bound: &BoundDiagram, claim: &Claim) -> Finding {
    let [from, to] = ends(bound, claim);
    Finding::error(claim.arrow.span, format!("the arrow from {from} to {to} shows an order that is not declared"))
        .key("undeclared", &[from, to])
        .help("remove the arrow, or declare the dependency")
}

fn report_undrawn(bound: &BoundDiagram, output: &mut Output) {
    for undrawn in bound.undrawn_edges() {
        let later = bound.graph.nodes[undrawn.later].title();
        let earlier = &bound.graph.nodes[undrawn.earlier].name;
        let message = format!("the diagram does not show that {later} comes after {earlier}");
        let finding = Finding::error(bound.diagram().span, message)
            .key("not-drawn", &[&later, earlier])
            .help("draw an arrow between them");
        output.add(edges::label_each(finding, &bound.graph, &[undrawn.edge]));
    }
}
