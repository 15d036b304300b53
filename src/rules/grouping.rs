//! Groups the occurrences of one mistake, so that a rule can report it once.

use std::hash::Hash;

use rustc_hash::FxHashMap;

/// The groups are in the order of their first items, and none is empty.
pub fn group_in_order<T, K: Hash + Eq>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> K) -> Vec<Vec<T>> {
    let mut groups: Vec<Vec<T>> = Vec::new();
    let mut positions = FxHashMap::default();
    for item in items {
        let position = *positions.entry(key(&item)).or_insert(groups.len());
        match groups.get_mut(position) {
            Some(group) => group.push(item),
            None => groups.push(vec![item]),
        }
    }
    groups
}
