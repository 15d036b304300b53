//! Counts, for each unchecked entry, the lookups that it has left without an answer.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::base::diagnostic::Unchecked;
use crate::base::source::Span;

/// The `what`, the `reason` and the place of an entry.
type Key = (String, String, Span);

/// The names of what each entry hides.
#[derive(Default)]
pub struct HiddenLookups(FxHashMap<Key, BTreeSet<String>>);

impl HiddenLookups {
    pub(super) fn add(&mut self, entry: &Unchecked, name: String) {
        self.0.entry(key(entry)).or_default().insert(name);
    }

    /// What these entries hide, sorted and each once.
    pub fn of(&self, entries: &[&Unchecked]) -> Vec<&str> {
        let names = entries.iter().filter_map(|entry| self.0.get(&key(entry))).flatten();
        let sorted: BTreeSet<&str> = names.map(String::as_str).collect();
        sorted.into_iter().collect()
    }
}

fn key(entry: &Unchecked) -> Key {
    (entry.what.clone(), entry.reason.clone(), entry.span)
}
