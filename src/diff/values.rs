//! Turns a changed field into text and JSON in which no Secret's value shows.

use std::fmt::Write as _;

use serde_json::Value as Json;

use super::fields::{Field, Step};
use super::{FieldDiff, Side, Sides};
use crate::mask::{self, HIDDEN};
use crate::source::Span;
use crate::yaml::{Node, Value};

pub fn shown(sides: &Sides, field: &Field) -> FieldDiff {
    let both = [(&sides.old, &field.before), (&sides.new, &field.after)];
    // What is a Secret's value now was one before, and the other way round.
    let is_private = field.is_private
        || both
            .iter()
            .any(|(side, node)| node.as_ref().is_some_and(|it| it.as_scalar().is_some() && is_secret(side, it)));
    let [before, after] = both.map(|(side, node)| node.as_ref().map(|node| masked(sides, side, node, is_private)));
    FieldDiff { path: path(sides, field), before, after, is_order: field.is_order }
}

fn is_secret(side: &Side, scalar: &Node) -> bool {
    // A patch, a template or a chart's values may hold a whole Secret as text.
    let text = scalar.text();
    let holds_one = || {
        let squeezed = text.replace([' ', '"', '\''], "");
        let mut parts = squeezed.split([',', '{', '}', '#', '\n', '\r']);
        parts.any(|part| part.trim_start_matches('-') == "kind:Secret")
            && ["data:", "stringData:"].iter().any(|field| squeezed.contains(field))
    };
    side.secrets.is_secret(scalar) || (text.contains("Secret") && holds_one())
}

fn masked(sides: &Sides, side: &Side, node: &Node, is_private: bool) -> Json {
    match &node.value {
        Value::List(items) => items.iter().map(|item| masked(sides, side, item, is_private)).collect(),
        Value::Map(map) => {
            let entries = map.0.iter().map(|entry| {
                let value = masked(sides, side, &entry.value, is_private || mask::is_private(node, &entry.key));
                (key(sides, side, &entry.key, entry.key_span), value)
            });
            entries.collect()
        }
        Value::Scalar(_) if is_private || is_secret(side, node) => HIDDEN.into(),
        Value::Scalar(_) => match sides.values.hide(node.text()) {
            hidden if hidden != node.text() => hidden.into(),
            _ => node.to_json(),
        },
    }
}

fn key(sides: &Sides, side: &Side, key: &str, span: Span) -> String {
    if side.secrets.is_filled_in(span) { HIDDEN.to_owned() } else { sides.values.hide(key) }
}

/// As a contract's `field` spells it: `spec.ports[name=http].port`, `metadata.labels.[a.io/b]`.
fn path(sides: &Sides, field: &Field) -> String {
    let mut path = String::new();
    for (depth, step) in field.path.iter().enumerate() {
        // Only the last step can be one that the new side does not have.
        let side = if field.after.is_none() && depth + 1 == field.path.len() { &sides.old } else { &sides.new };
        let _ = match step {
            Step::Key(entry) => {
                let (key, dot) = (key(sides, side, &entry.key, entry.key_span), if depth == 0 { "" } else { "." });
                let is_plain = !key.is_empty() && !key.contains(['.', '[', ']', ' ']);
                if is_plain { write!(path, "{dot}{key}") } else { write!(path, "{dot}[{key}]") }
            }
            Step::Named(_, name) if !is_secret(side, &name.value) => {
                write!(path, "[{}={}]", name.key, sides.values.hide(name.value.text()))
            }
            Step::Named(index, _) | Step::Index(index) => write!(path, "[{index}]"),
        };
    }
    path
}
