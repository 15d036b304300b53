//! A diagram leaves out a unit.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::analysis::Analysis;
use crate::analysis::docs::BoundDiagram;
use crate::analysis::docs::steps::{self, Step};
use crate::base::diagnostic::Finding;
use crate::lang::markdown::Notation;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "graph/missing-node",
    page: include_str!("../../../rules/graph/missing-node.md"),
    check: Check::Project(check),
};

/// A step of a page, with the nodes that it names. There may be none.
type NamedStep<'a> = (Step<'a>, Vec<usize>);

fn check(analysis: &Analysis, output: &mut Output) {
    for page in &analysis.diagrams().pages {
        // A statement that could not be read may well be the missing node.
        for bound in page.iter().filter(|bound| bound.diagram().unreadable.is_none()) {
            match bound.selection {
                Some(_) => check_selection(bound, output),
                None => check_steps(analysis, bound, page, output),
            }
        }
    }
}

/// A diagram that a comment binds must show all that the comment selects.
fn check_selection(bound: &BoundDiagram, output: &mut Output) {
    // `graph/stale-node` reports a node that is shown under an old name.
    let renamed: Vec<usize> = bound.unmatched_shapes().filter_map(|shape| bound.successor(shape)).collect();
    let help = match bound.diagram().notation {
        Notation::Mermaid => "run `seaworthy graph --write`",
        _ => "draw it",
    };
    for position in bound.omitted_nodes().into_iter().filter(|node| !renamed.contains(node)) {
        let node = &bound.graph.nodes[position];
        let title = node.title();
        let finding = Finding::error(bound.diagram().span, format!("the diagram leaves out {title}"))
            .key("left-out", &[&title])
            .label(node.span, "defined here")
            .help(help);
        output.add(finding);
    }
}

/// A diagram that shows most steps of its page must show them all. `page` has that page's diagrams.
fn check_steps(analysis: &Analysis, bound: &BoundDiagram, page: &[BoundDiagram], output: &mut Output) {
    let Some(names) = analysis.node_names().iter().find(|names| Arc::ptr_eq(&names.graph, &bound.graph)) else {
        return;
    };
    let mut sequences: BTreeMap<_, Vec<NamedStep>> = BTreeMap::new();
    for step in steps::of(&bound.page) {
        let nodes = names.find_in(step.text);
        sequences.entry(step.sequence).or_default().push((step, nodes));
    }
    let mut accounted_for = nodes_on_page(bound, page);
    for (step, nodes) in sequences.values().filter(|sequence| illustrates(bound, sequence)).flatten() {
        if nodes.is_empty() || nodes.iter().any(|node| accounted_for.contains(node)) {
            continue;
        }
        accounted_for.extend(nodes);
        let title = bound.graph.nodes[nodes[0]].title();
        let message = format!("the diagram leaves out {title}, which this page presents as a step");
        let finding = Finding::warning(bound.diagram().span, message)
            .key("step-left-out", &[&title])
            .label(step.text.span, "the step")
            .help("draw it, for whoever follows the diagram will skip it");
        output.add(finding);
    }
}

/// The nodes that any diagram of the page shows, and those that `bound` shows under an old name.
fn nodes_on_page(bound: &BoundDiagram, page: &[BoundDiagram]) -> BTreeSet<usize> {
    let of_same_graph = page.iter().filter(|other| Arc::ptr_eq(&other.graph, &bound.graph));
    let stale_shapes = bound.unmatched_shapes().filter(|&shape| bound.looks_stale(shape));
    let renamed = stale_shapes.filter_map(|shape| bound.successor(shape));
    of_same_graph.flat_map(BoundDiagram::shown_nodes).chain(renamed).collect()
}

/// Whether the diagram is an overview of these steps: it shows two or more, and at least half.
fn illustrates(bound: &BoundDiagram, sequence: &[NamedStep]) -> bool {
    let sections: Vec<usize> =
        std::iter::successors(bound.diagram().section, |&heading| bound.page.passages[heading].section).collect();
    // A diagram inside one step is a detail of that step. One after the last step may be about all.
    let is_detail = sequence[..sequence.len() - 1]
        .iter()
        .any(|(step, nodes)| !nodes.is_empty() && step.heading.is_some_and(|heading| sections.contains(&heading)));
    let shown = bound.shown_nodes();
    let named_steps = sequence.iter().filter(|(_, nodes)| !nodes.is_empty()).count();
    let shown_steps = sequence.iter().filter(|(_, nodes)| nodes.iter().any(|node| shown.contains(node))).count();
    !is_detail && shown_steps >= 2 && shown_steps * 2 >= named_steps
}
