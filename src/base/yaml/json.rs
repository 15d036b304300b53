//! The tree as JSON.

use std::fmt::Write as _;
use std::ops::Range;

use super::{Entry, Kind, Node, Scalar, Value};
use crate::base::source::Span;

impl Node {
    /// For libraries that take JSON. Origins are lost; find them again with [`Node::pointer`].
    pub fn to_json(&self) -> serde_json::Value {
        match &self.value {
            Value::List(items) => items.iter().map(Node::to_json).collect(),
            Value::Map(map) => map.0.iter().map(|entry| (entry.key.to_string(), entry.value.to_json())).collect(),
            Value::Scalar(scalar) if scalar.is_text() => scalar.canonical().into(),
            Value::Scalar(scalar) => {
                serde_json::from_str(&scalar.canonical()).unwrap_or_else(|_| scalar.text.as_str().into())
            }
        }
    }

    /// A tree without origins.
    pub fn from_json(value: &serde_json::Value) -> Node {
        match value {
            serde_json::Value::String(text) => Node::string(text, Span::NONE),
            serde_json::Value::Array(items) => Node::list(items.iter().map(Node::from_json), Span::NONE),
            serde_json::Value::Object(fields) => {
                Node::fields(fields.iter().map(|(key, value)| (key, Node::from_json(value))), Span::NONE)
            }
            other => Node::scalar(Scalar::plain(other.to_string()), Span::NONE),
        }
    }

    /// The node that an RFC 6901 pointer names.
    pub fn pointer(&self, pointer: &str) -> Option<&Node> {
        pointer.split('/').skip(1).try_fold(self, |node, step| match &node.value {
            Value::List(items) => items.get(step.parse::<usize>().ok()?),
            _ => node.get(&step.replace("~1", "/").replace("~0", "~")),
        })
    }

    /// Compact JSON with sorted keys, byte for byte as Go's `json.Marshal` writes it.
    pub fn to_go_json(&self) -> String {
        let mut out = String::new();
        self.write_json(&mut out);
        out
    }

    fn write_json(&self, out: &mut String) {
        match &self.value {
            Value::Scalar(scalar) if matches!(scalar.kind, Kind::Str | Kind::Timestamp) => {
                write_string(&scalar.canonical(), out)
            }
            Value::Scalar(scalar) => out.push_str(&scalar.canonical()),
            Value::List(items) => {
                out.push('[');
                for (index, item) in items.iter().enumerate() {
                    out.push_str(if index > 0 { "," } else { "" });
                    item.write_json(out);
                }
                out.push(']');
            }
            Value::Map(map) => {
                let mut entries: Vec<&Entry> = map.0.iter().collect();
                entries.sort_by(|a, b| a.key.cmp(&b.key));
                out.push('{');
                for (index, entry) in entries.iter().enumerate() {
                    out.push_str(if index > 0 { "," } else { "" });
                    write_string(&entry.key, out);
                    out.push(':');
                    entry.value.write_json(out);
                }
                out.push('}');
            }
        }
    }
}

fn write_string(text: &str, out: &mut String) {
    out.push('"');
    for c in text.chars() {
        match c {
            '"' => out.push_str("\\\""),
            '\\' => out.push_str("\\\\"),
            '\n' => out.push_str("\\n"),
            '\r' => out.push_str("\\r"),
            '\t' => out.push_str("\\t"),
            '\u{8}' => out.push_str("\\b"),
            '\u{c}' => out.push_str("\\f"),
            '\0'..' ' | '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => {
                let _ = write!(out, "\\u{:04x}", c as u32);
            }
            _ => out.push(c),
        }
    }
    out.push('"');
}

/// Compact JSON laid out as Go's `json.MarshalIndent` does with two spaces.
pub fn indent_json(compact: &str) -> String {
    let mut out = String::new();
    let mut depth = 0;
    let mut in_string = false;
    let mut escaped = false;
    let mut chars = compact.chars().peekable();
    while let Some(c) = chars.next() {
        if !in_string && matches!(c, '}' | ']') && !is_empty_collection(out.chars().last(), Some(c)) {
            depth -= 1;
            out.extend(["\n", &"  ".repeat(depth)]);
        }
        out.push(c);
        match c {
            '"' if !escaped => in_string = !in_string,
            _ if in_string => {}
            ':' => out.push(' '),
            '{' | '[' | ',' if !is_empty_collection(Some(c), chars.peek().copied()) => {
                depth += usize::from(c != ',');
                out.extend(["\n", &"  ".repeat(depth)]);
            }
            _ => {}
        }
        escaped = in_string && c == '\\' && !escaped;
    }
    out
}

/// The ranges of the JSON values that `text` starts with, and the offset of what follows them if that is no JSON.
pub(super) fn values(text: &str) -> (Vec<Range<usize>>, Option<usize>) {
    let mut ranges = Vec::new();
    let mut stream = serde_json::Deserializer::from_str(text).into_iter::<serde::de::IgnoredAny>();
    loop {
        let start = text.len() - text[stream.byte_offset()..].trim_ascii_start().len();
        match stream.next() {
            Some(Ok(_)) => ranges.push(start..stream.byte_offset()),
            Some(Err(_)) => return (ranges, Some(start)),
            None => return (ranges, None),
        }
    }
}

fn is_empty_collection(open: Option<char>, close: Option<char>) -> bool {
    matches!((open, close), (Some('{'), Some('}')) | (Some('['), Some(']')))
}
