//! Reads and merges YAML as helmfile does.

use crate::base::diagnostic::BuildError;
use crate::base::source::File;
use crate::base::workspace::Workspace;
use crate::base::yaml::{Dialect, Entry, Node};

/// helmfile reads with go-yaml 3, as kustomize does, but takes any scalar for a key (`pkg/yaml/yaml.go` of 1.5.2).
pub fn documents(workspace: &Workspace, file: &File) -> Result<Vec<Node>, BuildError> {
    let parsed = workspace.parse(file);
    let mut problems = parsed.problems.clone();
    let nodes = parsed.documents.iter().map(|document| document.read(Dialect::Kustomize, &mut problems)).collect();
    let Some(mut problem) = problems.into_iter().find(|problem| code(problem) != Some("non-string-key")) else {
        return Ok(nodes);
    };
    if let Some(key) = problem.finding.key.as_ref().filter(|key| key.code == "repeated-key") {
        let name = key.names.join("");
        problem.finding.message = format!("the key `{name}` stands twice in one map, which helmfile refuses");
    }
    Err(problem)
}

fn code(problem: &BuildError) -> Option<&str> {
    Some(&problem.finding.key.as_ref()?.code)
}

/// A field of Go's type `bool`, which also takes the words of YAML 1.1.
pub fn boolean(node: &Node) -> Option<bool> {
    match node.text().to_lowercase().as_str() {
        "true" | "yes" | "y" | "on" => Some(true),
        "false" | "no" | "n" | "off" => Some(false),
        _ => None,
    }
}

/// A field of Go's type `string`, unless it is empty.
pub fn string(node: &Node) -> Option<&str> {
    Some(node.text()).filter(|text| !text.is_empty() && !node.is_null())
}

fn merge_entries(base: &Node, over: &Node, merge: impl Fn(&Node, &Node) -> Node) -> Node {
    let mut merged = base.clone();
    let map = merged.make_map(&[], over.span);
    for entry in over.entries() {
        map.insert(Entry { value: merge(&base[&entry.key], &entry.value), ..entry.clone() });
    }
    merged
}

/// Merges layers of state values. A null changes nothing, and a list with a null in it changes only its other items
/// (`MergeMaps` in `pkg/maputil/maputil.go` of helmfile 1.5.2).
pub fn merge_layers(base: &Node, over: &Node) -> Node {
    if base.as_map().is_some() && over.as_map().is_some() {
        return merge_entries(base, over, merge_layers);
    }
    if base.as_list().is_some() && over.items().iter().any(Node::is_null) {
        let mut items = base.items().to_vec();
        items.resize(items.len().max(over.items().len()), Node::null(over.span));
        for (item, new) in items.iter_mut().zip(over.items()) {
            *item = merge_layers(item, new);
        }
        return Node::list(items, over.span);
    }
    if over.is_null() && !base.is_null() { base.clone() } else { over.clone() }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Lists {
    Append,
    Replace,
}

/// Merges two Go structs as mergo 1.0.2 does, for which an empty field is one that is not set.
pub fn merge_structs(base: &Node, over: &Node, lists: Lists) -> Node {
    if base.as_map().is_some() && over.as_map().is_some() {
        return merge_entries(base, over, |base, over| merge_structs(base, over, lists));
    }
    if lists == Lists::Append && base.as_list().is_some() && over.as_list().is_some() {
        return Node::list([base.items(), over.items()].concat(), over.span);
    }
    let is_empty = string(over).is_none() && over.children().next().is_none();
    if is_empty && !base.is_null() { base.clone() } else { over.clone() }
}
