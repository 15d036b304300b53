//! A diagram shows a unit that was renamed or removed.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use crate::analysis::Analysis;
use crate::analysis::docs::names::normalize;
use crate::analysis::docs::{BindingError, BoundDiagram};
use crate::analysis::graph::SelectionError;
use crate::base::diagnostic::{Finding, Unchecked};
use crate::base::source::Span;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "graph/stale-node",
    page: include_str!("../../../rules/graph/stale-node.md"),
    check: Check::Project(check),
};

fn check(analysis: &Analysis, output: &mut Output) {
    let diagrams = analysis.diagrams();
    let names_in_use = LazyCell::new(|| names_in_use(analysis));
    let directory_ends = LazyCell::new(|| directory_ends(&analysis.project.scan.files));
    for bound in diagrams.all() {
        output.unchecked.extend(bound.diagram().unreadable.map(unreadable));
        for shape in bound.unmatched_shapes() {
            let name = bound.name_of(shape);
            if bound.selection.is_some() {
                output.add(unknown_node(bound, shape, &name));
            } else if bound.stands_for_a_unit(shape) && !names_in_use.contains(&normalize(&name)) {
                let span = bound.diagram().shapes[shape].span;
                if name.contains('/') && directory_ends.contains(Path::new(&name)) {
                    output.unchecked.push(taken_for("a directory", &name, span));
                } else if let Some(node) = bound.reworded_node(shape) {
                    output.unchecked.push(taken_for(&format!("another spelling of `{}`", node.name), &name, span));
                } else {
                    output.add(unknown_node(bound, shape, &name));
                }
            }
        }
    }
    for (span, error) in &diagrams.errors {
        output.add(invalid_binding(*span, error));
    }
}

/// The names of all objects and nodes. A diagram may show any of them beside its own graph.
fn names_in_use(analysis: &Analysis) -> FxHashSet<String> {
    let objects = analysis.project.targets.iter().flat_map(|target| target.index.objects());
    let nodes = analysis.graphs().iter().flat_map(|graph| &graph.nodes);
    objects.map(|object| normalize(&object.name)).chain(nodes.map(|node| normalize(&node.name))).collect()
}

/// Each end of a directory's path, such as `apps/web`. A diagram may show which directory gives which unit.
fn directory_ends(files: &[PathBuf]) -> FxHashSet<&Path> {
    let directories: FxHashSet<&Path> = files.iter().flat_map(|file| file.ancestors().skip(1)).collect();
    let ends = directories.into_iter().map(|directory| directory.ancestors().map(|top| directory.strip_prefix(top)));
    ends.flatten().filter_map(Result::ok).collect()
}

fn unreadable(span: Span) -> Unchecked {
    Unchecked {
        what: "a part of a diagram".to_owned(),
        reason: "this statement could not be read".to_owned(),
        remedy: "check the syntax of the diagram",
        span,
    }
}

fn taken_for(guess: &str, label: &str, span: Span) -> Unchecked {
    Unchecked {
        what: format!("`{label}` in a diagram"),
        reason: format!("it is taken for {guess}, and its arrows are not checked"),
        remedy: "write the name of the unit",
        span,
    }
}

fn unknown_node(bound: &BoundDiagram, shape: usize, name: &str) -> Finding {
    let graph = &bound.graph;
    let message = format!("the diagram shows `{name}`, which is not in the graph of {}", graph.name);
    let finding = Finding::new(bound.severity(), bound.diagram().shapes[shape].span, message)
        .key("unknown-node", &[name, &graph.name]);
    match bound.successor(shape).map(|node| &graph.nodes[node]) {
        Some(node) => {
            finding.label(node.span, "the diagram lacks this one").help(format!("did you mean `{}`?", node.name))
        }
        None => finding.help("take it out of the diagram"),
    }
}

fn invalid_binding(span: Span, error: &BindingError) -> Finding {
    let finding =
        Finding::error(span, error.to_string()).help("write `<!-- seaworthy: graph NAME -->` right above the diagram");
    match error {
        BindingError::NoDiagram => finding.key("loose-binding", &[]),
        BindingError::Selection(SelectionError::InvalidPattern { word, .. }) => finding.key("invalid-pattern", &[word]),
        BindingError::Selection(SelectionError::NoMatch { word, .. }) => finding.key("unknown-graph", &[word]),
    }
}
