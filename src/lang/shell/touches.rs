//! A list of what the calls that are being summarized have looked at or changed.

use std::cell::RefCell;
use std::hash::Hash;

use rustc_hash::FxHashSet;

pub(super) struct Touches<T> {
    /// The oldest first. Looking at something takes no `&mut`, and is noted all the same.
    list: RefCell<Vec<T>>,
    /// How many calls, one inside the other, are being summarized.
    watchers: usize,
}

/// Where the touches of one call start.
pub(super) struct Watch(usize);

impl<T> Default for Touches<T> {
    fn default() -> Self {
        Touches { list: RefCell::default(), watchers: 0 }
    }
}

impl<T: Clone> Touches<T> {
    pub fn note(&self, touch: impl FnOnce() -> T) {
        if self.watchers > 0 {
            self.list.borrow_mut().push(touch());
        }
    }

    pub fn watch(&mut self) -> Watch {
        self.watchers += 1;
        Watch(self.list.get_mut().len())
    }

    /// The first touch of each thing since `watch`. They also count for the calls around this one. A touch for which
    /// `thing` gives nothing does not count.
    pub fn finish<K: Hash + Eq>(&mut self, watch: Watch, thing: impl Fn(&T) -> Option<&K>) -> Vec<T> {
        let list = self.list.get_mut();
        let mut seen = FxHashSet::default();
        let touches: Vec<T> =
            list[watch.0..].iter().filter(|touch| thing(touch).is_some_and(|it| seen.insert(it))).cloned().collect();
        list.truncate(watch.0);
        self.watchers -= 1;
        if self.watchers > 0 {
            list.extend_from_slice(&touches);
        }
        touches
    }
}
