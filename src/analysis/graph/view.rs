//! The part of a graph that a comment or the command line asks for, ready to be drawn.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use super::{Graph, Kind, Order, Reason};
use crate::base::config::Pattern;
use crate::base::wording;
use crate::project::Project;

/// Among the words of a selection, it asks for HelmReleases in place of layers.
const RELEASES: &str = "releases";

pub struct Selection<'a> {
    pub graph: &'a Graph,
    pub nodes: Vec<usize>,
}

/// Units that look alike, such as the calls of one module from two directories, are one item.
#[derive(Default)]
pub struct View {
    pub name: String,
    pub items: Vec<String>,
    /// The first item comes after the second.
    pub links: BTreeMap<(usize, usize), Link>,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Link {
    Declared(Reason),
    /// With what is needed.
    Missing(String),
    /// Only a page says so.
    Drawn,
}

#[derive(Clone)]
pub enum SelectionError {
    InvalidPattern { word: String, reason: String },
    NoMatch { word: String, graphs: Vec<String> },
}

impl fmt::Display for SelectionError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            SelectionError::InvalidPattern { reason, .. } => out.write_str(reason),
            SelectionError::NoMatch { word, graphs } => {
                write!(out, "`{word}` matches no graph and no unit's folder: ")?;
                if graphs.is_empty() {
                    out.write_str("this project has none")
                } else {
                    write!(out, "the graphs are {}", wording::list(graphs))
                }
            }
        }
    }
}

/// A word is a graph's name, or a glob for where units lie or are declared. Without one, all is selected.
pub fn select<'a>(
    project: &Project,
    graphs: &'a [Graph],
    words: &[String],
) -> Result<Vec<Selection<'a>>, SelectionError> {
    let files = &project.workspace.files;
    let wants_releases = words.iter().any(|word| word == RELEASES);
    let mut chosen = vec![BTreeSet::new(); graphs.len()];
    let everything = ["**".to_owned()];
    let globs: Vec<&String> = words.iter().filter(|word| *word != RELEASES).collect();
    for word in if globs.is_empty() { everything.iter().collect() } else { globs } {
        let pattern = Pattern::try_from(word.clone())
            .map_err(|reason| SelectionError::InvalidPattern { word: word.clone(), reason })?;
        let mut is_used = false;
        let named = project.target(word.trim_end_matches('/')).map_or(word, |target| &target.name);
        let is_name = graphs.iter().any(|graph| graph.name == *named);
        for (graph, chosen) in graphs.iter().zip(&mut chosen) {
            for (at, node) in graph.nodes.iter().enumerate() {
                let declared_in = || files.of(files.origin(node.span).span).map(|file| file.path.clone());
                let places =
                    || node.directory.clone().into_iter().chain(declared_in().filter(|_| node.kind < Kind::Chart));
                let lies_there = || word == "**" || places().any(|place| pattern.covers(&files.display(&place)));
                if (node.kind == Kind::HelmRelease) == wants_releases
                    && if is_name { graph.name == *named } else { lies_there() }
                {
                    chosen.insert(at);
                    is_used = true;
                }
            }
        }
        if !is_used && !words.is_empty() {
            let graphs = graphs.iter().map(|graph| graph.name.clone()).collect();
            return Err(SelectionError::NoMatch { word: word.clone(), graphs });
        }
    }
    let selections = graphs.iter().zip(chosen).filter(|(_, chosen)| !chosen.is_empty());
    Ok(selections.map(|(graph, chosen)| Selection { graph, nodes: chosen.into_iter().collect() }).collect())
}

impl Selection<'_> {
    /// The stated order among the nodes, also where it runs through nodes that are left out.
    pub fn edges(&self) -> BTreeMap<(usize, usize), &super::Edge> {
        let mut outgoing = vec![Vec::new(); self.graph.nodes.len()];
        for edge in self.graph.edges.iter().filter(|edge| edge.reason.is_stated()) {
            outgoing[edge.from].push(edge);
        }
        let mut edges = BTreeMap::new();
        for &from in &self.nodes {
            let mut open: std::collections::VecDeque<_> = outgoing[from].iter().map(|&edge| (edge.to, edge)).collect();
            let mut seen = BTreeSet::new();
            while let Some((to, first)) = open.pop_front() {
                if self.nodes.binary_search(&to).is_ok() {
                    edges.entry((from, to)).or_insert(first);
                } else if seen.insert(to) {
                    open.extend(outgoing[to].iter().map(|edge| (edge.to, first)));
                }
            }
        }
        edges
    }

    /// With the item of each node. `with_implied` adds the edges to parents and sources.
    pub fn view(&self, with_implied: bool) -> (View, BTreeMap<usize, usize>) {
        let nodes = &self.graph.nodes;
        let mut namesakes: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        for &at in self.nodes.iter() {
            namesakes.entry(&nodes[at].name).or_default().push(at);
        }
        let label = |at: usize| {
            let node = &nodes[at];
            let others = || namesakes[nodes[at].name.as_str()].iter().map(|&other| &nodes[other]);
            let is_same_thing = |other: &super::Node| node.kind >= Kind::Chart && other.directory == node.directory;
            let has_twin = others().any(|other| other.scope != node.scope && !is_same_thing(other));
            let name = if has_twin { format!("{}/{}", node.scope, node.name) } else { node.name.clone() };
            if others().any(|other| other.kind != node.kind) { format!("{} {name}", node.kind.noun()) } else { name }
        };
        let order = Order::new(self.graph, |reason| reason != Reason::Health);
        let mut sorted: Vec<_> = self.nodes.iter().map(|&at| (order.before(at).len(), label(at), at)).collect();
        sorted.sort();
        let mut view = View { name: self.graph.name.clone(), ..View::default() };
        let mut by_label = BTreeMap::new();
        let mut items = BTreeMap::new();
        for (_, label, at) in sorted {
            let item = *by_label.entry(label.clone()).or_insert_with(|| {
                view.items.push(label);
                view.items.len() - 1
            });
            items.insert(at, item);
        }
        let implied =
            self.graph.edges.iter().filter(|it| with_implied && matches!(it.reason, Reason::Parent | Reason::Source));
        for ((from, to), edge) in self.edges().into_iter().chain(implied.map(|edge| ((edge.from, edge.to), edge))) {
            if let Some((&first, &second)) = items.get(&from).zip(items.get(&to)).filter(|(a, b)| a != b || from == to)
            {
                view.links.entry((first, second)).or_insert(Link::Declared(edge.reason));
            }
        }
        (view, items)
    }
}
