//! The way from the root of a document to one of its nodes, which can then be followed in another version of it.

use smol_str::SmolStr;

use crate::base::source::Span;
use crate::base::yaml::Node;

#[derive(Clone, Debug)]
pub enum Step {
    Key(SmolStr),
    /// Patches move items, so one with a `name` is known by that.
    Item {
        index: usize,
        name: Option<SmolStr>,
    },
}

#[derive(Clone, Debug)]
pub struct Route {
    pub steps: Vec<Step>,
    /// Whether the route was found by its last key, and not by the value.
    pub ends_at_key: bool,
}

impl Route {
    /// The route to the first key or scalar whose span is the one that is sought.
    pub fn find(root: &Node, is_sought: &dyn Fn(Span) -> bool) -> Option<Route> {
        let mut route = search(root, is_sought)?;
        route.steps.reverse();
        Some(route)
    }

    /// The steps to the map that holds the last key.
    pub fn parent(&self) -> &[Step] {
        self.steps.split_last().map_or(&[], |(_, parent)| parent)
    }

    pub fn last_key(&self) -> Option<&str> {
        match self.steps.last()? {
            Step::Key(key) => Some(key),
            Step::Item { .. } => None,
        }
    }
}

/// The steps come out from the last to the first.
fn search(node: &Node, is_sought: &dyn Fn(Span) -> bool) -> Option<Route> {
    if node.as_scalar().is_some() {
        return is_sought(node.span).then(|| Route { steps: Vec::new(), ends_at_key: false });
    }
    for entry in node.entries() {
        let at_key = || is_sought(entry.key_span).then(|| Route { steps: Vec::new(), ends_at_key: true });
        if let Some(mut route) = at_key().or_else(|| search(&entry.value, is_sought)) {
            route.steps.push(Step::Key(entry.key.clone()));
            return Some(route);
        }
    }
    node.items().iter().enumerate().find_map(|(index, item)| {
        let mut route = search(item, is_sought)?;
        route.steps.push(Step::Item { index, name: item["name"].non_empty().map(SmolStr::from) });
        Some(route)
    })
}

impl Step {
    pub fn take<'a>(&self, node: &'a Node) -> Option<&'a Node> {
        match self {
            Step::Key(key) => node.get(key),
            Step::Item { index, name: None } => node.items().get(*index),
            Step::Item { index, name: Some(name) } => {
                let in_place = node.items().get(*index).into_iter();
                in_place.chain(node.items()).find(|item| item["name"].text() == name)
            }
        }
    }
}

pub fn follow<'a>(root: &'a Node, steps: &[Step]) -> Option<&'a Node> {
    steps.iter().try_fold(root, |node, step| step.take(node))
}
