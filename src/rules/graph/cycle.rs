//! Units wait for one another in a circle.

use crate::analysis::Analysis;
use crate::analysis::graph::{Edge, Graph, Order, Reason};
use crate::base::diagnostic::Finding;
use crate::rules::graph::edges;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule =
    Rule { name: "graph/cycle", page: include_str!("../../../rules/graph/cycle.md"), check: Check::Project(check) };

fn check(analysis: &Analysis, output: &mut Output) {
    for graph in analysis.graphs() {
        let target = analysis.project.targets.iter().find(|target| graph.is_cluster() && target.name == graph.name);
        for cycle in cycles(graph) {
            match target {
                Some(target) => output.add_in(target, finding(graph, cycle)),
                None => output.add(finding(graph, cycle)),
            }
        }
    }
}

fn cycles(graph: &Graph) -> Vec<Vec<Edge>> {
    let order = Order::with_reasons(graph, |reason| reason != Reason::Reference);
    let mut cycles = order.cycles();
    // Terraform orders resources, not modules, so modules may read one another's outputs. But
    // `depends_on` holds back all of a module, the output that is read included.
    for edge in graph.edges.iter().filter(|edge| edge.reason == Reason::Reference && edge.from != edge.to) {
        if let Some(mut cycle) = order.path(edge.to, edge.from)
            && !cycles.iter().flatten().any(|known| known.from == edge.from)
        {
            cycle.push(*edge);
            cycles.push(cycle);
        }
    }
    cycles
}

fn finding(graph: &Graph, mut cycle: Vec<Edge>) -> Finding {
    // The message starts at an edge that someone wrote, and at the same one in every cluster.
    let first = cycle.iter().enumerate().min_by_key(|(_, edge)| (edge.reason, &graph.nodes[edge.from].name));
    let first = first.map_or(0, |(position, _)| position);
    cycle.rotate_left(first);
    let start = &graph.nodes[cycle[0].from];
    let mut names: Vec<&str> = cycle.iter().map(|edge| graph.nodes[edge.from].name.as_str()).collect();
    names.push(&start.name);
    let chain = names.join(" -> ");
    let finding = Finding::error(cycle[0].span, format!("{} waits for itself: {chain}", start.title()))
        .about(start.subject())
        .key("cycle", &[&chain])
        .caption(edges::describe(graph, &cycle[0]))
        .help(help(&cycle));
    edges::label_each(finding, graph, &cycle[1..])
}

fn help(cycle: &[Edge]) -> &'static str {
    if cycle.iter().any(|edge| edge.reason == Reason::Source) {
        "move the source to a layer that comes before all of these"
    } else if cycle.iter().any(|edge| edge.reason == Reason::Health) {
        "remove the dependency, or keep the parent from waiting for what it creates"
    } else {
        "remove one of these dependencies"
    }
}
