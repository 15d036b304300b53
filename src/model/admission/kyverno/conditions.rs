//! The conditions of `preconditions` and `deny`: pkg/engine/variables/operator.

use std::cmp::Ordering;

use super::context::Context;
use super::filter::decide;
use super::scalar;
use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::kube::quantity::Quantity;
use crate::lang::go::{duration, semver};
use crate::lang::jmespath::{Error, Outcome, as_number, is_same, known, wildcard};

pub const OPERATORS: [&str; 18] = [
    "Equal",
    "Equals",
    "NotEqual",
    "NotEquals",
    "In",
    "AnyIn",
    "AllIn",
    "NotIn",
    "AnyNotIn",
    "AllNotIn",
    "GreaterThan",
    "GreaterThanOrEquals",
    "LessThan",
    "LessThanOrEquals",
    "DurationGreaterThan",
    "DurationGreaterThanOrEquals",
    "DurationLessThan",
    "DurationLessThanOrEquals",
];

/// `block` is a list of conditions, or a map with `any` and `all`. Without conditions it holds.
pub fn hold(block: &Node, context: &Context) -> Outcome<bool> {
    let each = |list: &Node, decisive: bool| decide(decisive, list.items().iter().map(|it| holds(it, context)));
    if block.as_list().is_some() {
        return each(block, false);
    }
    let any = std::iter::once_with(|| if block["any"].is_null() { Ok(true) } else { each(&block["any"], true) });
    decide(false, any.chain(std::iter::once_with(|| each(&block["all"], false))))
}

/// Where the object has the key of the first condition that holds.
pub fn place(block: &Node, context: &Context) -> Span {
    let conditions = block.items().iter().chain(block["any"].items()).chain(block["all"].items());
    let keys =
        conditions.filter(|it| holds(it, context) == Ok(true)).filter_map(|it| context.substitute(&it["key"]).ok());
    let places = keys.map(|key| key.items().first().unwrap_or(&key).span);
    places.into_iter().find(|span| !span.is_none() && !block.span.contains(*span)).unwrap_or(Span::NONE)
}

fn holds(condition: &Node, context: &Context) -> Outcome<bool> {
    let key = context.substitute(&condition["key"])?;
    let value = context.substitute(&condition["value"])?;
    known(&key).and(known(&value))?;
    let operator = condition["operator"].text().to_lowercase();
    let order = || compare(&key, &value);
    Ok(match operator.trim_start_matches("duration") {
        "equal" | "equals" => are_equal(&key, &value),
        "notequal" | "notequals" => !key.is_null() && !are_equal(&key, &value),
        "anyin" => memberships(&key, &value).is_some_and(|found| found.contains(&true)),
        "in" | "allin" => memberships(&key, &value).is_some_and(|found| !found.contains(&false)),
        "notin" | "anynotin" => memberships(&key, &value).is_some_and(|found| found.contains(&false)),
        "allnotin" => memberships(&key, &value).is_some_and(|found| !found.contains(&true)),
        "greaterthan" => order().is_some_and(Ordering::is_gt),
        "greaterthanorequals" => order().is_some_and(Ordering::is_ge),
        "lessthan" => order().is_some_and(Ordering::is_lt),
        "lessthanorequals" => order().is_some_and(Ordering::is_le),
        _ => return Err(Error::Failed(format!("there is no operator `{}`", condition["operator"].text()))),
    })
}

/// Both in seconds, if one is written as a duration and the other is one too, or a number.
fn durations(key: &Node, value: &Node) -> Option<(f64, f64)> {
    let written =
        |node: &Node| duration::parse(node.as_string().filter(|text| *text != "0")?).map(|nanos| nanos as f64 / 1e9);
    written(key).or(written(value))?;
    written(key).or(as_number(key)).zip(written(value).or(as_number(value)))
}

fn are_equal(key: &Node, value: &Node) -> bool {
    if let Some(number) = as_number(key) {
        return as_number(value).or_else(|| value.as_string()?.parse().ok()) == Some(number);
    }
    let Some(text) = key.as_string() else { return !key.is_null() && is_same(key, value) };
    match (durations(key, value), value.as_string(), Quantity::parse(text)) {
        (Some((key, value)), ..) => key == value,
        (_, Some(other), Some(quantity)) if text.contains(|it: char| it.is_ascii_digit()) => {
            Quantity::parse(other) == Some(quantity)
        }
        (_, pattern, _) => pattern.is_some_and(|pattern| wildcard(pattern, text)),
    }
}

fn compare(key: &Node, value: &Node) -> Option<Ordering> {
    let amount = |node: &Node| as_number(node).or_else(|| Some(Quantity::parse(node.as_string()?)?.0 as f64 / 1e9));
    match durations(key, value).or(amount(key).zip(amount(value))) {
        Some((key, value)) => key.partial_cmp(&value),
        None => semver::Version::parse(key.as_string()?)?.partial_cmp(&semver::Version::parse(value.as_string()?)?),
    }
}

/// For each item of `key`, whether it is among the values. None if one of the two has a type that no operator takes.
fn memberships(key: &Node, value: &Node) -> Option<Vec<bool>> {
    let printed =
        |node: &Node| node.as_scalar().map_or_else(|| node.to_go_json(), |scalar| scalar.canonical().into_owned());
    if key.is_null() || key.as_map().is_some() || value.is_null() || value.as_map().is_some() {
        return None;
    }
    let keys = key.as_list().unwrap_or(std::slice::from_ref(key));
    if scalar::is_range(value.text()) {
        return Some(keys.iter().map(|key| scalar::fits(key, value)).collect());
    }
    let values: Vec<String> = match value.as_list() {
        Some(items) => items.iter().map(printed).collect(),
        None => serde_json::from_str(value.text()).unwrap_or_else(|_| vec![printed(value)]),
    };
    let is_among = |key: String| values.iter().any(|value| wildcard(value, &key) || wildcard(&key, value));
    Some(keys.iter().map(printed).map(is_among).collect())
}
