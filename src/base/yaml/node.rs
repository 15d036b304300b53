//! The tree. Collections are shared, and copied when they are written to.

use ecow::EcoVec;
use smol_str::SmolStr;

use super::{Kind, Scalar};
use crate::base::source::Span;
use crate::base::text;

#[derive(Clone, Debug)]
pub struct Node {
    pub value: Value,
    /// Where this value was last set. A collection keeps its span when its items change.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Value {
    Scalar(Scalar),
    List(EcoVec<Node>),
    Map(Map),
}

/// Entries in the order in which they were written.
#[derive(Clone, Debug, Default)]
pub struct Map(pub EcoVec<Entry>);

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: SmolStr,
    pub key_span: Span,
    pub value: Node,
}

impl Entry {
    /// `key: value`, or only the one that was set last if they come from different places.
    pub fn span(&self) -> Span {
        match self.value.value {
            Value::Scalar(_) if !self.value.span.is_none() => self.key_span.to(self.value.span),
            _ => self.key_span.or(self.value.span),
        }
    }
}

impl Map {
    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.0.iter().find(|entry| text::is_same(&entry.key, key))
    }

    fn position(&self, key: &str) -> Option<usize> {
        self.0.iter().position(|entry| text::is_same(&entry.key, key))
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entry(key).map(|entry| &entry.value)
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Node> {
        let index = self.position(key)?;
        Some(&mut self.0.make_mut()[index].value)
    }

    /// Replaces the entry with the same key, or appends.
    pub fn insert(&mut self, entry: Entry) {
        match self.position(&entry.key) {
            Some(index) => self.0.make_mut()[index] = entry,
            None => self.0.push(entry),
        }
    }

    /// Like [`Map::insert`], with the key taken to be written where the value was.
    pub fn set(&mut self, key: impl Into<SmolStr>, value: Node) {
        self.insert(Entry { key: key.into(), key_span: value.span, value });
    }

    pub fn remove(&mut self, key: &str) -> Option<Entry> {
        let index = self.position(key)?;
        Some(self.0.remove(index))
    }
}

/// What indexing gives for a field that is not there.
static ABSENT: Node = Node {
    value: Value::Scalar(Scalar {
        text: SmolStr::new_static(""),
        kind: Kind::Null,
        style: super::Style::Plain,
        quoting: crate::base::source::Quoting::Plain,
    }),
    span: Span::NONE,
};

impl Node {
    pub fn scalar(scalar: Scalar, span: Span) -> Node {
        Node { value: Value::Scalar(scalar), span }
    }

    pub fn string(text: impl Into<SmolStr>, span: Span) -> Node {
        Node::scalar(Scalar::string(text), span)
    }

    pub fn null(span: Span) -> Node {
        Node::scalar(Scalar::plain("null"), span)
    }

    pub fn list(items: impl IntoIterator<Item = Node>, span: Span) -> Node {
        Node { value: Value::List(items.into_iter().collect()), span }
    }

    pub fn map(entries: impl IntoIterator<Item = Entry>, span: Span) -> Node {
        Node { value: Value::Map(Map(entries.into_iter().collect())), span }
    }

    /// A map whose keys are taken to be written where their values were.
    pub fn fields<K: Into<SmolStr>>(fields: impl IntoIterator<Item = (K, Node)>, span: Span) -> Node {
        Node::map(fields.into_iter().map(|(key, value)| Entry { key: key.into(), key_span: value.span, value }), span)
    }

    #[inline]
    pub fn as_scalar(&self) -> Option<&Scalar> {
        if let Value::Scalar(scalar) = &self.value { Some(scalar) } else { None }
    }

    #[inline]
    pub fn as_map(&self) -> Option<&Map> {
        if let Value::Map(map) = &self.value { Some(map) } else { None }
    }

    #[inline]
    pub fn as_list(&self) -> Option<&[Node]> {
        if let Value::List(items) = &self.value { Some(items) } else { None }
    }

    pub fn as_map_mut(&mut self) -> Option<&mut Map> {
        if let Value::Map(map) = &mut self.value { Some(map) } else { None }
    }

    pub fn as_list_mut(&mut self) -> Option<&mut EcoVec<Node>> {
        if let Value::List(items) = &mut self.value { Some(items) } else { None }
    }

    #[inline]
    pub fn is_null(&self) -> bool {
        self.as_scalar().is_some_and(|scalar| scalar.kind == Kind::Null)
    }

    /// The text of any scalar but null, as it is written.
    #[inline]
    pub fn as_str(&self) -> Option<&str> {
        self.as_scalar().filter(|scalar| scalar.kind != Kind::Null).map(|scalar| scalar.text.as_str())
    }

    /// Like [`Node::as_str`], but None for a number or a boolean.
    pub fn as_string(&self) -> Option<&str> {
        self.as_scalar().filter(|scalar| scalar.is_text()).map(|scalar| scalar.text.as_str())
    }

    /// Like [`Node::as_str`], with "" for everything else, as Go reads an unset string.
    #[inline]
    pub fn text(&self) -> &str {
        self.as_str().unwrap_or("")
    }

    /// [`Node::text`], unless it is empty.
    #[inline]
    pub fn non_empty(&self) -> Option<&str> {
        self.as_str().filter(|text| !text.is_empty())
    }

    pub fn as_bool(&self) -> Option<bool> {
        self.as_scalar()?.as_bool()
    }

    pub fn is_true(&self) -> bool {
        self.as_bool() == Some(true)
    }

    /// None unless this is a list.
    #[inline]
    pub fn items(&self) -> &[Node] {
        self.as_list().unwrap_or(&[])
    }

    /// None unless this is a map.
    #[inline]
    pub fn entries(&self) -> &[Entry] {
        self.as_map().map_or(&[], |map| &map.0)
    }

    /// Like [`Node::items`], for changing.
    pub fn items_mut(&mut self) -> &mut [Node] {
        self.as_list_mut().map_or(&mut [], EcoVec::make_mut)
    }

    /// Like [`Node::entries`], for changing.
    pub fn entries_mut(&mut self) -> &mut [Entry] {
        self.as_map_mut().map_or(&mut [], |map| map.0.make_mut())
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> + Clone {
        self.entries().iter().map(|entry| entry.key.as_str())
    }

    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.as_map()?.entry(key)
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.as_map()?.get(key)
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Node> {
        self.as_map_mut()?.get_mut(key)
    }

    /// The span of `key: value`, or of this node if it has no such key.
    pub fn span_of(&self, key: &str) -> Span {
        self.entry(key).map_or(self.span, Entry::span)
    }

    /// The map at `path`, which is made at `span` wherever something else or nothing is there.
    pub fn make_map(&mut self, path: &[&str], span: Span) -> &mut Map {
        if self.as_map().is_none() {
            *self = Node::map(Vec::new(), span);
        }
        let Value::Map(map) = &mut self.value else { unreachable!("it was just made a map") };
        let Some((key, rest)) = path.split_first() else { return map };
        let index = map.position(key).unwrap_or_else(|| {
            map.set(*key, Node::null(span));
            map.0.len() - 1
        });
        map.0.make_mut()[index].value.make_map(rest, span)
    }

    /// Calls `visit` with each node that `path` leads to. Steps are separated by dots, and `*` is
    /// every item of a list or every value of a map. A key with dots goes in brackets: `labels.[a.io/b]`.
    /// Nulls are passed over.
    pub fn select<'a>(&'a self, path: &str, visit: &mut impl FnMut(&'a Node)) {
        if self.is_null() {
            return;
        }
        if path.is_empty() {
            return visit(self);
        }
        let bracketed = path.strip_prefix('[').and_then(|path| path.split_once(']'));
        let step = bracketed.map(|(key, rest)| (key, rest.trim_start_matches('.')));
        match step.or_else(|| text::split_at_byte(path, b'.')).unwrap_or((path, "")) {
            ("*", rest) => {
                for child in self.children() {
                    child.select(rest, visit);
                }
            }
            (key, rest) => self[key].select(rest, visit),
        }
    }

    /// The node that keys with dots between them lead to. Like indexing, it gives null where one is missing.
    pub fn at_path(&self, path: &str) -> &Node {
        path.split('.').fold(self, |node, key| &node[key])
    }

    /// The nodes that [`Node::select`] visits.
    pub fn all(&self, path: &str) -> Vec<&Node> {
        let mut found = Vec::new();
        self.select(path, &mut |node| found.push(node));
        found
    }

    /// The items of a list, or the values of a map.
    pub fn children(&self) -> impl Iterator<Item = &Node> {
        self.items().iter().chain(self.entries().iter().map(|entry| &entry.value))
    }

    /// Calls `visit` with this node and every node below it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Node)) {
        visit(self);
        match &self.value {
            Value::Scalar(_) => {}
            Value::List(items) => {
                for item in items.iter() {
                    item.walk(visit);
                }
            }
            Value::Map(map) => {
                for entry in &map.0 {
                    entry.value.walk(visit);
                }
            }
        }
    }

    /// The tree with each scalar for which `change` answers replaced. None if there was none, and
    /// subtrees without a change stay shared.
    pub fn rewrite(&self, change: &mut impl FnMut(&Node, &Scalar) -> Option<Node>) -> Option<Node> {
        match &self.value {
            Value::Scalar(scalar) => change(self, scalar),
            _ => self.with_children(|child| child.rewrite(change)),
        }
    }

    /// This collection with each child for which `change` answers replaced. None if there was none.
    pub fn with_children(&self, mut change: impl FnMut(&Node) -> Option<Node>) -> Option<Node> {
        match &self.value {
            Value::Scalar(_) => None,
            Value::List(items) => {
                let mut changed: Option<EcoVec<Node>> = None;
                for (index, item) in items.iter().enumerate() {
                    let Some(new) = change(item) else { continue };
                    changed.get_or_insert_with(|| items.clone()).make_mut()[index] = new;
                }
                changed.map(|items| Node { value: Value::List(items), span: self.span })
            }
            Value::Map(map) => {
                let mut changed: Option<Map> = None;
                for (index, entry) in map.0.iter().enumerate() {
                    let Some(new) = change(&entry.value) else { continue };
                    changed.get_or_insert_with(|| map.clone()).0.make_mut()[index].value = new;
                }
                changed.map(|map| Node { value: Value::Map(map), span: self.span })
            }
        }
    }

    /// Whether it is larger than anything that a server would store. Copies of copies get there fast.
    pub fn is_huge(&self) -> bool {
        fn exceeds(node: &Node, budget: &mut usize) -> bool {
            *budget = budget.saturating_sub(32 + node.text().len());
            *budget == 0 || node.children().any(|child| exceeds(child, budget))
        }
        exceeds(self, &mut (8 << 20))
    }

    /// Whether the two are one map that neither has written to. Any two empty maps may count as one.
    pub fn is_shared_with(&self, other: &Node) -> bool {
        matches!((&self.value, &other.value), (Value::Map(a), Value::Map(b)) if std::ptr::eq(a.0.as_slice(), b.0.as_slice()))
    }

    /// "a list", "a string": for messages.
    pub fn type_name(&self) -> &'static str {
        match &self.value {
            Value::List(_) => "a list",
            Value::Map(_) => "a map",
            Value::Scalar(scalar) => match scalar.kind {
                Kind::Null => "null",
                Kind::Bool => "a boolean",
                Kind::Int | Kind::Float => "a number",
                Kind::Timestamp | Kind::Str => "a string",
            },
        }
    }
}

/// `node["spec"]["replicas"]` is a null without a span if any step is missing.
impl std::ops::Index<&str> for Node {
    type Output = Node;

    fn index(&self, key: &str) -> &Node {
        self.get(key).unwrap_or(&ABSENT)
    }
}

impl Default for Node {
    fn default() -> Node {
        ABSENT.clone()
    }
}

/// Equal as data: spans, quotes and the order of keys do not count.
impl PartialEq for Node {
    fn eq(&self, other: &Node) -> bool {
        match (&self.value, &other.value) {
            (Value::Scalar(a), Value::Scalar(b)) => a == b,
            (Value::List(a), Value::List(b)) => std::ptr::eq(a.as_slice(), b.as_slice()) || a == b,
            (Value::Map(a), Value::Map(b)) => {
                self.is_shared_with(other)
                    || (a.0.len() == b.0.len()
                        && a.0.iter().zip(&b.0).all(|(mine, theirs)| {
                            if mine.key == theirs.key {
                                mine.value == theirs.value
                            } else {
                                b.get(&mine.key) == Some(&mine.value)
                            }
                        }))
            }
            _ => false,
        }
    }
}
