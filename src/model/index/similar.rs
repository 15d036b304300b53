//! Finds the objects whose names are one typo away from a name.

use std::sync::Arc;

use smol_str::SmolStr;

use super::{Definition, Index, Slot};
use crate::base::memo::Memo;
use crate::base::typo::Candidates;

/// The names of each kind in each namespace that has been searched.
#[derive(Default)]
struct Names(Memo<(SmolStr, SmolStr), Arc<Candidates<Slot>>>);

impl Index {
    /// Those of [`Index::neighbours`] that have a name near this one, or had one before kustomize changed it.
    pub fn similar(&self, kind: &str, namespace: &str, name: &str) -> Vec<Definition<'_>> {
        let place = (kind.into(), namespace.into());
        let Some(slots) = self.by_kind_and_namespace.get(&place) else { return Vec::new() };
        let names = self.derived(Names::default).0.get_or_wait(&place, || Arc::new(self.names_of(slots)));
        names.near(name).into_iter().map(|(_, &slot)| self.definition(slot)).collect()
    }

    fn names_of(&self, slots: &[Slot]) -> Candidates<Slot> {
        let mut names = Vec::new();
        for &slot in slots {
            let definition = self.definition(slot);
            let mut own = vec![definition.name(), definition.written_name()];
            own.extend(definition.manifest().and_then(|object| object.former_names.first()).map(SmolStr::as_str));
            own.dedup();
            names.extend(own.into_iter().map(|name| (name, slot)));
        }
        names.into_iter().collect()
    }
}
