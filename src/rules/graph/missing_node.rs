//! A diagram leaves out a unit.

use std::collections::{BTreeMap, BTreeSet};

use crate::analysis::Analysis;
use crate::analysis::graph::drawn::{self, Drawn};
use crate::analysis::graph::steps::{self, Step};
use crate::base::diagnostic::Finding;
use crate::lang::markdown::Notation;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "graph/missing-node",
    page: include_str!("../../../rules/graph/missing-node.md"),
    check: Check::Project(check),
};

fn check(analysis: &Analysis, output: &mut Output) {
    let project = analysis.project;
    drawn::visit(project, |page| {
        // What could not be read may well be the missing node.
        for drawn in page.iter().filter(|drawn| drawn.diagram.unreadable.is_none()) {
            match drawn.selection {
                Some(_) => of_selection(drawn, output),
                None => of_steps(drawn, page, output),
            }
        }
    });
}

fn of_selection(drawn: &Drawn, output: &mut Output) {
    let renamed: Vec<usize> =
        drawn.strangers().filter_map(|shape| super::stale_node::successor(drawn, shape)).collect();
    for node in drawn.omitted().into_iter().filter(|at| !renamed.contains(at)).map(|at| &drawn.graph.nodes[at]) {
        let is_mermaid = drawn.diagram.notation == Notation::Mermaid;
        let finding = Finding::error(drawn.diagram.span, format!("the diagram leaves out {}", node.title()))
            .key("left-out", &[&node.title()]);
        output.add(finding.label(node.span, "defined here").help(if is_mermaid {
            "run `seaworthy graph --write`"
        } else {
            "draw it"
        }));
    }
}

fn of_steps(drawn: &Drawn, page: &[Drawn], output: &mut Output) {
    let all = steps::of(drawn.page);
    let own = drawn.shown();
    // Several diagrams may share the steps out among them.
    let mut shown: BTreeSet<usize> =
        page.iter().filter(|other| std::ptr::eq(other.graph, drawn.graph)).flat_map(Drawn::shown).collect();
    let stale = drawn.strangers().filter(|&shape| super::stale_node::is_stale_at_sight(drawn, shape));
    shown.extend(stale.filter_map(|shape| super::stale_node::successor(drawn, shape)));
    let mut sequences: BTreeMap<_, Vec<(&Step, Vec<usize>)>> = BTreeMap::new();
    for step in &all {
        sequences.entry(step.sequence).or_default().push((step, steps::units(step.text, drawn.names)));
    }
    for sequence in sequences.values() {
        let around: Vec<usize> =
            std::iter::successors(drawn.diagram.section, |&at| drawn.page.passages[at].section).collect();
        // A diagram inside one step is a detail of that step. One after the last may be about all.
        let is_detail = sequence[..sequence.len() - 1]
            .iter()
            .any(|(step, units)| !units.is_empty() && step.heading.is_some_and(|at| around.contains(&at)));
        let covered = sequence.iter().filter(|(_, units)| units.iter().any(|unit| own.contains(unit))).count();
        if is_detail || covered < 2 || covered * 2 < sequence.iter().filter(|(_, units)| !units.is_empty()).count() {
            continue;
        }
        for (step, units) in sequence {
            let Some(node) = units.first().map(|&at| &drawn.graph.nodes[at]) else { continue };
            if units.iter().all(|unit| !shown.contains(unit)) {
                shown.extend(units);
                let message = format!("the diagram leaves out {}, which this page presents as a step", node.title());
                let finding = Finding::warning(drawn.diagram.span, message)
                    .key("step-left-out", &[&node.title()])
                    .label(step.text.span, "the step");
                output.add(finding.help("draw it, for whoever follows the diagram will skip it"));
            }
        }
    }
}
