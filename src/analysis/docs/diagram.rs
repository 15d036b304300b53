//! A diagram whose shapes are matched with the nodes of a graph.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::names::{self, NodeNames};
use crate::analysis::graph::{Graph, Order, Selection};
use crate::base::diagnostic::Severity;
use crate::lang::markdown::{Diagram, Page, Shape};

pub struct BoundDiagram {
    pub page: Arc<Page>,
    /// The diagram's position in the page.
    position: usize,
    pub graph: Arc<Graph>,
    /// For each shape, the nodes that it may mean.
    pub nodes_by_shape: Vec<Vec<usize>>,
    /// What a comment binds the diagram to. None if only its names match the graph.
    pub selection: Option<Selection>,
    pub(super) order: Arc<Order>,
}

impl BoundDiagram {
    pub(super) fn new(
        page: &Arc<Page>,
        position: usize,
        names: &NodeNames,
        order: &Arc<Order>,
        selection: Option<Selection>,
    ) -> BoundDiagram {
        let shapes = &page.diagrams[position].shapes;
        let nodes_by_shape = shapes.iter().map(|shape| nodes_of(shape, names, selection.as_ref())).collect();
        let graph = names.graph.clone();
        BoundDiagram { page: page.clone(), position, graph, nodes_by_shape, selection, order: order.clone() }
    }

    pub fn diagram(&self) -> &Diagram {
        &self.page.diagrams[self.position]
    }

    /// Without a comment, it is only a guess that the diagram is about this graph.
    pub fn severity(&self) -> Severity {
        if self.selection.is_some() { Severity::Error } else { Severity::Warning }
    }

    pub(super) fn shapes(&self) -> std::ops::Range<usize> {
        0..self.nodes_by_shape.len()
    }

    /// Whether the shape means some node.
    pub(super) fn is_matched(&self, shape: usize) -> bool {
        !self.nodes_by_shape[shape].is_empty()
    }

    /// The name that a shape's label gives.
    pub fn name_of(&self, shape: usize) -> String {
        names::name_in(&self.diagram().shapes[shape].label)
    }

    /// The shapes that mean no node, apart from groups and from the parts of a node.
    pub fn unmatched_shapes(&self) -> impl Iterator<Item = usize> {
        self.shapes().filter(|&position| {
            let shape = &self.diagram().shapes[position];
            !self.is_matched(position)
                && !shape.is_group
                && !shape.label.is_empty()
                && !self.diagram().groups_of(position).any(|group| self.is_matched(group))
        })
    }

    pub fn shown_nodes(&self) -> BTreeSet<usize> {
        self.nodes_by_shape.iter().flatten().copied().collect()
    }

    /// Narrows the selection to what the diagram shows. The order among those still runs through the others.
    pub(super) fn select_only_shown(&mut self) {
        let shown = self.shown_nodes();
        if let Some(selection) = &mut self.selection {
            selection.nodes.retain(|node| shown.contains(node));
        }
    }

    /// The selected nodes that the diagram does not show.
    pub fn omitted_nodes(&self) -> Vec<usize> {
        let shown = self.shown_nodes();
        let selected = self.selection.iter().flat_map(|selection| &selection.nodes).copied();
        selected.filter(|node| !shown.contains(node) && !self.graph.nodes[*node].is_bootstrap()).collect()
    }

    /// Whether enough shapes mean nodes for the diagram to be about this graph.
    pub(super) fn is_plausible(&self) -> bool {
        let meanings: BTreeSet<&Vec<usize>> = self.nodes_by_shape.iter().filter(|nodes| !nodes.is_empty()).collect();
        meanings.len() >= 2 && meanings.len() > self.unmatched_shapes().count()
    }
}

fn nodes_of(shape: &Shape, names: &NodeNames, selection: Option<&Selection>) -> Vec<usize> {
    let mut nodes = names.find(&shape.label);
    // An id outlives a rename, so it counts only where the label is prose.
    if nodes.is_empty() && !names::is_identifier(&names::name_in(&shape.label)) {
        nodes = names.find(&shape.id);
    }
    if let Some(selection) = selection
        && nodes.iter().any(|&node| selection.contains(node))
    {
        nodes.retain(|&node| selection.contains(node));
    }
    nodes
}
