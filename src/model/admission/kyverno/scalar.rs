//! The leaves of a pattern, such as `">=2 & <5"` or `"!*:latest"`: pkg/engine/pattern/pattern.go.

use std::cmp::Ordering;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::base::yaml::Node;
use crate::kube::quantity::Quantity;
use crate::lang::go::duration;
use crate::lang::jmespath::{as_number, wildcard};

static RANGE: LazyLock<Regex> = LazyLock::new(|| {
    let bound = r"([-+]?[0-9]+(?:\.[0-9]+)?[A-Za-z]*)";
    Regex::new(&format!("^{bound}(!?)-{bound}$")).expect("the pattern is valid")
});

pub fn is_range(text: &str) -> bool {
    range_in(text).is_some()
}

/// The groups of [`RANGE`]. The first two tests spare most policies compiling it.
fn range_in(text: &str) -> Option<Captures<'_>> {
    let may_be_range =
        text.starts_with(|first: char| first.is_ascii_digit() || "-+".contains(first)) && text.contains('-');
    if may_be_range { RANGE.captures(text) } else { None }
}

pub fn fits(value: &Node, pattern: &Node) -> bool {
    match pattern.as_string() {
        _ if value.as_scalar().is_none() => false,
        Some(text) if value.as_string() == Some(text) => true,
        Some(text) => text.split('|').any(|choice| choice.split('&').all(|term| fits_term(value, term.trim()))),
        None if pattern.is_null() => {
            value.is_null()
                || value.as_string() == Some("")
                || value.as_bool() == Some(false)
                || as_number(value) == Some(0.0)
        }
        None if pattern.as_bool().is_some() => value.as_bool() == pattern.as_bool(),
        None => as_number(value).or_else(|| value.as_string()?.parse().ok()) == as_number(pattern),
    }
}

fn fits_term(value: &Node, term: &str) -> bool {
    let order = |bound: &str| compare(value, bound.trim());
    if let Some(range) = range_in(term) {
        let is_inside = order(&range[1]).zip(order(&range[3])).map(|(low, high)| low.is_ge() && high.is_le());
        return is_inside == Some(range[2].is_empty());
    }
    let operator = [">=", "<=", ">", "<", "!"]
        .into_iter()
        .find(|operator| term.len() > 1 && term.starts_with(operator))
        .unwrap_or("");
    let operand = term[operator.len()..].trim();
    match (operator, order(operand)) {
        (">=", Some(order)) => order.is_ge(),
        ("<=", Some(order)) => order.is_le(),
        (">", Some(order)) => order.is_gt(),
        ("<", Some(order)) => order.is_lt(),
        (_, Some(order)) => order.is_eq() == operator.is_empty(),
        ("" | "!", None) if !value.is_null() => {
            wildcard(operand, &value.as_scalar().map(|it| it.canonical()).unwrap_or_default()) == operator.is_empty()
        }
        _ => false,
    }
}

/// As durations or as quantities. A value that is not set counts as 0.
fn compare(value: &Node, bound: &str) -> Option<Ordering> {
    let text = if value.is_null() { "0" } else { value.text() };
    let quantity = |text: &str| Quantity::parse(text).filter(|_| text.contains(|it: char| it.is_ascii_digit()));
    match duration::parse(text).zip(duration::parse(bound)) {
        Some((value, bound)) => Some(value.cmp(&bound)),
        None => Some(quantity(text)?.cmp(&quantity(bound)?)),
    }
}
