//! Which settings templates looked at.

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::{Data, MapKind, Source, Value};

#[derive(Clone, Debug, Default)]
pub struct Usage {
    /// By source. Sources past its end are not followed.
    read: Vec<bool>,
    /// The keys that were looked up in each map, whether or not they were there.
    asked: FxHashMap<Source, FxHashSet<SmolStr>>,
}

impl Usage {
    /// Follows the first `count` sources.
    pub fn new(count: usize) -> Usage {
        Usage { read: vec![false; count], asked: FxHashMap::default() }
    }

    pub fn was_read(&self, source: Source) -> bool {
        self.read.get(source.0 as usize) == Some(&true)
    }

    pub fn asked(&self, map: Source) -> impl Iterator<Item = &SmolStr> {
        self.asked.get(&map).into_iter().flatten()
    }

    pub fn was_asked(&self, map: Source, key: &str) -> bool {
        self.asked.get(&map).is_some_and(|keys| keys.contains(key))
    }

    pub fn read(&mut self, value: &Value) {
        if let Some(read) = self.read.get_mut(value.source.0 as usize) {
            *read = true;
        }
    }

    pub fn look_up(&mut self, map: &Value, key: &str) -> Option<Value> {
        if (map.source.0 as usize) < self.read.len() {
            self.asked.entry(map.source).or_default().insert(key.into());
        }
        map.get(key).inspect(|found| self.read(found))
    }

    /// Takes all that is in `value` as read, since it went where it cannot be followed.
    pub fn read_all(&mut self, value: &Value) {
        self.read_below(value, true);
    }

    /// The same, but not for `.Values` as a whole, which nearly every call is handed.
    pub(super) fn let_go(&mut self, value: &Value) {
        self.read_below(value, false);
    }

    fn read_below(&mut self, value: &Value, enters_values: bool) {
        if self.read.is_empty() || !value.is_collection() {
            return self.read(value);
        }
        let (mut pending, mut seen) = (vec![value.clone()], FxHashSet::default());
        while let Some(value) = pending.pop() {
            self.read(&value);
            match &value.data {
                Data::Map(_, MapKind::Values) if !enters_values => {}
                _ if value.address().is_none_or(|address| !seen.insert(address)) => {}
                Data::Map(dict, _) => pending.extend(dict.entries().iter().map(|(_, value)| value.clone())),
                _ => pending.extend_from_slice(value.as_list().unwrap_or_default()),
            }
        }
    }
}
