//! Turns a changed field into text and JSON in which no Secret's value shows.

use std::fmt::Write as _;

use rustc_hash::FxHashSet;
use serde_json::Value as Json;

use super::fields::{Field, Step};
use super::{FieldDiff, Side, Sides};
use crate::analysis::secrets::{self, HIDDEN};
use crate::base::yaml::{Entry, Node, Value};

/// The changed fields of one object.
pub fn shown(sides: &Sides, fields: &[Field]) -> Vec<FieldDiff> {
    // A value stays secret if the change only moves it, as a typo in a key does.
    let mut moved = FxHashSet::default();
    for field in fields {
        for (side, node) in [(&sides.old, &field.before), (&sides.new, &field.after)] {
            let Some(node) = node else { continue };
            node.walk(&mut |node| {
                moved.extend(node.non_empty().filter(|_| field.is_private || side.is_secret(node)));
            });
        }
    }
    fields.iter().map(|field| field_diff(sides, field, &moved)).collect()
}

/// The RFC 6902 patch from `old` to `new`. None if either holds a secret value, since a patch with
/// masks in it would give a wrong object.
pub fn patch(sides: &Sides, old: &Node, new: &Node) -> Option<json_patch::Patch> {
    Some(json_patch::diff(&public_json(&sides.old, old)?, &public_json(&sides.new, new)?))
}

/// None if anything in the object has to be masked.
fn public_json(side: &Side, object: &Node) -> Option<Json> {
    let mut has_secret = false;
    object.walk(&mut |node| has_secret |= node.non_empty().is_some() && side.is_secret(node));
    let json = object.to_json();
    (!has_secret && masked(side, object, false, &FxHashSet::default()) == json).then_some(json)
}

fn field_diff(sides: &Sides, field: &Field, moved: &FxHashSet<&str>) -> FieldDiff {
    let both = [(&sides.old, &field.before), (&sides.new, &field.after)];
    // What is a Secret's value now was one before, and the other way round.

    let is_private = field.is_private
        || both
            .iter()
            .any(|(side, node)| node.as_ref().is_some_and(|node| node.non_empty().is_some() && side.is_secret(node)));
    let [before, after] = both.map(|(side, node)| node.as_ref().map(|node| masked(side, node, is_private, moved)));
    FieldDiff { path: path(sides, field), before, after, is_order: field.is_order }
}

fn masked(side: &Side, node: &Node, is_private: bool, moved: &FxHashSet<&str>) -> Json {
    match &node.value {
        Value::List(items) => items.iter().map(|item| masked(side, item, is_private, moved)).collect(),
        Value::Map(map) => {
            let entries = map.0.iter().map(|entry| {
                let value = masked(side, &entry.value, is_private || secrets::is_private(node, &entry.key), moved);
                (key(side, entry, is_private), value)
            });
            entries.collect()
        }
        Value::Scalar(_) if is_private || moved.contains(node.text()) => HIDDEN.into(),
        Value::Scalar(_) => node.to_json(),
    }
}

fn key(side: &Side, entry: &Entry, is_private: bool) -> String {
    let secrets = side.redactor.secrets();
    if secrets.is_filled_in(entry.key_span) || secrets.is_value_as_key(&side.project.workspace.files, entry) {
        return HIDDEN.to_owned();
    }
    match secrets::secret_part_of_key(&entry.key).filter(|_| is_private) {
        Some(start) => format!("{}{HIDDEN}", &entry.key[..start]),
        None => entry.key.to_string(),
    }
}

/// As a contract's `field` spells it: `spec.ports[name=http].port`, `metadata.labels.[a.io/b]`.
fn path(sides: &Sides, field: &Field) -> String {
    let mut path = String::new();
    for (depth, step) in field.path.iter().enumerate() {
        // Only the last step can be one that the new side does not have.
        let side = if field.after.is_none() && depth + 1 == field.path.len() { &sides.old } else { &sides.new };
        let _ = match step {
            Step::Key(entry) => {
                let key = key(side, entry, field.is_private);
                let dot = if depth == 0 { "" } else { "." };
                let is_plain = !key.is_empty() && !key.contains(['.', '[', ']', ' ']);
                if is_plain { write!(path, "{dot}{key}") } else { write!(path, "{dot}[{key}]") }
            }
            Step::Named(_, name) if !side.is_secret(&name.value) => {
                write!(path, "[{}={}]", name.key, name.value.text())
            }
            Step::Named(index, _) | Step::Index(index) => write!(path, "[{index}]"),
        };
    }
    path
}
