//! A diagram shows a unit that was renamed or removed.

use std::cell::LazyCell;

use rustc_hash::FxHashSet;

use crate::analysis::Analysis;
use crate::analysis::graph::drawn::{self, BindingError, Drawn};
use crate::analysis::graph::view::SelectionError;
use crate::analysis::graph::{self, names};
use crate::base::diagnostic::{Finding, Unchecked};
use crate::base::typo;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "graph/stale-node",
    page: include_str!("../../../rules/graph/stale-node.md"),
    check: Check::Project(check),
};

/// What diagrams show around the units, and no repository defines.
const SCENERY: &[&str] = &[
    "admin",
    "argo",
    "argocd",
    "aws",
    "azure",
    "browser",
    "cd",
    "ci",
    "client",
    "cloud",
    "cluster",
    "developer",
    "done",
    "end",
    "flux",
    "fluxsystem",
    "gcp",
    "git",
    "github",
    "gitlab",
    "helm",
    "internet",
    "kubectl",
    "kubernetes",
    "operator",
    "registry",
    "repo",
    "repository",
    "root",
    "start",
    "terraform",
    "user",
    "users",
];

fn check(analysis: &Analysis, output: &mut Output) {
    let project = analysis.project;
    let other_things = LazyCell::new(|| {
        let objects =
            project.targets.iter().flat_map(|target| target.index.objects()).map(|it| names::squash(&it.name));
        let units = graph::all(project).into_iter().flat_map(|graph| graph.nodes).map(|it| names::squash(&it.name));
        objects.chain(units).collect::<FxHashSet<String>>()
    });
    let faults = drawn::visit(project, |page| {
        for drawn in page {
            output.unchecked.extend(drawn.diagram.unreadable.map(|span| Unchecked {
                what: "a part of a diagram".to_owned(),
                reason: "this statement could not be read".to_owned(),
                remedy: "check the syntax of the diagram",
                span,
            }));
            for shape in drawn.strangers() {
                let name = names::written(&drawn.diagram.shapes[shape].label);
                if drawn.selection.is_some()
                    || (is_stale_at_sight(drawn, shape) && !other_things.contains(&names::squash(&name)))
                {
                    output.add(explain(drawn, shape, &name));
                }
            }
        }
    });
    for (span, error) in faults {
        let finding = Finding::error(span, error.to_string());
        let finding = match &error {
            BindingError::NoDiagram => finding.key("loose-binding", &[]),
            BindingError::Selection(SelectionError::InvalidPattern { word, .. }) => {
                finding.key("invalid-pattern", &[word])
            }
            BindingError::Selection(SelectionError::NoMatch { word, .. }) => finding.key("unknown-graph", &[word]),
        };
        output.add(finding.help("write `<!-- seaworthy: graph NAME -->` right above the diagram"));
    }
}

/// Whether a shape that means no unit stands in an order of units, and is written as they are.
pub fn is_stale_at_sight(drawn: &Drawn, shape: usize) -> bool {
    let shapes = &drawn.diagram.shapes;
    let name = names::written(&shapes[shape].label);
    let is_in_code_style = |at: usize| names::is_identifier(&names::written(&shapes[at].label));
    let is_in_prose = || (0..shapes.len()).all(|at| drawn.units[at].is_empty() || !is_in_code_style(at));
    let is_alike = is_in_code_style(shape) || (is_in_prose() && nearest(drawn, shape).is_some());
    let is_linked = drawn.diagram.arrows.iter().any(|arrow| arrow.from == shape || arrow.to == shape);
    is_alike && is_linked && name.len() > 1 && !SCENERY.contains(&&*names::squash(&name)) && drawn.is_about_order()
}

fn nearest(drawn: &Drawn, shape: usize) -> Option<usize> {
    let nodes = &drawn.graph.nodes;
    let shown = drawn.shown();
    let hidden = || (0..nodes.len()).filter(|at| !shown.contains(at));
    let name = names::written(&drawn.diagram.shapes[shape].label).replace(' ', "-");
    let near = typo::nearest(&name, hidden().map(|at| nodes[at].name.as_str()))?;
    hidden().find(|&at| nodes[at].name == near)
}

/// The unit that a stale shape has become: one with a similar name, or the only one that the diagram
/// lacks among the neighbours of the shape's neighbours.
pub fn successor(drawn: &Drawn, shape: usize) -> Option<usize> {
    nearest(drawn, shape).or_else(|| {
        let ends = drawn.diagram.arrows.iter().flat_map(|arrow| [(arrow.from, arrow.to), (arrow.to, arrow.from)]);
        let neighbours = ends.filter(|(end, _)| *end == shape).map(|(_, other)| &drawn.units[other]);
        let edges = drawn.graph.edges.iter().filter(|edge| edge.reason.is_stated());
        let beside = |units: &Vec<usize>| -> FxHashSet<usize> {
            let ends = edges.clone().flat_map(|edge| [(edge.from, edge.to), (edge.to, edge.from)]);
            ends.filter(|(end, _)| units.contains(end)).map(|(_, other)| other).collect()
        };
        let common = neighbours.filter(|units| !units.is_empty()).map(beside).reduce(|a, b| &a & &b)?;
        let shown = drawn.shown();
        let mut hidden = common.into_iter().filter(|at| !shown.contains(at) && drawn.graph.nodes[*at].is_ordered);
        hidden.next().filter(|_| hidden.next().is_none())
    })
}

fn explain(drawn: &Drawn, shape: usize, name: &str) -> Finding {
    let message = format!("the diagram shows `{name}`, which is not in the graph of {}", drawn.graph.name);
    let finding = Finding::new(drawn.severity(), drawn.diagram.shapes[shape].span, message)
        .key("unknown-node", &[name, &drawn.graph.name]);
    match successor(drawn, shape).map(|at| &drawn.graph.nodes[at]) {
        Some(node) => {
            finding.label(node.span, "the diagram lacks this one").help(format!("did you mean `{}`?", node.name))
        }
        None => finding.help("take it out of the diagram"),
    }
}
