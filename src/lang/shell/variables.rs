//! A shell's variables, with a journal by which a subshell or a branch is undone.
//!
//! Leaving either costs what it has changed, and not what the shell holds.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::Word;

/// The items of an array, or the one word of any other variable.
pub type Value = Rc<[Word]>;

/// A variable's place in [`Variables`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slot(usize);

/// A moment that the variables can go back to.
#[derive(Clone, Copy)]
pub struct Mark(usize);

/// A variable with a value. None stands for one that nothing is known about.
pub type Binding = (Slot, Option<Value>);

#[derive(Default)]
pub struct Variables {
    slots: FxHashMap<SmolStr, Slot>,
    values: Vec<Option<Value>>,
    /// What each change has replaced, oldest first.
    journal: Vec<Binding>,
}

impl Variables {
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.at(*self.slots.get(name)?)
    }

    pub fn at(&self, slot: Slot) -> Option<&Value> {
        self.values[slot.0].as_ref()
    }

    /// The variable as it is now, for [`Variables::bind`] to restore.
    pub fn binding(&mut self, name: &str) -> Binding {
        let slot = self.slot(name);
        (slot, self.at(slot).cloned())
    }

    pub fn set(&mut self, name: &str, value: Value) {
        let slot = self.slot(name);
        self.bind((slot, Some(value)));
    }

    pub fn bind(&mut self, (slot, value): Binding) {
        let former = std::mem::replace(&mut self.values[slot.0], value);
        self.journal.push((slot, former));
    }

    pub fn mark(&self) -> Mark {
        Mark(self.journal.len())
    }

    pub fn undo(&mut self, mark: Mark) {
        for (slot, former) in self.journal.drain(mark.0..).rev() {
            self.values[slot.0] = former;
        }
    }

    /// Like [`Variables::undo`], and gives the last value of each variable that differed.
    pub fn take_changes(&mut self, mark: Mark) -> Vec<Binding> {
        let mut changes = Vec::with_capacity(self.journal.len() - mark.0);
        for (slot, former) in self.journal.drain(mark.0..).rev() {
            changes.push((slot, std::mem::replace(&mut self.values[slot.0], former)));
        }
        // The sort is stable, so the newest of each variable's values comes first.
        changes.sort_by_key(|(slot, _)| *slot);
        changes.dedup_by_key(|(slot, _)| *slot);
        changes.retain(|(slot, value)| value.as_ref().map(Rc::as_ptr) != self.at(*slot).map(Rc::as_ptr));
        changes
    }

    fn slot(&mut self, name: &str) -> Slot {
        if let Some(slot) = self.slots.get(name) {
            return *slot;
        }
        let slot = Slot(self.values.len());
        self.values.push(None);
        self.slots.insert(name.into(), slot);
        slot
    }
}
