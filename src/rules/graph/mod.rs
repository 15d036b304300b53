//! Rules about the order in which things are deployed, and about the docs that describe it.

pub mod cycle;
pub mod missing_dependency;
pub mod missing_node;
pub mod stale_constraint;
pub mod stale_edge;
pub mod stale_interface;
pub mod stale_label;
pub mod stale_lock;
pub mod stale_node;
#[cfg(test)]
mod tests;
pub mod unknown_dependency;

use crate::analysis::graph::{Edge, Graph};
use crate::base::diagnostic::Finding;

/// Points at each edge of a chain. A very long one is cut short.
fn label_edges(finding: Finding, graph: &Graph, edges: &[&Edge]) -> Finding {
    edges.iter().take(12).fold(finding, |finding, edge| finding.label(edge.span, describe(graph, edge)))
}

fn describe(graph: &Graph, edge: &Edge) -> String {
    format!("{} {} {}", graph.nodes[edge.from].name, edge.reason.verb(), graph.nodes[edge.to].name)
}
