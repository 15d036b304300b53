//! Compares an object with a `pattern`: pkg/engine/validate and pkg/engine/anchor.

use super::anchor::{self, Anchor};
use super::scalar;
use crate::base::source::Span;
use crate::base::yaml::{Entry, Node, Value};
use crate::lang::jmespath::{Error, Outcome, PLACEHOLDER, is_unknown, wildcard};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fit {
    Fits,
    /// A condition in this very map does not hold, so nothing beside it counts.
    Unmet,
    /// Conditions further in leave nothing to judge.
    Skipped,
    /// At this field of the object, or at the nearest that is there.
    Differs(Span),
}

/// `place` is where `value` is written, or would be.
pub fn compare(value: &Node, pattern: &Node, place: Span) -> Outcome<Fit> {
    let verdict = |fits: bool| if fits { Fit::Fits } else { Fit::Differs(place) };
    match (&pattern.value, &value.value) {
        _ if is_unknown(value) && pattern.text() == "?*" => Ok(Fit::Fits),
        _ if is_unknown(value) || is_unknown(pattern) => Err(PLACEHOLDER),
        _ if pattern.text().contains("$(.") || pattern.text().contains("$(/") => {
            Err(Error::Unknown("its pattern refers to another of its parts, which is not built in"))
        }
        (Value::Map(_), Value::Map(_)) => compare_maps(value, pattern, place),
        (Value::List(patterns), Value::List(items)) => match patterns.first() {
            Some(first) => compare_items(items, first, place),
            None => Ok(Fit::Differs(place)),
        },
        (Value::Scalar(_), Value::List(items)) => compare_items(items, pattern, place),
        (Value::Scalar(_), _) => Ok(verdict(scalar::fits(value, pattern))),
        _ => Ok(Fit::Differs(place)),
    }
}

/// Each item must fit, but for those that a condition leaves out.
fn compare_items(items: &[Node], pattern: &Node, place: Span) -> Outcome<Fit> {
    let mut has_applied = items.is_empty();
    for item in items {
        let own = item.entry("name").or(item.entries().first()).map_or(item.span, Entry::span);
        match compare(item, pattern, own.or(place))? {
            Fit::Fits => has_applied = true,
            Fit::Unmet | Fit::Skipped => {}
            differs => return Ok(differs),
        }
    }
    Ok(if has_applied { Fit::Fits } else { Fit::Skipped })
}

fn compare_maps(map: &Node, pattern: &Node, place: Span) -> Outcome<Fit> {
    let is_anchored = |entry: &&Entry| anchor::split(&entry.key).0.is_some_and(|anchor| anchor < Anchor::Global);
    let (mut anchored, mut others): (Vec<&Entry>, Vec<&Entry>) = pattern.entries().iter().partition(is_anchored);
    anchored.sort_by_key(|entry| &entry.key);
    let mut fits = Vec::new();
    for entry in anchored {
        match compare_entry(map, entry, place)? {
            Fit::Unmet => return Ok(Fit::Skipped),
            Fit::Differs(span) => return Ok(Fit::Differs(span)),
            fit => fits.push(fit),
        }
    }
    if !fits.is_empty() && !fits.contains(&Fit::Fits) {
        return Ok(Fit::Skipped);
    }
    // What may skip the rule comes before what may fail it.
    others.sort_by_cached_key(|entry| {
        let has_anchors = anchor::split(&entry.key).0.is_some() || anchor::occurs_in(&entry.value, |_| true);
        has_anchors.then(|| std::cmp::Reverse(entry.key.clone())).ok_or_else(|| entry.key.clone())
    });
    for entry in others {
        match compare_entry(map, entry, place)? {
            Fit::Fits => {}
            other => return Ok(other),
        }
    }
    Ok(Fit::Fits)
}

fn compare_entry(map: &Node, wanted: &Entry, place: Span) -> Outcome<Fit> {
    let (anchor, key) = anchor::split(&wanted.key);
    let pattern = &wanted.value;
    // The keys of labels and annotations may be patterns.
    let found = map
        .entry(key)
        .or_else(|| map.entries().iter().find(|entry| key.contains(['*', '?']) && wildcard(key, &entry.key)));
    let Some(found) = found else {
        return match anchor {
            Some(Anchor::Condition) => Ok(Fit::Unmet),
            Some(_) => Ok(Fit::Fits),
            None => compare(&Node::default(), pattern, place),
        };
    };
    let place = found.span().or(place);
    match anchor {
        None if pattern.text() == "*" && !found.value.is_null() => Ok(Fit::Fits),
        Some(Anchor::Negation) => Ok(Fit::Differs(place)),
        Some(Anchor::Condition | Anchor::Global) => {
            Ok(if compare(&found.value, pattern, place)? == Fit::Fits { Fit::Fits } else { Fit::Unmet })
        }
        Some(Anchor::Existence) => {
            for wanted in pattern.items() {
                let answers = found.value.items().iter().map(|item| Ok(compare(item, wanted, place)? == Fit::Fits));
                if !super::filter::decide(true, answers)? {
                    return Ok(Fit::Differs(place));
                }
            }
            Ok(Fit::Fits)
        }
        _ => compare(&found.value, pattern, place),
    }
}
