//! Nodes as the values of queries.

use super::{Outcome, PLACEHOLDER};
use crate::base::placeholder::{self, UNKNOWN};
use crate::base::source::Span;
use crate::base::yaml::{Kind, Node, Scalar, Value};

pub fn string(text: &str) -> Node {
    Node::string(text, Span::NONE)
}

pub fn boolean(truth: bool) -> Node {
    Node::scalar(Scalar::plain(if truth { "true" } else { "false" }), Span::NONE)
}

pub fn number(value: f64) -> Node {
    Node::scalar(Scalar::plain(value.to_string()), Span::NONE)
}

pub fn list(items: impl IntoIterator<Item = Node>) -> Node {
    Node::list(items, Span::NONE)
}

/// Stands for any value, a map or a list too.
pub fn unknown() -> Node {
    string(UNKNOWN)
}

pub fn as_number(node: &Node) -> Option<f64> {
    node.as_scalar().filter(|scalar| matches!(scalar.kind, Kind::Int | Kind::Float))?.as_float()
}

pub fn is_unknown(node: &Node) -> bool {
    placeholder::is_filled_by_deployer(node.text())
}

/// The node, unless there is a placeholder anywhere in it.
pub fn known(node: &Node) -> Outcome<&Node> {
    let mut has_placeholder = false;
    node.walk(&mut |part| has_placeholder |= is_unknown(part) || part.keys().any(placeholder::is_filled_by_deployer));
    if has_placeholder { Err(PLACEHOLDER) } else { Ok(node) }
}

/// Equality as JSON has it.
pub fn is_same(first: &Node, second: &Node) -> bool {
    match (&first.value, &second.value) {
        _ if first.is_shared_with(second) => true,
        (Value::List(a), Value::List(b)) => a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| is_same(a, b)),
        (Value::Map(a), Value::Map(b)) => {
            a.0.len() == b.0.len()
                && a.0.iter().all(|entry| b.get(&entry.key).is_some_and(|it| is_same(&entry.value, it)))
        }
        (Value::Scalar(a), Value::Scalar(b)) => match (as_number(first), as_number(second)) {
            (None, None) => a.is_text() == b.is_text() && a.canonical() == b.canonical(),
            (a, b) => a == b,
        },
        _ => false,
    }
}

/// Kyverno's patterns: `*` stands for any text and `?` for one character. Nothing else is special.
pub fn wildcard(pattern: &str, text: &str) -> bool {
    if pattern.bytes().all(|byte| byte != b'?') {
        return crate::base::wildcard::matches(pattern, text);
    }
    // Policies ask for a field that is not empty in this way, and compiling a pattern costs more than most of them.
    if pattern == "?*" {
        return !text.is_empty();
    }
    let source: Vec<String> = pattern.split('*').map(|part| regex::escape(part).replace("\\?", ".")).collect();
    crate::lang::go::regex::compile(&format!("(?s)^{}$", source.join(".*"))).is_some_and(|regex| regex.is_match(text))
}
