//! The graph of the directories that Terragrunt or Terramate applies in order.

use std::path::Path;

use rustc_hash::FxHashMap;

use super::{Graph, Kind, Node, Reason};
use crate::analysis::Analysis;
use crate::base::source::path;

pub fn graph(analysis: &Analysis) -> Graph {
    let files = &analysis.project.workspace.files;
    let stacks = &analysis.stacks().stacks;
    let mut graph = Graph::named("stacks");
    let mut nodes: FxHashMap<&Path, usize> = FxHashMap::default();
    // Terramate may order Terragrunt's units, so a directory can be a stack twice.
    for stack in stacks {
        let directory = &stack.directory;
        nodes.entry(directory).or_insert_with(|| {
            graph.add_node(Node {
                kind: Kind::Stack,
                name: if directory == files.root() { "root" } else { path::name(directory) }.to_owned(),
                scope: files.display(path::parent(directory).max(files.root())),
                directory: Some(directory.clone()),
                span: stack.span,
                is_ordered: true,
            })
        });
    }
    for stack in stacks {
        for (earlier, span) in &stack.after {
            if let Some(&to) = nodes.get(earlier.as_path()) {
                graph.add_edge(nodes[stack.directory.as_path()], to, Reason::DependsOn, *span);
            }
        }
    }
    graph
}
