//! Units wait for one another in a circle.

use crate::analysis::Analysis;
use crate::analysis::graph::{self, Edge, Graph, Kind, Order, Reason};
use crate::base::diagnostic::Finding;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule =
    Rule { name: "graph/cycle", page: include_str!("../../../rules/graph/cycle.md"), check: Check::Project(check) };

fn check(analysis: &Analysis, output: &mut Output) {
    let project = analysis.project;
    for graph in graph::all(project) {
        let order = Order::new(&graph, |reason| reason != Reason::Reference);
        let mut loops = order.loops();
        // Terraform orders resources, not modules, so modules may read one another's outputs. But
        // `depends_on` holds back all of a module, the output that is read included.
        for edge in graph.edges.iter().filter(|edge| edge.reason == Reason::Reference && edge.from != edge.to) {
            let is_known = |edges: &Vec<&Edge>| edges.iter().any(|known| known.from == edge.from);
            if let Some(back) = order.path(edge.to, edge.from).filter(|_| !loops.iter().any(is_known)) {
                loops.push(back.into_iter().chain([edge]).collect());
            }
        }
        let target =
            project.targets.iter().find(|target| target.name == graph.name && graph.nodes[0].kind < Kind::Chart);
        for finding in loops.into_iter().map(|edges| explain(&graph, edges)) {
            match target {
                Some(target) => output.add_in(target, finding),
                None => output.add(finding),
            }
        }
    }
}

fn explain(graph: &Graph, mut edges: Vec<&Edge>) -> Finding {
    // It starts at an edge that someone wrote, and at the same one in every cluster.
    let first = (0..edges.len()).min_by_key(|&at| (edges[at].reason, &graph.nodes[edges[at].from].name));
    edges.rotate_left(first.unwrap_or(0));
    let start = &graph.nodes[edges[0].from];
    let names: Vec<&str> =
        edges.iter().map(|edge| graph.nodes[edge.from].name.as_str()).chain([&*start.name]).collect();
    let chain = names.join(" -> ");
    let message = format!("{} waits for itself: {chain}", start.title());
    let has = |reason: Reason| edges.iter().any(|edge| edge.reason == reason);
    let help = if has(Reason::Source) {
        "move the source to a layer that comes before all of these"
    } else if has(Reason::Health) {
        "remove the dependency, or keep the parent from waiting for what it creates"
    } else {
        "remove one of these dependencies"
    };
    let finding = Finding::error(edges[0].span, message)
        .about(start.subject())
        .key("cycle", &[&chain])
        .caption(super::describe(graph, edges[0]))
        .help(help);
    super::label_edges(finding, graph, &edges[1..])
}
