//! Runs Rego on an object that may hold placeholders.

use serde_json::Value;

use super::engine::{Objection, Ruling};
use crate::base::diagnostic::Finding;
use crate::base::source::Span;
use crate::base::yaml::{self, Node};
use crate::lang::jmespath::is_unknown;
use crate::lang::rego::{Error, SyntaxError};

/// Rego cannot be told that a value is unknown. So the object is judged with its placeholders and without the fields that
/// hold them, and only what both runs say counts. `messages` gives the objections to one form of the object.
pub fn judge(object: &Node, mut messages: impl FnMut(&Node) -> Result<Vec<String>, Error>) -> Result<Ruling, Error> {
    let mut found = messages(object)?;
    if let Some(bare) = without_placeholders(object) {
        let others = messages(&bare)?;
        let do_agree = found == others;
        found.retain(|message| others.contains(message));
        if found.is_empty() && !do_agree {
            return Ok(Ruling::Unknown("it depends on a placeholder".to_owned()));
        }
    }
    Ok(Ruling::of(found.into_iter().map(|message| Objection::new(&message, place(object, &message))).collect()))
}

/// None if there are none.
fn without_placeholders(node: &Node) -> Option<Node> {
    let mut changed = node.with_children(without_placeholders);
    if node.children().any(is_unknown) {
        let node = changed.get_or_insert_with(|| node.clone());
        match &node.value {
            yaml::Value::List(_) => node.as_list_mut()?.retain(|item| !is_unknown(item)),
            _ => node.as_map_mut()?.0.retain(|entry| !is_unknown(&entry.value)),
        }
    }
    changed
}

/// Rego does not say which field it read. The longest value of the object's `spec` that the message quotes stands for it.
fn place(object: &Node, message: &str) -> Span {
    let words: Vec<&str> = message.split(|it: char| it.is_whitespace() || "<>\"'`,[]{}()".contains(it)).collect();
    let mut best = (0, Span::NONE);
    object["spec"].walk(&mut |node| {
        let text = node.as_string().unwrap_or_default();
        if text.len() > best.0
            && text != object["metadata"]["name"].text()
            && words.contains(&text)
            && !node.span.is_none()
        {
            best = (text.len(), node.span);
        }
    });
    best.1
}

/// The `msg` of each item of a rule's value, or the item itself.
pub fn messages_in(value: &Value) -> Vec<String> {
    let text = |item: &Value| item.as_str().or(item["msg"].as_str()).map_or_else(|| item.to_string(), str::to_owned);
    value.as_array().into_iter().flatten().map(text).collect()
}

/// `span_of` gives the place of a range of `text`.
pub fn problem(text: &str, error: &SyntaxError, span_of: impl Fn(std::ops::Range<usize>) -> Span) -> Finding {
    let mut lines = text.split_inclusive('\n');
    let start: usize = lines.by_ref().take(error.line.clamp(1, text.lines().count().max(1)) - 1).map(str::len).sum();
    let line = lines.next().unwrap_or_default().trim_end();
    Finding::error(span_of(start..start + line.len()), format!("the Rego does not compile: {}", error.message))
        .key("rego-syntax", &[line.trim()])
}
