//! Guesses what was meant by a key that a chart never reads.

use std::collections::BTreeSet;

use smol_str::SmolStr;

use super::settings::{Step, spell};
use crate::base::typo;
use crate::lang::template::Value;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Advice {
    /// A key with a similar name. `is_clear` says that no other key could be meant.
    Rename { path: String, is_clear: bool },
    /// The same key at this other path.
    Move(String),
    /// The keys below the key belong one level up.
    Unwrap,
    /// The key has dots in it, and is meant as a path.
    Nest,
}

/// The likeliest guess for the key at `path`. `known` is every path that the chart declares or asks for.
pub fn advise(path: &[Step], value: &Value, known: &BTreeSet<Vec<Step>>) -> Option<Advice> {
    let (last @ Step::Key(key), parent) = path.split_last()? else { return None };
    let siblings = known.iter().filter_map(|other| match other.split_last() {
        Some((Step::Key(name), holder)) if holder == parent => Some(name.as_str()),
        _ => None,
    });
    let similar = typo::nearest(key, siblings.clone());
    let rename = similar.map(|name| Advice::Rename {
        path: spell(&below(parent, name)),
        is_clear: typo::clear_match(key, siblings) == Some(name),
    });
    if similar.is_some_and(|name| typo::is_typo(name, key)) {
        return rename;
    }

    let nested: Vec<Step> = parent.iter().cloned().chain(key.split('.').map(|part| Step::Key(part.into()))).collect();
    if key.contains('.') && known.contains(&nested) {
        return Some(Advice::Nest);
    }

    let inner_keys: Vec<SmolStr> = value.entries().into_iter().map(|(name, _)| name).collect();
    let belongs_one_level_up = inner_keys.iter().all(|name| known.contains(&below(parent, name)));
    // The likeliest other place knows the most of the inner keys, and differs in the fewest steps.
    let elsewhere = known.iter().filter(|other| other.last() == Some(last) && *other != path).min_by_key(|other| {
        let unknown_keys = inner_keys.iter().filter(|name| !known.contains(&below(other, name))).count();
        (unknown_keys, distance(path, other))
    });
    match elsewhere {
        Some(other) if distance(path, other) == 1 => Some(Advice::Move(spell(other))),
        _ if belongs_one_level_up && inner_keys.len() > 1 => Some(Advice::Unwrap),
        _ if rename.is_some() => rename,
        Some(other) if distance(path, other) <= 3 => Some(Advice::Move(spell(other))),
        _ if belongs_one_level_up && !inner_keys.is_empty() => Some(Advice::Unwrap),
        _ => None,
    }
}

fn below(parent: &[Step], key: &str) -> Vec<Step> {
    [parent, &[Step::Key(key.into())]].concat()
}

/// How many steps only one of the two paths has.
fn distance(path: &[Step], other: &[Step]) -> usize {
    let shared = other.iter().filter(|step| path.contains(step)).count();
    (other.len() + path.len()).saturating_sub(2 * shared)
}
