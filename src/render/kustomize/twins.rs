//! When kustomize adds one label or annotation in several places of an object, it puts the very same
//! node in each. Whatever later sets one of them sets them all, selectors included, until a JSON patch
//! copies the object.

use smol_str::SmolStr;

use crate::base::yaml::{Node, Value};

/// Groups of paths that lead to one node.
#[derive(Clone, Debug, Default)]
pub struct Twins(Vec<Vec<Vec<SmolStr>>>);

impl Twins {
    /// Notes the places where `after` has gained each of these keys.
    pub fn note<'a>(&mut self, before: &Node, after: &Node, keys: impl Iterator<Item = &'a str>) {
        for key in keys {
            let mut paths = Vec::new();
            find_new(before, after, key, &mut Vec::new(), &mut paths);
            paths.sort();
            self.0.extend((paths.len() > 1).then_some(paths));
        }
    }

    /// Spreads what has been set since `before` to its twins. Returns the values that were spread.
    pub fn sync(&mut self, before: &Node, object: &mut Node) -> Vec<Node> {
        let mut spread = Vec::new();
        for paths in &mut self.0 {
            paths.retain(|path| at(object, path).is_some_and(|node| node.as_scalar().is_some()));
            let is_set = |path: &&Vec<SmolStr>| {
                at(object, path).zip(at(before, path)).is_some_and(|(new, old)| new.span != old.span || new != old)
            };
            let Some(value) = paths.iter().rev().find(is_set).and_then(|path| at(object, path)).cloned() else {
                continue;
            };
            spread.extend(paths.iter().any(|path| at(object, path) != Some(&value)).then(|| value.clone()));
            for path in paths {
                let place = path.iter().try_fold(&mut *object, |node, key| {
                    match node.as_list().and(key.parse::<usize>().ok()) {
                        Some(index) => node.as_list_mut()?.get_mut(index),
                        None => node.get_mut(key),
                    }
                });
                place.into_iter().for_each(|place| *place = value.clone());
            }
        }
        spread
    }
}

fn at<'a>(object: &'a Node, path: &[SmolStr]) -> Option<&'a Node> {
    path.iter().try_fold(object, |node, step| node.get(step).or_else(|| node.items().get(step.parse::<usize>().ok()?)))
}

fn find_new(before: &Node, after: &Node, key: &str, path: &mut Vec<SmolStr>, found: &mut Vec<Vec<SmolStr>>) {
    let mut descend = |step: SmolStr, before: &Node, after: &Node| {
        let is_new = step == key && after.as_scalar().is_some() && before.span.is_none() && !after.span.is_none();
        path.push(step);
        if is_new {
            found.push(path.clone())
        } else {
            find_new(before, after, key, path, found)
        }
        path.pop();
    };
    match &after.value {
        Value::Map(map) if !after.is_shared_with(before) => {
            map.0.iter().for_each(|entry| descend(entry.key.clone(), &before[entry.key.as_str()], &entry.value))
        }
        Value::List(items) => items
            .iter()
            .zip(before.items())
            .enumerate()
            .for_each(|(index, (after, before))| descend(index.to_string().into(), before, after)),
        _ => {}
    }
}
