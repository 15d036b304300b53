//! The arrows of a diagram contradict the declared order.

use crate::analysis::Analysis;
use crate::analysis::graph::drawn::{self, Claim, Drawn};
use crate::base::diagnostic::Finding;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "graph/stale-edge",
    page: include_str!("../../../rules/graph/stale-edge.md"),
    check: Check::Project(check),
};

fn check(analysis: &Analysis, output: &mut Output) {
    let project = analysis.project;
    drawn::visit(project, |page| page.iter().filter(|drawn| drawn.is_about_order()).for_each(|it| compare(it, output)));
}

fn compare(drawn: &Drawn, output: &mut Output) {
    let nodes = &drawn.graph.nodes;
    let ends = |claim: &Claim| [claim.from, claim.to].map(|shape| nodes[drawn.units[shape][0]].name.as_str());
    let arrow = |claim: &Claim| {
        let [from, to] = ends(claim);
        format!("the arrow from {from} to {to}")
    };
    for (claim, path) in drawn.reversed() {
        let later = &nodes[path[0].from];
        let earlier = &nodes[path[path.len() - 1].to];
        let message = format!("{} points the wrong way: {} comes after {}", arrow(&claim), later.title(), earlier.name);
        let finding = Finding::new(drawn.severity(), claim.arrow.span, message)
            .key("reversed", &ends(&claim))
            .help("turn the arrow around");
        output.add(super::label_edges(finding, drawn.graph, &path));
    }
    for claim in drawn.unfounded() {
        let message = format!("{} shows an order that is not declared", arrow(&claim));
        output.add(
            Finding::error(claim.arrow.span, message)
                .key("undeclared", &ends(&claim))
                .help("remove the arrow, or declare the dependency"),
        );
    }
    for (from, to, edge) in drawn.undrawn().into_iter().filter(|_| drawn.diagram.unreadable.is_none()) {
        let message = format!("the diagram does not show that {} comes after {}", nodes[from].title(), nodes[to].name);
        let finding = Finding::error(drawn.diagram.span, message)
            .key("not-drawn", &[&nodes[from].title(), &nodes[to].name])
            .help("draw an arrow between them");
        output.add(super::label_edges(finding, drawn.graph, &[edge]));
    }
}
