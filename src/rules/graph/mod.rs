//! Rules about the order in which things are deployed, and about the docs that describe it.

mod cycle;
mod missing_dependency;
mod missing_node;
mod stale_constraint;
mod stale_edge;
mod stale_interface;
mod stale_label;
mod stale_lock;
mod stale_node;
#[cfg(test)]
mod tests;
mod unknown_dependency;

use crate::analysis::graph::{Edge, Graph};
use crate::base::diagnostic::Finding;
use crate::rules::Rule;

pub const RULES: &[Rule] = &[
    cycle::RULE,
    missing_dependency::RULE,
    missing_node::RULE,
    stale_constraint::RULE,
    stale_edge::RULE,
    stale_interface::RULE,
    stale_label::RULE,
    stale_lock::RULE,
    stale_node::RULE,
    unknown_dependency::RULE,
];

/// Points at each edge of a chain. A very long one is cut short.
fn label_edges(finding: Finding, graph: &Graph, edges: &[&Edge]) -> Finding {
    edges.iter().take(12).fold(finding, |finding, edge| finding.label(edge.span, describe(graph, edge)))
}

fn describe(graph: &Graph, edge: &Edge) -> String {
    format!("{} {} {}", graph.nodes[edge.from].name, edge.reason.verb(), graph.nodes[edge.to].name)
}
