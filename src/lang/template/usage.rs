//! Which settings templates looked at.
//!
//! `toYaml` reads nothing by itself. Its text names the settings in it, and they are read when the
//! text is printed or used up, so that `fromYaml` can hand them on unread.

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::{Data, MapKind, Mark, Source, Value};

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Fate {
    Unread,
    /// The setting went where it cannot be followed, and may be read there.
    Lost,
    Read,
}

#[derive(Clone, Debug, Default)]
pub struct Usage {
    /// What became of each source. Sources past the end are not followed.
    fates: Vec<Fate>,
    /// The keys that were looked up in each map, whether or not they were there.
    asked: FxHashMap<Source, FxHashSet<SmolStr>>,
}

impl Usage {
    /// Follows the first `count` sources.
    pub fn new(count: usize) -> Usage {
        Usage { fates: vec![Fate::Unread; count], asked: FxHashMap::default() }
    }

    pub fn was_read(&self, source: Source) -> bool {
        self.fates.get(source.0 as usize) == Some(&Fate::Read)
    }

    pub fn may_be_read(&self, source: Source) -> bool {
        self.fates.get(source.0 as usize).is_some_and(|fate| *fate != Fate::Unread)
    }

    pub fn asked(&self, map: Source) -> impl Iterator<Item = &SmolStr> {
        self.asked.get(&map).into_iter().flatten()
    }

    pub fn was_asked(&self, map: Source, key: &str) -> bool {
        self.asked.get(&map).is_some_and(|keys| keys.contains(key))
    }

    /// Whether any setting is followed. The first source is only their root.
    pub(super) fn is_following(&self) -> bool {
        self.fates.len() > 1
    }

    fn is_yet_to_be_read(&self, source: Source) -> bool {
        self.fates.get(source.0 as usize).is_some_and(|fate| *fate != Fate::Read)
    }

    fn raise(&mut self, source: Source, fate: Fate) {
        if let Some(known) = self.fates.get_mut(source.0 as usize).filter(|known| **known < fate) {
            *known = fate;
        }
    }

    fn raise_marks(&mut self, marks: &[Mark], fate: Fate) {
        if self.is_following() {
            for source in marks.iter().flat_map(|mark| [mark.source, mark.holder]) {
                self.raise(source, fate);
            }
        }
    }

    pub fn read(&mut self, value: &Value) {
        self.raise(value.source, Fate::Read);
    }

    pub fn look_up(&mut self, map: &Value, key: &str) -> Option<Value> {
        if (map.source.0 as usize) < self.fates.len() {
            self.asked.entry(map.source).or_default().insert(key.into());
        }
        map.get(key).inspect(|found| self.read(found))
    }

    /// Takes the settings that a text was made of as read.
    pub(super) fn read_text(&mut self, marks: &[Mark]) {
        self.raise_marks(marks, Fate::Read);
    }

    pub(super) fn let_text_go(&mut self, marks: &[Mark]) {
        self.raise_marks(marks, Fate::Lost);
    }

    /// Takes those settings of a text as read that cannot be found again in what was made of it.
    /// The result must not hold itself.
    pub(super) fn read_dropped(&mut self, marks: &[Mark], result: &Value) {
        let sources = marks.iter().map(|mark| mark.source);
        let mut dropped: FxHashSet<Source> = sources.filter(|source| self.is_yet_to_be_read(*source)).collect();
        let mut pending = vec![result.clone()];
        while let Some(value) = pending.pop().filter(|_| !dropped.is_empty()) {
            for source in value.marks().iter().map(|mark| mark.source).chain([value.source]) {
                dropped.remove(&source);
            }
            for_each_child(&value, |child| pending.push(child.clone()));
        }
        for source in dropped {
            self.raise(source, Fate::Read);
        }
    }

    /// Takes all that is in `value` as read.
    pub fn read_all(&mut self, value: &Value) {
        self.raise_all(value, Fate::Read);
    }

    /// Notes that `value` went where it cannot be followed. That leaves out `.Values` as a whole,
    /// which nearly every call is handed.
    pub fn let_go(&mut self, value: &Value) {
        self.raise_all(value, Fate::Lost);
    }

    fn raise_all(&mut self, value: &Value, fate: Fate) {
        if !self.is_following() || !value.is_collection() {
            self.raise_marks(value.marks(), fate);
            return self.raise(value.source, fate);
        }
        let mut pending = vec![value.clone()];
        let mut seen = FxHashSet::default();
        while let Some(value) = pending.pop() {
            self.raise(value.source, fate);
            match &value.data {
                Data::Map(_, MapKind::Values) if fate == Fate::Lost => {}
                _ if value.address().is_none_or(|address| !seen.insert(address)) => {}
                _ => for_each_child(&value, |child| match child.is_collection() {
                    true => pending.push(child.clone()),
                    false => self.raise(child.source, fate),
                }),
            }
        }
    }
}

fn for_each_child(value: &Value, mut visit: impl FnMut(&Value)) {
    if let Some(dict) = value.as_dict() {
        for (_, child) in dict.entries().iter() {
            visit(child);
        }
    }
    for child in value.as_list().unwrap_or_default() {
        visit(child);
    }
}
