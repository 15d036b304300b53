//! A parsed script, and ways to read the nodes of its tree.

use std::sync::Arc;

use super::tree::{Node, Tree};
use crate::base::source::{File, Span};

#[derive(Debug)]
pub(super) struct Script {
    pub file: Arc<File>,
    pub tree: Arc<Tree>,
}

impl Script {
    pub fn text(&self, node: Node) -> &str {
        self.file.text.get(node.byte_range()).unwrap_or_default()
    }

    pub fn span(&self, node: Node) -> Span {
        self.file.span(node.byte_range())
    }

    /// The text of the child that has the role `field` in the grammar.
    pub fn field_text(&self, node: Node, field: &str) -> Option<&str> {
        node.field(field).map(|child| self.text(child))
    }
}

/// All children of a node, with keywords and punctuation.
pub(super) fn children(node: Node) -> Vec<Node> {
    node.children().collect()
}

/// The children of a node, without keywords, punctuation and comments.
pub(super) fn parts(node: Node) -> Vec<Node> {
    node.children().filter(|child| child.is_named() && child.kind() != "comment").collect()
}

/// The children that have the role `field` in the grammar.
pub(super) fn fields<'t>(node: Node<'t>, field: &str) -> Vec<Node<'t>> {
    node.in_field(field).filter(Node::is_named).collect()
}

/// The first part of a node that is of this kind.
pub(super) fn part<'t>(node: Node<'t>, kind: &str) -> Option<Node<'t>> {
    node.children().find(|part| part.is_named() && part.kind() == kind)
}

/// Whether a keyword or an operator stands directly in a node.
pub(super) fn has_token(node: Node, token: &str) -> bool {
    node.children().any(|child| child.kind() == token)
}
