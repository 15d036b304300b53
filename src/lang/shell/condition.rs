//! Decides tests and patterns where the text allows. None stands for "either".

use std::sync::Arc;

use super::run::Shell;
use super::syntax::Condition;
use super::{UNKNOWN, Word};
use crate::base::source::File;

/// What the right side of `=` is.
#[derive(Clone, Copy)]
pub(super) enum Comparand {
    Text,
    Pattern,
}

impl Shell<'_> {
    /// Decides `[[ … ]]`.
    pub(super) fn test(&mut self, file: &Arc<File>, condition: &Condition) -> Option<bool> {
        match condition {
            Condition::Not(inner) => self.test(file, inner).map(|holds| !holds),
            Condition::All(all) => all.iter().map(|inner| self.test(file, inner)).fold(Some(true), and),
            Condition::Any(all) => all.iter().map(|inner| self.test(file, inner)).fold(Some(false), or),
            Condition::Words(raw) => {
                let is_quoted = raw.last().is_some_and(|word| word.parts.iter().all(|part| part.is_quoted));
                let words: Vec<Word> = raw.iter().map(|word| self.value(file, word)).collect();
                holds(&words, if is_quoted { Comparand::Text } else { Comparand::Pattern })
            }
        }
    }
}

/// What `test` says to these arguments.
pub(super) fn holds(words: &[Word], comparand: Comparand) -> Option<bool> {
    let is_equal = |left: &str, right: &str| match comparand {
        Comparand::Pattern => matches(right, left),
        Comparand::Text => (!left.contains(UNKNOWN) && !right.contains(UNKNOWN)).then(|| left == right),
    };
    let texts: Vec<&str> = words.iter().map(|word| word.text.as_str()).collect();
    match texts[..] {
        ["-z", text] => is_empty(text),
        ["-n", text] | [text] => is_empty(text).map(|is_empty| !is_empty),
        [left, "=" | "==", right] => is_equal(left, right),
        [left, "!=", right] => is_equal(left, right).map(|holds| !holds),
        ["!", ..] if texts.len() <= 4 => holds(&words[1..], comparand).map(|holds| !holds),
        [left, operator, right] => {
            let order = left.parse::<i64>().ok()?.cmp(&right.parse().ok()?);
            match operator {
                "-eq" => Some(order.is_eq()),
                "-ne" => Some(order.is_ne()),
                "-lt" => Some(order.is_lt()),
                "-le" => Some(order.is_le()),
                "-gt" => Some(order.is_gt()),
                "-ge" => Some(order.is_ge()),
                _ => None,
            }
        }
        _ => None,
    }
}

/// Text with an unknown part may be empty, unless another part is known.
pub(super) fn is_empty(text: &str) -> Option<bool> {
    let is_all_unknown =
        !text.is_empty() && text.trim_start_matches(|character| UNKNOWN.starts_with(character)).is_empty();
    (!is_all_unknown).then_some(text.is_empty())
}

fn and(a: Option<bool>, b: Option<bool>) -> Option<bool> {
    if a == Some(false) || b == Some(false) { Some(false) } else { a.and(b) }
}

pub(super) fn or(a: Option<bool>, b: Option<bool>) -> Option<bool> {
    if a == Some(true) || b == Some(true) { Some(true) } else { a.and(b) }
}

/// Whether `text` fits a pattern with `*`. Patterns with other wildcards are not decided.
pub(super) fn matches(pattern: &str, text: &str) -> Option<bool> {
    if pattern == "*" {
        return Some(true);
    }
    if pattern.contains(['?', '[', '(']) || pattern.contains(UNKNOWN) || text.contains(UNKNOWN) {
        return None;
    }
    Some(crate::base::wildcard::matches(pattern, text))
}
