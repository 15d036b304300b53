//! Lists that are sets or maps, in which no item may stand twice.

use rustc_hash::FxHashMap;

use super::walk::Walk;
use super::{SchemaErrorKind, holds_unknown};
use crate::base::yaml::{Entry, Node};
use crate::kube::schema::Schema;

impl Walk<'_> {
    pub(super) fn check_repeats(&mut self, list: &Node, schema: &Schema) {
        let Some(keys) = schema.list_keys.as_ref().filter(|_| list.items().len() > 1) else { return };
        let place = |item: &Node| {
            let written = keys.iter().filter_map(|key| item.entry(key)).chain(item.entries()).map(Entry::span);
            written.chain([item.span]).find(|span| !span.is_none()).unwrap_or_default()
        };
        let mut seen: FxHashMap<Vec<String>, &Node> = FxHashMap::default();
        for item in list.items() {
            let parts: Vec<&Node> =
                if keys.is_empty() { vec![item] } else { keys.iter().map(|key| &item[key.as_str()]).collect() };
            // An item without its key is a fault of its own.
            if parts.iter().any(|part| part.is_null()) {
                continue;
            }
            let first = *seen.entry(parts.iter().map(|part| part.to_go_json()).collect()).or_insert(item);
            if std::ptr::eq(first, item) || parts.iter().any(|part| holds_unknown(part)) {
                continue;
            }
            self.report(SchemaErrorKind::InvalidValue, |walk| {
                let values: Option<Vec<&str>> = parts.iter().map(|part| walk.public(part)).collect();
                let values = values.map_or(String::new(), |values| format!(", `{}`", values.join("` and `")));
                let complaint = match keys.is_empty() {
                    true => format!("has the same item twice{values}"),
                    false => format!("has two items with the same {}{values}", keys.join(" and ")),
                };
                walk.error(place(item), &complaint).label(place(first), "first here").help("keep one of them")
            });
        }
    }
}
