//! The order of the releases that a procedure installs together.

use rustc_hash::FxHashMap;

use super::{Graph, Kind, Node, Reason};
use crate::project::{Target, TargetKind};

/// None unless one of the target's releases needs another.
pub fn graph(target: &Target) -> Option<Graph> {
    let units = target.units.iter().filter(|_| target.kind == TargetKind::Installation && target.may_be_deployed());
    let steps: Vec<_> = units.filter_map(|unit| Some((unit.step.as_ref()?, unit.site()?))).collect();
    let mut graph = Graph::named(&target.name);
    let mut by_name = FxHashMap::default();
    for (step, span) in &steps {
        let node = graph.add_node(Node {
            kind: Kind::Other("release"),
            name: step.name.clone(),
            scope: step.namespace.clone(),
            directory: None,
            span: *span,
            is_ordered: true,
        });
        by_name.entry((&step.namespace, &step.name)).or_insert(node);
    }
    for (from, (step, _)) in steps.iter().enumerate() {
        for need in &step.needs {
            if let Some(to) = by_name.get(&(&need.namespace, &need.name)) {
                graph.add_edge(from, *to, Reason::DependsOn, need.span);
            }
        }
    }
    (!graph.edges.is_empty()).then_some(graph)
}
