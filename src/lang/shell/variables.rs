//! A shell's variables, with a journal by which a subshell or a branch is undone.
//!
//! Leaving either costs what it has changed, and not what the shell holds.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::Word;
use super::touches::{Touches, Watch};

/// The items of an array, or the one word of any other variable.
pub type Value = Rc<[Word]>;

/// A variable's place in [`Variables`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot(usize);

/// A moment that the variables can go back to.
#[derive(Clone, Copy)]
pub struct Mark {
    journal_length: usize,
    time: usize,
}

/// A variable with a value. None stands for one that nothing is known about.
pub type Binding = (Slot, Option<Value>);

/// A variable as it was, for [`Variables::restore`].
pub struct Saved(Slot, Content);

#[derive(Clone, Default)]
struct Content {
    value: Option<Value>,
    /// A value that is restored keeps its time, so it counts as one that was never replaced.
    set_at: usize,
}

#[derive(Default)]
pub struct Variables {
    /// A name gets a slot when it is first asked for, so that reading a variable that is not set counts as a read.
    slots: RefCell<FxHashMap<SmolStr, Slot>>,
    /// By slot, up to the last one that has been set.
    contents: Vec<Content>,
    /// What each change has replaced, oldest first.
    journal: Vec<Saved>,
    /// How many times a variable has been set.
    time: usize,
    /// Each with the time at which the value that was read had been set.
    reads: Touches<(Slot, usize)>,
}

impl Variables {
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.at(self.slot(name))
    }

    pub fn at(&self, slot: Slot) -> Option<&Value> {
        let content = self.contents.get(slot.0);
        self.reads.note(|| (slot, content.map_or(0, |it| it.set_at)));
        content?.value.as_ref()
    }

    pub fn set(&mut self, name: &str, value: Value) {
        let slot = self.slot(name);
        self.bind((slot, Some(value)));
    }

    pub fn bind(&mut self, (slot, value): Binding) {
        self.time += 1;
        self.restore(Saved(slot, Content { value, set_at: self.time }));
    }

    pub fn save(&self, name: &str) -> Saved {
        let slot = self.slot(name);
        Saved(slot, self.contents.get(slot.0).cloned().unwrap_or_default())
    }

    pub fn restore(&mut self, Saved(slot, content): Saved) {
        if self.contents.len() <= slot.0 {
            self.contents.resize(slot.0 + 1, Content::default());
        }
        let former = std::mem::replace(&mut self.contents[slot.0], content);
        self.journal.push(Saved(slot, former));
    }

    pub fn mark(&self) -> Mark {
        Mark { journal_length: self.journal.len(), time: self.time }
    }

    pub fn undo(&mut self, mark: Mark) {
        for Saved(slot, former) in self.journal.drain(mark.journal_length..).rev() {
            self.contents[slot.0] = former;
        }
    }

    /// The variables that have been set since `mark` and not restored, as they are now.
    pub fn changes(&self, mark: Mark) -> Vec<Binding> {
        let slots = self.journal[mark.journal_length..].iter().map(|Saved(slot, _)| *slot);
        let changed = slots.filter(|slot| self.contents[slot.0].set_at > mark.time);
        let mut changes: Vec<Binding> = changed.map(|slot| (slot, self.contents[slot.0].value.clone())).collect();
        changes.sort_unstable_by_key(|(slot, _)| *slot);
        changes.dedup_by_key(|(slot, _)| *slot);
        changes
    }

    pub(super) fn watch_reads(&mut self) -> Watch {
        self.reads.watch()
    }

    /// The variables that have been read with the values that they had at `mark`, which is where `watch` began.
    pub(super) fn finish_reads(&mut self, watch: Watch, mark: Mark) -> Vec<Binding> {
        let reads = self.reads.finish(watch, |(slot, set_at)| (*set_at <= mark.time).then_some(slot));
        // The oldest entry of a variable in the journal is what it was at the mark.
        let replaced = self.journal[mark.journal_length..].iter().rev().map(|Saved(slot, former)| (*slot, former));
        let replaced: FxHashMap<Slot, &Content> = replaced.collect();
        let at_mark = |slot: Slot| replaced.get(&slot).copied().or(self.contents.get(slot.0))?.value.clone();
        reads.into_iter().map(|(slot, _)| (slot, at_mark(slot))).collect()
    }

    fn slot(&self, name: &str) -> Slot {
        let mut slots = self.slots.borrow_mut();
        if let Some(slot) = slots.get(name) {
            return *slot;
        }
        let slot = Slot(slots.len());
        slots.insert(name.into(), slot);
        slot
    }
}
