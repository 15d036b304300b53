//! A selection of a graph, ready to be drawn.

use std::collections::{BTreeMap, BTreeSet};

use super::selection::Selection;
use super::{Node, Order, Reason};
use crate::analysis::flows::Flow;
use crate::model::network::Outcome;

/// Nodes that look alike, such as the calls of one module from two directories, are one item.
#[derive(Default)]
pub struct View {
    pub name: String,
    /// The labels, with the earliest in the order of deployment first.
    pub items: Vec<String>,
    /// The first item comes after the second.
    pub links: BTreeMap<(usize, usize), Link>,
    /// The ids and labels that a page has given to items.
    pub shapes: BTreeMap<usize, (String, String)>,
    /// The labels that a page has given to links.
    pub captions: BTreeMap<(usize, usize), String>,
    item_by_node: BTreeMap<usize, usize>,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Link {
    Declared(Reason),
    /// A dependency that is needed and not declared, with what is needed.
    Missing(String),
    /// Only a page gives this order.
    Drawn,
    /// The second item calls the first. Holds each port with its verdict, and the worst of those.
    Flow(Vec<String>, Outcome),
}

impl Link {
    /// Whether it is drawn as a fault.
    pub fn is_broken(&self) -> bool {
        matches!(self, Link::Missing(_) | Link::Flow(_, Outcome::Denied))
    }
}

impl View {
    /// Shows the selected nodes with the order that someone stated.
    pub fn of(selection: &Selection) -> View {
        let mut view = View { name: selection.graph.name.clone(), ..View::default() };
        let mut item_by_label = BTreeMap::new();
        for (label, node) in labels_in_order(selection) {
            let item = *item_by_label.entry(label.clone()).or_insert(view.items.len());
            if item == view.items.len() {
                view.items.push(label);
            }
            view.item_by_node.insert(node, item);
        }
        for ((from, to), edge) in selection.edges() {
            view.add_declared(from, to, edge.reason);
        }
        view
    }

    /// Shows the connections of one target. `hide` masks secret values.
    pub fn of_flows(name: &str, flows: &[Flow], hide: impl Fn(&str) -> String) -> View {
        let ends = flows.iter().flat_map(|flow| [&flow.passage.from, &flow.passage.to]);
        let titles: BTreeSet<&str> = ends.map(|endpoint| endpoint.title.as_str()).collect();
        let item_by_title: BTreeMap<&str, usize> = titles.iter().copied().zip(0..).collect();
        let mut view =
            View { name: name.to_owned(), items: titles.into_iter().map(&hide).collect(), ..View::default() };
        for Flow { passage, .. } in flows {
            let outcome = passage.verdict.outcome();
            let pair = (item_by_title[passage.to.title.as_str()], item_by_title[passage.from.title.as_str()]);
            if let Link::Flow(ports, worst) = view.links.entry(pair).or_insert(Link::Flow(Vec::new(), outcome)) {
                ports.push(hide(&format!("{}: {}", passage.port, outcome.word())));
                *worst = outcome.max(*worst);
            }
        }
        view
    }

    /// Adds the links to parents and to the creators of sources.
    pub fn add_implied_links(&mut self, selection: &Selection) {
        for edge in selection.graph.edges.iter().filter(|edge| matches!(edge.reason, Reason::Parent | Reason::Source)) {
            self.add_declared(edge.from, edge.to, edge.reason);
        }
    }

    /// None if the node is not selected.
    pub fn item_of(&self, node: usize) -> Option<usize> {
        self.item_by_node.get(&node).copied()
    }

    fn add_declared(&mut self, from: usize, to: usize, reason: Reason) {
        let Some((later, earlier)) = self.item_of(from).zip(self.item_of(to)) else { return };
        // Two nodes that share an item would seem to be a cycle.
        if later != earlier || from == to {
            self.links.entry((later, earlier)).or_insert(Link::Declared(reason));
        }
    }
}

fn labels_in_order(selection: &Selection) -> impl Iterator<Item = (String, usize)> {
    let nodes = &selection.graph.nodes;
    let mut by_name: BTreeMap<&str, Vec<&Node>> = BTreeMap::new();
    for &node in &selection.nodes {
        by_name.entry(&nodes[node].name).or_default().push(&nodes[node]);
    }
    let order = Order::with_reasons(&selection.graph, |reason| reason != Reason::Health);
    let mut sorted = Vec::new();
    for &node in &selection.nodes {
        sorted.push((order.count_before(node), label(&nodes[node], &by_name[nodes[node].name.as_str()]), node));
    }
    sorted.sort();
    sorted.into_iter().map(|(_, label, node)| (label, node))
}

/// The node's name, with its scope and its kind if those tell it from the others of that name.
fn label(node: &Node, namesakes: &[&Node]) -> String {
    let needs_scope = namesakes
        .iter()
        .any(|other| other.scope != node.scope && (node.kind.is_object() || other.directory != node.directory));
    let name = if needs_scope { format!("{}/{}", node.scope, node.name) } else { node.name.clone() };
    if namesakes.iter().any(|other| other.kind != node.kind) { format!("{} {name}", node.kind.noun()) } else { name }
}
