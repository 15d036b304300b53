//! Counts, for each unchecked entry, the lookups that it has left without an answer.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::diagnostic::Unchecked;
use crate::base::source::Span;

/// The place of an entry, and the names of what it hides.
type Hidden = (Span, BTreeSet<String>);

/// What is hidden, by the `what` and `reason` of the entry that hides it.
#[derive(Default)]
pub struct HiddenLookups(BTreeMap<(String, String), Vec<Hidden>>);

impl HiddenLookups {
    pub(super) fn add(&mut self, entry: &Unchecked, name: String) {
        let places = self.0.entry((entry.what.clone(), entry.reason.clone())).or_default();
        match places.iter_mut().find(|(span, _)| *span == entry.span) {
            Some((_, names)) => drop(names.insert(name)),
            None => places.push((entry.span, BTreeSet::from([name]))),
        }
    }

    /// What these entries hide, sorted and each once.
    pub fn of(&self, entries: &[&Unchecked]) -> Vec<&str> {
        let mut all = BTreeSet::new();
        for entry in entries {
            let places = self.0.get(&(entry.what.clone(), entry.reason.clone())).into_iter().flatten();
            all.extend(places.filter(|(span, _)| *span == entry.span).flat_map(|(_, names)| names).map(String::as_str));
        }
        all.into_iter().collect()
    }
}
