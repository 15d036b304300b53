//! A script's syntax tree, copied out of tree-sitter's.
//!
//! A loop or a function is walked many times, and tree-sitter works each child and each kind out anew.

use std::ops::Range;
use std::sync::LazyLock;

pub(super) static LANGUAGE: LazyLock<tree_sitter::Language> = LazyLock::new(|| tree_sitter_bash::LANGUAGE.into());

/// The nodes level by level, so that the children of each are neighbours.
#[derive(Debug)]
pub(super) struct Tree(Vec<Data>);

#[derive(Debug)]
struct Data {
    kind: &'static str,
    /// Its role in its parent, if the grammar gives it one.
    field: Option<&'static str>,
    bytes: Range<u32>,
    children: Range<u32>,
    is_named: bool,
    has_error: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Node<'t> {
    tree: &'t Tree,
    position: u32,
}

impl Tree {
    pub fn of(parsed: &tree_sitter::Tree) -> Tree {
        static KINDS: LazyLock<Vec<&str>> = LazyLock::new(|| {
            (0..LANGUAGE.node_kind_count() as u16).map(|id| LANGUAGE.node_kind_for_id(id).unwrap_or_default()).collect()
        });
        static FIELDS: LazyLock<Vec<Option<&str>>> =
            LazyLock::new(|| (0..=LANGUAGE.field_count() as u16).map(|id| LANGUAGE.field_name_for_id(id)).collect());
        let data = |node: tree_sitter::Node, field| Data {
            kind: KINDS.get(usize::from(node.kind_id())).unwrap_or(&"ERROR"),
            field,
            bytes: node.start_byte() as u32..node.end_byte() as u32,
            children: 0..0,
            is_named: node.is_named(),
            has_error: node.has_error(),
        };
        let mut nodes = vec![data(parsed.root_node(), None)];
        let mut parents = std::collections::VecDeque::from([(0, parsed.root_node())]);
        let mut cursor = parsed.walk();
        while let Some((position, parent)) = parents.pop_front() {
            let first = nodes.len() as u32;
            cursor.reset(parent);
            let mut has_next = cursor.goto_first_child();
            while has_next {
                let child = cursor.node();
                if child.child_count() > 0 {
                    parents.push_back((nodes.len(), child));
                }
                nodes.push(data(child, cursor.field_id().and_then(|id| FIELDS[usize::from(id.get())])));
                has_next = cursor.goto_next_sibling();
            }
            nodes[position].children = first..nodes.len() as u32;
        }
        Tree(nodes)
    }

    pub fn root(&self) -> Node<'_> {
        self.node(0)
    }

    /// `position` is that of one of this tree's nodes.
    pub fn node(&self, position: u32) -> Node<'_> {
        Node { tree: self, position }
    }
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Node) -> bool {
        self.position == other.position
    }
}

impl<'t> Node<'t> {
    fn data(&self) -> &'t Data {
        &self.tree.0[self.position as usize]
    }

    pub fn position(&self) -> u32 {
        self.position
    }

    pub fn kind(&self) -> &'static str {
        self.data().kind
    }

    /// Whether it is more than a keyword or punctuation.
    pub fn is_named(&self) -> bool {
        self.data().is_named
    }

    pub fn has_error(&self) -> bool {
        self.data().has_error
    }

    pub fn start_byte(&self) -> usize {
        self.data().bytes.start as usize
    }

    pub fn end_byte(&self) -> usize {
        self.data().bytes.end as usize
    }

    pub fn byte_range(&self) -> Range<usize> {
        self.start_byte()..self.end_byte()
    }

    /// With keywords and punctuation.
    pub fn children(&self) -> impl DoubleEndedIterator<Item = Node<'t>> + use<'t> {
        let tree = self.tree;
        self.data().children.clone().map(move |position| tree.node(position))
    }

    /// The children that have the role `field` in the grammar.
    pub fn in_field<'f>(&self, field: &'f str) -> impl Iterator<Item = Node<'t>> + use<'t, 'f> {
        self.children().filter(move |child| child.data().field == Some(field))
    }

    pub fn field(&self, field: &str) -> Option<Node<'t>> {
        self.in_field(field).next()
    }
}
