//! Finds where a field is. That takes a search, so that a valid object pays nothing for paths.

use super::{Field, State};
use crate::base::source::Span;
use crate::base::yaml::{Entry, Node};

pub(super) struct Location {
    /// Such as `spec.ports[0].name`.
    pub path: String,
    /// For an absent field, that of the deepest field on the way to it.
    pub span: Span,
    pub key_span: Span,
}

impl Field<'_> {
    pub(super) fn location(self) -> Location {
        let object = self.review.object;
        let mut path = String::new();
        let (span, key_span) = search(object, self.node, &mut path).unwrap_or((object.span_of("kind"), Span::NONE));
        if let State::Absent(key) = self.state {
            path.push_str(&key_step(key));
        }
        Location { path: path.trim_start_matches('.').to_owned(), span, key_span: key_span.or(span) }
    }
}

/// Returns the spans of `wanted` and of its key, and appends its path.
fn search(node: &Node, wanted: &Node, path: &mut String) -> Option<(Span, Span)> {
    let length = path.len();
    for (index, child) in node.children().enumerate() {
        let entry = node.entries().get(index);
        path.push_str(&entry.map_or_else(|| format!("[{index}]"), |entry| key_step(&entry.key)));
        if std::ptr::eq(child, wanted) {
            return Some(spans(entry, child));
        }
        if let Some(found) = search(child, wanted, path) {
            return Some(found);
        }
        path.truncate(length);
    }
    None
}

/// An item of a list has no `entry`, and its first line stands for it.
fn spans(entry: Option<&Entry>, value: &Node) -> (Span, Span) {
    if let Some(entry) = entry {
        return (entry.span(), entry.key_span.or(value.span));
    }
    let first_line = value.entries().first().map_or(value.span, |first| first.span().or(value.span));
    (first_line, first_line)
}

fn key_step(key: &str) -> String {
    if key.contains(['.', '/']) { format!("[{key}]") } else { format!(".{key}") }
}
