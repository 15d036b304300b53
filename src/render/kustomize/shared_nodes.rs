//! When kustomize adds one label or annotation in several places of an object, it puts the very same
//! node in each. Whatever later sets one of them sets them all, selectors included, until a JSON patch
//! copies the object.

use smol_str::SmolStr;

use crate::base::yaml::{Node, Value};

/// The keys and list indices that lead from an object to one of its nodes.
type NodePath = Vec<SmolStr>;

/// The places in one object at which kustomize holds the same node.
#[derive(Clone, Debug, Default)]
pub struct SharedNodes {
    /// The paths of each group lead to one node.
    groups: Vec<Vec<NodePath>>,
}

impl SharedNodes {
    /// Records the places where `after` has gained each of these keys.
    pub fn add_new<'a>(&mut self, before: &Node, after: &Node, keys: impl Iterator<Item = &'a str>) {
        for key in keys {
            let mut paths = Vec::new();
            find_new(before, after, key, &mut Vec::new(), &mut paths);
            if paths.len() > 1 {
                paths.sort();
                self.groups.push(paths);
            }
        }
    }

    /// Copies what has been set since `before` to the other places of its group. Returns the values
    /// that changed another place.
    pub fn sync(&mut self, before: &Node, object: &mut Node) -> Vec<Node> {
        let mut spread = Vec::new();
        for paths in &mut self.groups {
            paths.retain(|path| node_at(object, path).is_some_and(|node| node.as_scalar().is_some()));
            let Some(value) = paths.iter().rev().find_map(|path| newly_set(before, object, path)).cloned() else {
                continue;
            };
            if paths.iter().any(|path| node_at(object, path) != Some(&value)) {
                spread.push(value.clone());
            }
            for path in paths {
                if let Some(node) = node_at_mut(object, path) {
                    *node = value.clone();
                }
            }
        }
        spread
    }
}

/// The node at `path`, if it has been written since `before`, even with the same text.
fn newly_set<'a>(before: &Node, after: &'a Node, path: &[SmolStr]) -> Option<&'a Node> {
    let old = node_at(before, path)?;
    node_at(after, path).filter(|new| new.span != old.span || *new != old)
}

fn node_at<'a>(object: &'a Node, path: &[SmolStr]) -> Option<&'a Node> {
    path.iter().try_fold(object, |node, step| node.get(step).or_else(|| node.items().get(step.parse::<usize>().ok()?)))
}

fn node_at_mut<'a>(object: &'a mut Node, path: &[SmolStr]) -> Option<&'a mut Node> {
    path.iter().try_fold(object, |node, step| match node.as_list().and(step.parse::<usize>().ok()) {
        Some(index) => node.items_mut().get_mut(index),
        None => node.get_mut(step),
    })
}

/// Adds to `found` each path that ends in `key`, and at which only `after` has a scalar.
fn find_new(before: &Node, after: &Node, key: &str, path: &mut NodePath, found: &mut Vec<NodePath>) {
    match &after.value {
        Value::Map(map) if !after.is_shared_with(before) => {
            for entry in &map.0 {
                path.push(entry.key.clone());
                find_new(&before[entry.key.as_str()], &entry.value, key, path, found);
                path.pop();
            }
        }
        Value::List(items) => {
            for (index, (after, before)) in items.iter().zip(before.items()).enumerate() {
                path.push(index.to_string().into());
                find_new(before, after, key, path, found);
                path.pop();
            }
        }
        Value::Scalar(_)
            if path.last().is_some_and(|last| last == key) && before.span.is_none() && !after.span.is_none() =>
        {
            found.push(path.clone())
        }
        _ => {}
    }
}
