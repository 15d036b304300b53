//! Merges a list whose items have keys, such as containers by name or ports by number and protocol.
//!
//! kustomize first builds a list in the order "the patch's items, then the object's", and then lays
//! the object's own items over it. Most of its quirks come from items that lack a key in that step.
//! See `kyaml/yaml/walk/associative_sequence.go` of kustomize 5.8.1.

use ecow::EcoVec;
use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::strategic::{DIRECTIVE, Merged, Merger, Place};
use super::{Event, Quirk};
use crate::base::yaml::Node;

/// An item's value for each merge key. As in kustomize, a key that is left out equals one that is "".
type Identity = Vec<SmolStr>;

fn identity(item: &Node, keys: &[SmolStr]) -> Identity {
    keys.iter().map(|key| item[key.as_str()].text().into()).collect()
}

/// Whether every item can be told from the others, and gives the same keys as they do.
pub fn has_distinct_keys(items: &[Node], keys: &[SmolStr]) -> bool {
    let mut seen = FxHashSet::default();
    items.iter().all(|item| {
        let name = keys.first().map_or(item, |key| &item[key.as_str()]).text();
        let has_keys_of_first = keys.iter().all(|key| item.get(key).is_some() == items[0].get(key).is_some());
        !name.is_empty() && seen.insert(name) && has_keys_of_first
    })
}

/// Without `patch`, the list is the patch's own, where the object has none.
pub fn merge(merger: &mut Merger, list: &mut Node, patch: Option<&[Node]>, place: &Place) -> Merged {
    let is_fresh = patch.is_none();
    let patch = patch.unwrap_or_default();
    let keys = place.merge_keys.unwrap_or_default();
    let before = list.items().to_vec();
    let Some(items) = list.as_list_mut() else { return Merged::InPlace };
    if keys.is_empty() {
        let mut seen = FxHashSet::default();
        *items = patch
            .iter()
            .chain(&before)
            .filter(|item| item.as_str().is_some_and(|text| seen.insert(text)))
            .cloned()
            .collect();
        return Merged::InPlace;
    }
    let mut seen = FxHashSet::default();
    let mut identities: Vec<Identity> =
        patch.iter().chain(&before).map(|item| identity(item, keys)).filter(|it| seen.insert(it.clone())).collect();
    if keys.len() > 1 {
        complete(&mut identities);
    }
    // A key that no item gives plays no part.
    let mut used: Vec<usize> =
        (0..keys.len()).filter(|&key| identities.iter().any(|identity| !identity[key].is_empty())).collect();
    if used.is_empty() {
        used.extend(0..keys.len());
    }
    let inner = Place { merge_keys: None, ..*place };
    let mut merged: EcoVec<Node> = EcoVec::new();
    for identity in &identities {
        let pairs: Vec<(&str, &str)> = used.iter().map(|&key| (keys[key].as_str(), identity[key].as_str())).collect();
        let new = patch.iter().find(|item| has_identity(item, &pairs));
        let result = match (items.make_mut().iter_mut().find(|item| has_identity(item, &pairs)), new) {
            (Some(own), _) if is_fresh => match merger.fresh(own, &inner) {
                Merged::Other(item) => {
                    *own = item.clone();
                    Merged::Other(item)
                }
                other => other,
            },
            (Some(old), _) => match merger.merge(old, new, &inner) {
                Merged::InPlace => Merged::Other(old.clone()),
                other => {
                    if let (Merged::Other(_), Some(new)) = (&other, new) {
                        merger.quirk(Quirk::IgnoredReplace, new);
                    }
                    other
                }
            },
            (None, Some(new)) => merger.fresh(new, &inner),
            (None, None) => Merged::Deleted,
        };
        match result {
            Merged::Other(item) if !item.entries().is_empty() => put(&mut merged, &pairs, Some(item)),
            _ => put(items, &pairs, None),
        }
    }
    for item in std::mem::take(items) {
        let values: Vec<SmolStr> = used.iter().filter_map(|&key| Some(item.get(&keys[key])?.text().into())).collect();
        let pairs: Vec<(&str, &str)> =
            used.iter().zip(&values).map(|(&key, value)| (keys[key].as_str(), value.as_str())).collect();
        merged.extend(std::iter::repeat_n(item.clone(), used.len() - values.len()));
        if pairs.is_empty() {
            merged.clear();
        } else if used.len() > 1 {
            put(&mut merged, &pairs, None);
        }
        put(&mut merged, &pairs, Some(item));
    }
    *items = merged;
    explain(merger, place.name, keys, &before, patch, items);
    Merged::InPlace
}

/// An empty value in `pairs` matches any, unless all are empty.
fn has_identity(item: &Node, pairs: &[(&str, &str)]) -> bool {
    let is_anonymous = pairs.iter().all(|(_, value)| value.is_empty());
    pairs.iter().all(|(key, value)| (value.is_empty() && !is_anonymous) || has(item, key, value))
}

fn has(item: &Node, key: &str, value: &str) -> bool {
    item.get(key).and_then(Node::as_scalar).is_some_and(|scalar| scalar.text == value)
}

/// Fills in the keys that an identity lacks from another one that agrees with it otherwise.
fn complete(identities: &mut [Identity]) {
    for this in 0..identities.len() {
        let mine = identities[this].clone();
        for other in 0..identities.len() {
            let pairs = mine.iter().zip(&identities[other]);
            let agree = pairs.clone().any(|(own, theirs)| own == theirs)
                && pairs.clone().all(|(own, theirs)| own == theirs || own.is_empty() || theirs.is_empty());
            if agree {
                identities[this] =
                    pairs.map(|(own, theirs)| if own.is_empty() { theirs } else { own }).cloned().collect();
                identities[other] = identities[this].clone();
            }
        }
    }
}

/// Puts `new` in the place of each item that fits, or appends it. None removes those items.
fn put(items: &mut EcoVec<Node>, pairs: &[(&str, &str)], new: Option<Node>) {
    items.retain(|item| !item.is_null() && item.as_map().is_none_or(|map| !map.0.is_empty()));
    match new {
        None => items.retain(|item| !fits(item, pairs)),
        Some(new) if items.iter().any(|item| fits(item, pairs)) => {
            for item in items.make_mut().iter_mut().filter(|item| fits(item, pairs)) {
                *item = new.clone();
            }
        }
        Some(new) => items.push(new),
    }
}

/// An empty value in `pairs` fits any item that has the key.
fn fits(item: &Node, pairs: &[(&str, &str)]) -> bool {
    pairs.iter().all(|(key, value)| if value.is_empty() { item.get(key).is_some() } else { has(item, key, value) })
}

/// Records what a person would not expect of the result.
fn explain(merger: &mut Merger, list: &str, keys: &[SmolStr], before: &[Node], patch: &[Node], after: &[Node]) {
    let key = keys[0].as_str();
    if let Some(anonymous) = patch.iter().chain(before).find(|item| item[key].non_empty().is_none()) {
        let names = before.iter().filter_map(|item| item[key].non_empty());
        let lost = names
            .filter(|name| count_named(after, key, name) + count_named(patch, key, name) == 0)
            .map(SmolStr::new)
            .collect();
        merger.events.push(Event::MissingMergeKey { list: list.into(), key: key.into(), item: anonymous.span, lost });
        return;
    }
    if before.is_empty() {
        return;
    }
    for item in patch {
        let name = item[key].text();
        match before.iter().find(|old| old[key] == item[key]) {
            Some(old) => {
                if let Some(second) = keys.get(1)
                    && old.get(second).is_some() != item.get(second).is_some()
                    && count_named(before, key, name) == 1
                    && !took_effect(item, key, second, after)
                {
                    merger.quirk(Quirk::HalfKeyedItem { key: second.clone() }, item);
                }
            }
            None if count_named(after, key, name) > 0 => {
                let siblings = before.iter().map(|old| old[key].clone()).collect();
                merger.events.push(Event::NewItem { list: list.into(), item: item.clone(), siblings });
            }
            None => {}
        }
    }
    if keys.len() == 1 && after.len() < before.len() + patch.len() {
        for (index, item) in before.iter().enumerate() {
            if before[index + 1..].iter().any(|later| later[key] == item[key] && later != item) {
                merger.quirk(Quirk::Collapsed { list: list.into(), name: item[key].text().into() }, item);
            }
        }
    }
}

fn count_named(items: &[Node], key: &str, name: &str) -> usize {
    items.iter().filter(|item| item[key].text() == name).count()
}

/// Whether the merged list shows all that a patch's item asks for, apart from its second merge key.
fn took_effect(item: &Node, key: &str, second_key: &str, merged: &[Node]) -> bool {
    let is_deleted = item.get(DIRECTIVE).is_some() && count_named(merged, key, item[key].text()) == 0;
    is_deleted
        || item.entries().iter().all(|entry| {
            entry.key == second_key
                || merged.iter().any(|new| new[key] == item[key] && new[entry.key.as_str()] == entry.value)
        })
}
