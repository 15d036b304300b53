//! Shows the edges of a graph in a finding.

use crate::analysis::graph::{Edge, Graph};
use crate::base::diagnostic::Finding;

const MAX_LABELS: usize = 12;

/// Points at each edge of a chain. A very long chain is cut short.
pub fn label_each(mut finding: Finding, graph: &Graph, chain: &[Edge]) -> Finding {
    for edge in chain.iter().take(MAX_LABELS) {
        finding = finding.label(edge.span, describe(graph, edge));
    }
    finding
}

pub fn describe(graph: &Graph, edge: &Edge) -> String {
    format!("{} {} {}", graph.nodes[edge.from].name, edge.reason.verb(), graph.nodes[edge.to].name)
}
