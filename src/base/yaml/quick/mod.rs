//! Reads everyday YAML straight into trees, several times faster than by way of tokens.
//!
//! It judges nothing. At a tag, a fault or anything else unusual it gives up, and the full
//! parser reads on from the start of that document. What it does read, it reads as that one does, spans included.

mod anchors;
mod scalars;
#[cfg(test)]
mod tests;

use smol_str::SmolStr;

use super::ambiguity::Ambiguities;
use super::parser::{MAX_DOCUMENT_NODES, MAX_SCALAR_BYTES};
use super::{Document, Entry, Node, Scalar};
use crate::base::source::{File, Span};

/// Deeper documents are left to the reader that enforces the limit.
const MAX_DEPTH: usize = 100;
/// The scanner looks only 1024 characters ahead for the colon of a key.
const MAX_KEY: usize = 1000;

/// Adds the documents that it can read, and gives the offset of the first that it cannot.
pub fn read(file: &File, documents: &mut Vec<Document>) -> Option<usize> {
    if has_unusual_characters(&file.text) {
        return Some(0);
    }
    let mut reader = Reader {
        file,
        text: &file.text,
        at: 0,
        line: 0,
        nodes: 0,
        anchors: Default::default(),
        ambiguities: Ambiguities::default(),
        stacks: Default::default(),
    };
    while reader.at < reader.text.len() {
        let start = reader.at;
        match reader.document() {
            // It may hold a string that is past the limit.
            Some(_) if reader.at - start > MAX_SCALAR_BYTES => return Some(start),
            Some(root) => documents
                .extend(root.map(|root| Document { root, ambiguities: std::mem::take(&mut reader.ambiguities) })),
            // Only the other reader can say which limit is passed, and it has to count from the start.
            None if reader.nodes >= MAX_DOCUMENT_NODES => {
                documents.clear();
                return Some(0);
            }
            None => return Some(start),
        }
    }
    None
}

/// Panics if a short cut changes how the file is read.
#[cfg(any(test, fuzzing))]
pub fn assert_readers_agree(file: &File) {
    use super::Tool;

    // Such a file is refused before either reader sees it.
    if file.is_lfs_pointer() || file.is_under_git_crypt() {
        return;
    }
    let ours = super::parse(file);
    let theirs = super::parse::read_rest(file, 0, Default::default());
    // The scanner looks ahead, and so may lose the document before a broken one too.
    if file.invalid_at.is_none() && (ours.problems.is_empty() || theirs.problems.is_empty()) {
        assert_eq!(format!("{ours:?}"), format!("{theirs:?}"), "{}", file.text);
    }
    for tool in [Tool::Kustomize, Tool::Kubectl, Tool::HelmValues, Tool::Unmarshal] {
        if tool.reparse(file, &ours).is_none() && !ours.is_damaged() {
            let own = tool.read(file);
            assert_eq!(format!("{:?}", ours.documents), format!("{:?}", own.documents), "{tool:?}: {}", file.text);
            assert!(own.problems.is_empty() && own.ignored.is_empty(), "{tool:?}: {}", file.text);
        }
    }
}

/// Those that the scanner refuses, or takes for line breaks.
fn has_unusual_characters(text: &str) -> bool {
    // Without an early exit, the first test is done on many bytes at once.
    text.as_bytes().chunks(256).enumerate().any(|(index, chunk)| {
        chunk.iter().fold(false, |found, byte| found | is_suspect(*byte))
            && text[text.floor_char_boundary(index * 256)..text.ceil_char_boundary(index * 256 + 256)]
                .contains(is_unusual)
    })
}

struct Reader<'a> {
    file: &'a File,
    text: &'a str,
    at: usize,
    /// Where the current line starts.
    line: usize,
    nodes: usize,
    anchors: anchors::Anchors<'a>,
    ambiguities: Ambiguities,
    /// The members of all open collections, so that each is allocated once, at its final size.
    stacks: (Vec<Entry>, Vec<Node>),
}

/// Each method that reads a node in a block leaves off at the next token, which is the first of its line.
impl Reader<'_> {
    /// Zero at the end.
    fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(0)
    }

    fn is_blank(&self, at: usize) -> bool {
        matches!(self.byte(at), b' ' | b'\n' | b'\t' | 0)
    }

    fn is_at(&self, indicator: u8) -> bool {
        self.byte(self.at) == indicator && self.is_blank(self.at + 1)
    }

    fn skip_spaces(&mut self) {
        // Deep schemas are half indentation.
        while self.text.as_bytes().get(self.at..self.at + 8) == Some(b"        ") {
            self.at += 8;
        }
        while self.byte(self.at) == b' ' {
            self.at += 1;
        }
    }

    fn line_end(&self) -> usize {
        memchr::memchr(b'\n', &self.text.as_bytes()[self.at..]).map_or(self.text.len(), |length| self.at + length)
    }

    fn next_line(&mut self) {
        self.at += 1;
        self.line = self.at;
    }

    /// Moves to the next token.
    fn skip(&mut self) {
        loop {
            self.skip_spaces();
            match self.byte(self.at) {
                b'\n' => self.next_line(),
                b'#' => self.at = self.line_end(),
                _ => return,
            }
        }
    }

    /// Like [`Reader::skip`], when nothing else may stand on this line.
    fn finish_line(&mut self) -> Option<()> {
        self.skip_spaces();
        matches!(self.byte(self.at), b'\n' | b'#' | 0).then(|| self.skip())
    }

    fn is_at_marker(&self) -> bool {
        self.at == self.line
            && matches!(self.text.as_bytes().get(self.at..self.at + 3), Some(b"---" | b"..."))
            && (self.is_blank(self.at + 3) || self.text[self.at..].starts_with("---#"))
    }

    /// The column of the token, counted from 1, or 0 at the end of a document.
    fn column(&self) -> usize {
        if self.at == self.text.len() || self.is_at_marker() { 0 } else { self.at - self.line + 1 }
    }

    /// The inner None is an empty document.
    fn document(&mut self) -> Option<Option<Node>> {
        self.anchors.by_name.clear();
        self.skip();
        if self.is_at_marker() {
            (self.byte(self.at) == b'-' && self.is_blank(self.at + 3)).then(|| self.at += 3)?;
            self.finish_line()?;
        }
        let root =
            if self.column() == 0 { None } else { Some(self.block(0, 0).filter(|root| root.as_scalar().is_none())?) };
        (self.column() == 0 && self.byte(self.at) != b'.').then_some(root)
    }

    /// A node at a place where a block collection may start. `outer` is the column of the one that holds it.
    fn block(&mut self, outer: usize, depth: usize) -> Option<Node> {
        let start = self.at;
        let line = self.line;
        let column = self.column();
        if depth > MAX_DEPTH {
            return None;
        } else if self.is_at(b'-') {
            return self.list(column, depth);
        }
        match self.key(false) {
            Some(key) => self.map(key, column, depth),
            None => {
                self.at = start;
                self.line = line;
                self.inline(outer, depth)
            }
        }
    }

    /// What follows the colon or the dash of the collection in `column`.
    fn member(&mut self, column: usize, depth: usize, is_in_map: bool) -> Option<Node> {
        let start = MemberStart { mark: self.at, line: self.line, column, depth, is_in_map };
        self.skip();
        match self.byte(self.at) {
            b'&' if self.line == start.line => self.anchored(|reader| reader.member_value(start, true)),
            _ => self.member_value(start, false),
        }
    }

    fn member_value(&mut self, start: MemberStart, is_anchored: bool) -> Option<Node> {
        let MemberStart { mark, line, column, depth, is_in_map } = start;
        match self.column() {
            1.. if self.line == line && (is_in_map || is_anchored) => self.inline(column, depth),
            next if next > column => self.block(column, depth),
            next if next == column && is_in_map && self.is_at(b'-') => self.list(column, depth),
            _ => (!is_anchored).then(|| self.null(mark)),
        }
    }

    fn list(&mut self, column: usize, depth: usize) -> Option<Node> {
        let start = self.at;
        let first = self.stacks.1.len();
        while self.column() == column && self.is_at(b'-') {
            self.at += 1;
            let item = self.member(column, depth + 1, false)?;
            self.push(item)?;
        }
        let span = self.file.span(start..self.anchors.last_end.max(self.stacks.1.last()?.span.end as usize));
        (self.column() <= column).then(|| Node::list(self.stacks.1.drain(first..), span))
    }

    fn map(&mut self, mut key: (Scalar, Span), column: usize, depth: usize) -> Option<Node> {
        let start = key.1.start as usize;
        let first = self.stacks.0.len();
        loop {
            let value = self.member(column, depth + 1, true)?;
            let end = self.anchors.last_end.max(value.span.end as usize);
            self.add(key, value)?;
            match self.column() {
                next if next < column => return Some(self.close_map(first, start..end)),
                next if next == column => key = self.key(false)?,
                _ => return None,
            }
        }
    }

    fn add(&mut self, (mut key, key_span): (Scalar, Span), value: Node) -> Option<()> {
        self.ambiguities.note_scalar(&mut key, key_span, false);
        self.ambiguities.note_key(&key, key_span);
        self.stacks.0.push(Entry { key: key.text, key_span, value });
        self.count(2)
    }

    fn push(&mut self, item: Node) -> Option<()> {
        self.stacks.1.push(item);
        self.count(1)
    }

    fn count(&mut self, nodes: usize) -> Option<()> {
        self.nodes += nodes;
        (self.nodes < MAX_DOCUMENT_NODES).then_some(())
    }

    fn close_map(&mut self, first: usize, range: std::ops::Range<usize>) -> Node {
        self.ambiguities.note_duplicates(&self.stacks.0[first..]);
        Node::map(self.stacks.0.drain(first..), self.file.span(range))
    }

    /// A scalar on one line, and the colon after it.
    fn key(&mut self, in_flow: bool) -> Option<(Scalar, Span)> {
        let start = self.at;
        let line = self.line;
        let is_quoted = matches!(self.byte(self.at), b'"' | b'\'');
        let key = if is_quoted { self.quoted()? } else { self.plain_line(in_flow)? };
        self.skip_spaces();
        let has_colon = self.is_at(b':') || (in_flow && is_quoted && self.byte(self.at) == b':');
        self.at += 1;
        (has_colon && self.line == line && self.at - start < MAX_KEY).then_some(key)
    }

    fn null(&self, at: usize) -> Node {
        Node::scalar(Scalar::plain(SmolStr::default()), self.file.span(at..at))
    }

    fn value(&mut self, (mut scalar, span): (Scalar, Span), in_flow: bool) -> Node {
        self.ambiguities.note_scalar(&mut scalar, span, in_flow);
        Node::scalar(scalar, span)
    }

    /// A node that is no block collection.
    fn inline(&mut self, outer: usize, depth: usize) -> Option<Node> {
        let scalar = match self.byte(self.at) {
            // Some tools end an unfinished last line with a break, which a block scalar would keep.
            b'|' | b'>' => {
                self.block_scalar(outer).filter(|_| self.at < self.text.len() || self.text.ends_with('\n'))?
            }
            b'"' | b'\'' => self.quoted().and_then(|scalar| self.finish_line().map(|()| scalar))?,
            b'[' | b'{' => return self.flow(depth).and_then(|node| self.finish_line().map(|()| node)),
            b'*' => return self.alias(depth).and_then(|node| self.finish_line().map(|()| node)),
            _ => self.plain(outer)?,
        };
        self.skip();
        Some(self.value(scalar, false))
    }

    /// A node between brackets.
    fn flow(&mut self, depth: usize) -> Option<Node> {
        let start = self.at;
        let firsts = (self.stacks.0.len(), self.stacks.1.len());
        let closer = match self.byte(start) {
            _ if depth > MAX_DEPTH => return None,
            b'[' => b']',
            b'{' => b'}',
            b'&' => return self.anchored(|reader| reader.flow(depth)),
            b'*' => return self.alias(depth),
            b'"' | b'\'' => return self.quoted().map(|scalar| self.value(scalar, true)),
            _ => return self.plain_line(true).map(|scalar| self.value(scalar, true)),
        };
        self.at += 1;
        self.skip();
        while self.byte(self.at) != closer {
            let key = if closer == b'}' { Some(self.key(true)?) } else { None };
            self.skip();
            let value = self.flow(depth + 1)?;
            match key {
                Some(key) => self.add(key, value)?,
                None => self.push(value)?,
            }
            self.skip();
            if self.byte(self.at) != closer {
                (self.byte(self.at) == b',').then(|| self.at += 1)?;
                self.skip();
            }
        }
        self.at += 1;
        Some(match closer {
            b'}' => self.close_map(firsts.0, start..self.at),
            _ => Node::list(self.stacks.1.drain(firsts.1..), self.file.span(start..self.at)),
        })
    }
}

/// Whether a byte may be a part of an unusual character.
fn is_suspect(byte: u8) -> bool {
    (byte < b' ' && byte != b'\n' && byte != b'\t') | (byte > b'~')
}

fn is_unusual(c: char) -> bool {
    matches!(c, '\0'..='\u{8}' | '\u{B}'..='\u{1F}' | '\u{7F}'..='\u{9F}' | '\u{2028}' | '\u{2029}' | '\u{FEFF}' | '\u{FFFE}' | '\u{FFFF}')
}

/// Where the value of an entry or an item may start: just after its `:` or `-`.
#[derive(Clone, Copy)]
struct MemberStart {
    mark: usize,
    line: usize,
    column: usize,
    depth: usize,
    is_in_map: bool,
}
