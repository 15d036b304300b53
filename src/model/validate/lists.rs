//! Lists that are sets or maps, in which no item may stand twice.
//!
//! Follows Kubernetes 1.34's apiextensions-apiserver/pkg/apiserver/schema/listtype/validation.go.

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::error::InvalidValue;
use super::validator::Validator;
use super::{SchemaError, holds_unknown};
use crate::base::source::Span;
use crate::base::yaml::{Entry, Node};
use crate::kube::schema::Schema;

impl Validator<'_> {
    pub(super) fn check_duplicate_items(&mut self, list: &Node, schema: &Schema) {
        let Some(keys) = schema.list_keys.as_ref().filter(|_| list.items().len() > 1) else { return };
        let mut seen: FxHashMap<Vec<String>, &Node> = FxHashMap::default();
        for item in list.items() {
            let identity = identity_of(item, keys);
            // An item without its key is reported as a missing field.
            if identity.iter().any(|value| value.is_null()) {
                continue;
            }
            let first = *seen.entry(identity.iter().map(|value| value.to_go_json()).collect()).or_insert(item);
            if std::ptr::eq(first, item) || identity.iter().any(|value| holds_unknown(value)) {
                continue;
            }
            self.report(|validator| {
                let values = identity.iter().map(|value| validator.showable_text(value).map(str::to_owned)).collect();
                let error = InvalidValue::DuplicateItem { keys: keys.clone(), values, first: item_span(first, keys) };
                validator.violation_at(item_span(item, keys), SchemaError::InvalidValue(error))
            });
        }
    }
}

/// The values that tell an item from the others: those of its keys, or in a set, the item itself.
fn identity_of<'a>(item: &'a Node, keys: &[SmolStr]) -> Vec<&'a Node> {
    if keys.is_empty() { vec![item] } else { keys.iter().map(|key| &item[key.as_str()]).collect() }
}

/// One line that stands for an item. A key that a default has set has none.
fn item_span(item: &Node, keys: &[SmolStr]) -> Span {
    let entries = keys.iter().filter_map(|key| item.entry(key)).chain(item.entries());
    entries.map(Entry::span).find(|span| !span.is_none()).unwrap_or(item.span)
}
