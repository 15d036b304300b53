//! Guesses whether a shape that means no node once did, and which node it has become.

use rustc_hash::FxHashSet;

use super::diagram::BoundDiagram;
use super::names;
use super::words::WORDS;
use crate::analysis::graph::Node;
use crate::base::typo;

impl BoundDiagram {
    /// Whether an unmatched shape seems to show a unit that was renamed or removed.
    pub fn looks_stale(&self, shape: usize) -> bool {
        self.stands_for_a_unit(shape) && self.reworded_node(shape).is_none()
    }

    /// The node whose name an unmatched shape only shortens or spells out in prose.
    pub fn reworded_node(&self, shape: usize) -> Option<&Node> {
        let name = Some(self.name_of(shape)).filter(|name| !names::is_identifier(name))?;
        self.graph.nodes.iter().find(|node| names::differs_only_in_endings(&name, &node.name))
    }

    /// Whether an unmatched shape stands in an order of units, and is written as they are.
    pub fn stands_for_a_unit(&self, shape: usize) -> bool {
        let name = self.name_of(shape);
        let is_written_alike =
            names::is_identifier(&name) || (self.names_nodes_in_prose() && self.similar_node(shape).is_some());
        is_written_alike
            && self.neighbours(shape).next().is_some()
            && name.len() > 1
            && !WORDS.surroundings.contains(&names::normalize(&name))
            && self.is_about_order()
    }

    /// The node that a stale shape has become: one with a similar name, or else one in the same position.
    pub fn successor(&self, shape: usize) -> Option<usize> {
        self.similar_node(shape).or_else(|| self.node_in_place_of(shape))
    }

    fn names_nodes_in_prose(&self) -> bool {
        self.shapes().all(|shape| !self.is_matched(shape) || !names::is_identifier(&self.name_of(shape)))
    }

    /// The node with the nearest name among those that the diagram does not show.
    fn similar_node(&self, shape: usize) -> Option<usize> {
        let shown = self.shown_nodes();
        let mut hidden = self.graph.nodes.iter().enumerate().filter(|(position, _)| !shown.contains(position));
        let name = self.name_of(shape).replace(' ', "-");
        let nearest = typo::nearest(&name, hidden.clone().map(|(_, node)| node.name.as_str()))?;
        hidden.find(|(_, node)| node.name == nearest).map(|(position, _)| position)
    }

    /// The only node that the diagram lacks among those that adjoin each of the shape's neighbours.
    fn node_in_place_of(&self, shape: usize) -> Option<usize> {
        let neighbours = self.neighbours(shape).filter(|&neighbour| self.is_matched(neighbour));
        let common = neighbours.map(|neighbour| self.adjoining_nodes(neighbour)).reduce(|a, b| &a & &b)?;
        let shown = self.shown_nodes();
        let hidden: Vec<usize> =
            common.into_iter().filter(|node| !shown.contains(node) && self.graph.nodes[*node].is_ordered).collect();
        match hidden[..] {
            [only] => Some(only),
            _ => None,
        }
    }

    /// The shapes at the other ends of this shape's arrows.
    fn neighbours(&self, shape: usize) -> impl Iterator<Item = usize> {
        let ends = self.diagram().arrows.iter().flat_map(|arrow| [(arrow.from, arrow.to), (arrow.to, arrow.from)]);
        ends.filter(move |(end, _)| *end == shape).map(|(_, other)| other)
    }

    /// The nodes that a stated edge joins to a node of this shape.
    fn adjoining_nodes(&self, shape: usize) -> FxHashSet<usize> {
        let edges = self.graph.edges.iter().filter(|edge| edge.reason.is_stated());
        let ends = edges.flat_map(|edge| [(edge.from, edge.to), (edge.to, edge.from)]);
        ends.filter(|(end, _)| self.nodes_by_shape[shape].contains(end)).map(|(_, other)| other).collect()
    }
}
