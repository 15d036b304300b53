//! The part of a graph that a comment in a page or the command line asks for.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fmt;
use std::sync::Arc;

use super::{Edge, Graph, Kind, Node};
use crate::analysis::Analysis;
use crate::base::config::Pattern;
use crate::base::source::Files;
use crate::base::wording;

/// Among the words of a selection, this one asks for HelmReleases in place of Flux Kustomizations.
const RELEASES: &str = "releases";
const EVERYTHING: &str = "**";

pub struct Selection {
    pub graph: Arc<Graph>,
    /// Sorted.
    pub nodes: Vec<usize>,
}

pub enum SelectionError {
    InvalidPattern { word: String, reason: String },
    NoMatch { word: String, graphs: Vec<String> },
}

impl fmt::Display for SelectionError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            SelectionError::InvalidPattern { reason, .. } => out.write_str(reason),
            SelectionError::NoMatch { word, graphs } => {
                write!(out, "`{word}` matches no graph and no unit's directory: ")?;
                if graphs.is_empty() {
                    out.write_str("this project has none")
                } else {
                    write!(out, "the graphs are {}", wording::list(graphs))
                }
            }
        }
    }
}

/// A word is a graph's name, or a glob for where units lie or are declared. No words select everything.
pub fn select(analysis: &Analysis, words: &[String]) -> Result<Vec<Selection>, SelectionError> {
    let graphs = analysis.graphs();
    let wants_releases = words.iter().any(|word| word == RELEASES);
    let mut filters: Vec<&str> = words.iter().map(String::as_str).filter(|word| *word != RELEASES).collect();
    if filters.is_empty() {
        filters.push(EVERYTHING);
    }
    let mut selected = vec![BTreeSet::new(); graphs.len()];
    for word in filters {
        let filter = Filter::parse(analysis, word)?;
        let mut has_match = false;
        for (graph, selected) in graphs.iter().zip(&mut selected) {
            for (position, node) in graph.nodes.iter().enumerate() {
                let is_release = node.kind == Kind::HelmRelease;
                if is_release == wants_releases && filter.matches(&analysis.project.workspace.files, graph, node) {
                    selected.insert(position);
                    has_match = true;
                }
            }
        }
        if !has_match && !words.is_empty() {
            let graphs = graphs.iter().map(|graph| graph.name.clone()).collect();
            return Err(SelectionError::NoMatch { word: word.to_owned(), graphs });
        }
    }
    let selections = graphs.iter().zip(selected).filter(|(_, nodes)| !nodes.is_empty());
    Ok(selections
        .map(|(graph, nodes)| Selection { graph: graph.clone(), nodes: nodes.into_iter().collect() })
        .collect())
}

enum Filter<'a> {
    Everything,
    Graph(&'a str),
    Paths(Pattern),
}

impl<'a> Filter<'a> {
    fn parse(analysis: &'a Analysis, word: &'a str) -> Result<Filter<'a>, SelectionError> {
        let pattern = Pattern::try_from(word.to_owned())
            .map_err(|reason| SelectionError::InvalidPattern { word: word.to_owned(), reason })?;
        let name = analysis.project.target(word.trim_end_matches('/')).map_or(word, |target| &target.name);
        Ok(if analysis.graphs().iter().any(|graph| graph.name == name) {
            Filter::Graph(name)
        } else if word == EVERYTHING {
            Filter::Everything
        } else {
            Filter::Paths(pattern)
        })
    }

    fn matches(&self, files: &Files, graph: &Graph, node: &Node) -> bool {
        match self {
            Filter::Everything => true,
            Filter::Graph(name) => graph.name == *name,
            Filter::Paths(pattern) => {
                let manifest = files.of(files.origin(node.span).span).filter(|_| node.kind.is_object());
                let mut paths = node.directory.iter().chain(manifest.iter().map(|file| &file.path));
                paths.any(|path| pattern.covers(&files.display(path)))
            }
        }
    }
}

impl Selection {
    pub fn contains(&self, node: usize) -> bool {
        self.nodes.binary_search(&node).is_ok()
    }

    /// The stated order among the selected nodes, also where it runs through nodes that are left out.
    /// Each pair of a later and an earlier node has the first edge of the chain between them.
    pub fn edges(&self) -> BTreeMap<(usize, usize), &Edge> {
        let mut outgoing = vec![Vec::new(); self.graph.nodes.len()];
        for edge in self.graph.edges.iter().filter(|edge| edge.reason.is_stated()) {
            outgoing[edge.from].push(edge);
        }
        let mut edges = BTreeMap::new();
        for &from in &self.nodes {
            let mut pending: VecDeque<(usize, &Edge)> = outgoing[from].iter().map(|&edge| (edge.to, edge)).collect();
            let mut seen = BTreeSet::new();
            while let Some((to, first)) = pending.pop_front() {
                if self.contains(to) {
                    edges.entry((from, to)).or_insert(first);
                } else if seen.insert(to) {
                    pending.extend(outgoing[to].iter().map(|edge| (edge.to, first)));
                }
            }
        }
        edges
    }
}
