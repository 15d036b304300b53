//! Decides tests and patterns where the text allows. None stands for "either".

use std::sync::Arc;

use super::run::Shell;
use super::syntax::{Script, children, parts};
use super::tree::Node;
use super::{UNKNOWN, Word};

impl Shell<'_> {
    /// Decides `[ … ]` and `[[ … ]]`.
    pub(super) fn test(&mut self, script: &Arc<Script>, node: Node) -> Option<bool> {
        self.nested(script.span(node), |shell| {
            let operator = script.field_text(node, "operator");
            let mut operands = children(node);
            operands.retain(|child| child.is_named() && child.kind() != "test_operator");
            match (node.kind(), operator, operands.as_slice()) {
                ("test_command", ..) if script.text(node).starts_with("((") => {
                    shell.value(script, node);
                    None
                }
                ("test_command" | "parenthesized_expression", _, [inner]) => shell.test(script, *inner),
                ("unary_expression", Some("!"), [inner]) => shell.test(script, *inner).map(|holds| !holds),
                ("binary_expression", Some("||"), [left, right]) => {
                    or(shell.test(script, *left), shell.test(script, *right))
                }
                ("binary_expression", Some("&&"), [left, right]) => {
                    and(shell.test(script, *left), shell.test(script, *right))
                }
                ("unary_expression" | "binary_expression", ..) => {
                    let mut words: Vec<Word> = operands.iter().map(|operand| shell.value(script, *operand)).collect();
                    words.insert(
                        words.len().saturating_sub(1),
                        Word::new(operator.unwrap_or_default(), script.span(node)),
                    );
                    // The grammar does not always group `! a = b` or `a -o b` as the shell does.
                    holds(&words).filter(|_| !operands.iter().any(|operand| operand.kind().ends_with("_expression")))
                }
                ("test_command", ..) => {
                    shell.sequence(script, &parts(node), &super::Stream::Unknown);
                    None
                }
                _ => holds(&[shell.value(script, node)]),
            }
        })
    }
}

/// What `test` says to these arguments.
pub(super) fn holds(words: &[Word]) -> Option<bool> {
    let texts: Vec<&str> = words.iter().map(|word| word.text.as_str()).collect();
    match texts[..] {
        ["-z", text] => is_empty(text),
        ["-n", text] | [text] => is_empty(text).map(|is_empty| !is_empty),
        [left, "=" | "==", right] => matches(right, left),
        [left, "!=", right] => matches(right, left).map(|holds| !holds),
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
fn is_empty(text: &str) -> Option<bool> {
    let is_all_unknown = !text.is_empty() && text.split(UNKNOWN).all(str::is_empty);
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
