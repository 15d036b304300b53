//! The paths with which a contract names a field.

use crate::base::yaml::Node;

/// What a path leads to: `spec.ports.0.port`, `spec.ports[name=http].port`, `labels.[a.io/b]`, or a JSON pointer.
pub fn select<'a>(root: &'a Node, path: &str) -> Vec<&'a Node> {
    if path.starts_with('/') {
        return root.pointer(path).into_iter().collect();
    }
    let mut found = vec![root];
    let mut rest = path.trim_start_matches('.');
    while !rest.is_empty() {
        let (step, after) = split_first_step(rest);
        found = found.into_iter().flat_map(|node| follow(node, step)).collect();
        rest = after.trim_start_matches('.');
    }
    found.retain(|node| !node.is_null());
    found
}

fn split_first_step(path: &str) -> (&str, &str) {
    match path.strip_prefix('[') {
        Some(bracketed) => bracketed.split_once(']').unwrap_or((bracketed, "")),
        None => path.split_at(path.find(['.', '[']).unwrap_or(path.len())),
    }
}

fn follow<'a>(node: &'a Node, step: &str) -> Vec<&'a Node> {
    if step == "*" {
        return node.children().collect();
    }
    let Some(items) = node.as_list() else { return node.get(step.trim_matches(['"', '\''])).into_iter().collect() };
    match step.split_once('=') {
        Some((key, value)) => items.iter().filter(|item| item[key].text() == value).collect(),
        None => step.parse().ok().and_then(|index: usize| items.get(index)).into_iter().collect(),
    }
}
