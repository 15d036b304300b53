//! Anchors on values, and their aliases, as long as they stay far from the limits on expansion.

use rustc_hash::FxHashMap;

use super::Reader;
use crate::base::yaml::Node;

/// Counted in the bytes of the text that aliases repeat.
const MAX_REPEATED: usize = 1 << 20;
/// An alias inside an anchor adds its depth to every use of that anchor.
const MAX_ADDED_DEPTH: usize = 250;

#[derive(Default)]
pub(super) struct Anchors<'a> {
    /// Those of this document.
    pub by_name: FxHashMap<&'a str, Anchor>,
    /// Where the last alias ends. Its node has the span of the anchor.
    pub last_end: usize,
    repeated: usize,
    /// The most that an alias has added to the depth, inside the innermost open anchor.
    added_depth: usize,
}

pub(super) struct Anchor {
    node: Node,
    /// Of the text that it stands for.
    bytes: usize,
    added_depth: usize,
}

impl<'a> Reader<'a> {
    /// Moves past `&name` or `*name`.
    fn name(&mut self) -> Option<&'a str> {
        let rest = &self.text[self.at + 1..];
        let name =
            &rest[..rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '_').unwrap_or(rest.len())];
        self.at += 1 + name.len();
        (!name.is_empty()).then_some(name)
    }

    /// `read` is called at the token after the anchor.
    pub(super) fn anchored(&mut self, read: impl FnOnce(&mut Self) -> Option<Node>) -> Option<Node> {
        let start = self.at;
        let repeated = self.anchors.repeated;
        let name = self.name()?;
        self.is_blank(self.at).then(|| self.skip())?;
        if matches!(self.byte(self.at), b'*' | b'&') {
            return None;
        }
        let outer_depth = std::mem::take(&mut self.anchors.added_depth);
        let mut node = read(self)?;
        let added_depth = self.anchors.added_depth;
        self.anchors.added_depth = added_depth.max(outer_depth);
        if node.as_scalar().is_some() {
            self.ambiguities.shift(node.span.start, start as u32);
        }
        node.span.start = start as u32;
        let bytes = self.at - start + self.anchors.repeated - repeated;
        self.anchors.by_name.insert(name, Anchor { node: node.clone(), bytes, added_depth });
        Some(node)
    }

    pub(super) fn alias(&mut self, depth: usize) -> Option<Node> {
        let name = self.name().filter(|_| self.is_blank(self.at) || b",]}".contains(&self.byte(self.at)))?;
        let anchors = &mut self.anchors;
        let Anchor { node, bytes, added_depth } = anchors.by_name.get(name)?;
        anchors.repeated += bytes;
        anchors.added_depth = anchors.added_depth.max(depth + added_depth);
        anchors.last_end = self.at;
        (anchors.repeated < MAX_REPEATED && anchors.added_depth < MAX_ADDED_DEPTH).then(|| node.clone())
    }
}
