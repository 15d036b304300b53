//! The functions of the [specification](https://jmespath.org/specification.html#built-in-functions).

use std::cmp::Ordering;

use super::values::{as_number, boolean, is_same, known, list, number, string};
use super::{Error, Outcome};
use crate::base::source::Span;
use crate::base::yaml::{Node, Value};

const NAMES: [&str; 22] = [
    "abs",
    "avg",
    "ceil",
    "contains",
    "ends_with",
    "floor",
    "join",
    "keys",
    "length",
    "max",
    "merge",
    "min",
    "not_null",
    "reverse",
    "sort",
    "starts_with",
    "sum",
    "to_array",
    "to_number",
    "to_string",
    "type",
    "values",
];

pub fn wrong_arguments(name: &str) -> Error {
    Error::Failed(format!("`{name}` is given arguments that it does not take"))
}

/// None if the specification has no such function, or if Kyverno's of the same name takes over.
pub fn call(name: &str, arguments: &[Node]) -> Option<Outcome<Node>> {
    match apply(name, arguments) {
        Some(result) => Some(Ok(result)),
        None if NAMES.contains(&name) && name != "sum" => Some(Err(wrong_arguments(name))),
        None => None,
    }
}

fn apply(name: &str, arguments: &[Node]) -> Option<Node> {
    let numbers = |node: &Node| node.as_list()?.iter().map(as_number).collect::<Option<Vec<f64>>>();
    Some(match (name, arguments) {
        ("abs", [value]) => number(as_number(value)?.abs()),
        ("ceil", [value]) => number(as_number(value)?.ceil()),
        ("floor", [value]) => number(as_number(value)?.floor()),
        ("sum", [items]) => number(numbers(items)?.iter().fold(0.0, |sum, next| sum + next)),
        ("avg", [items]) if items.as_list()?.is_empty() => Node::default(),
        ("avg", [items]) => number(numbers(items)?.iter().sum::<f64>() / items.items().len() as f64),
        ("contains", [whole, part]) => boolean(match whole.as_string() {
            Some(text) => part.as_string().is_some_and(|part| text.contains(part)),
            None => whole.as_list()?.iter().any(|item| is_same(item, part)),
        }),
        ("starts_with", [text, start]) => boolean(text.as_string()?.starts_with(start.as_string()?)),
        ("ends_with", [text, end]) => boolean(text.as_string()?.ends_with(end.as_string()?)),
        ("join", [glue, items]) => {
            string(&items.as_list()?.iter().map(Node::as_string).collect::<Option<Vec<_>>>()?.join(glue.as_string()?))
        }
        ("keys", [map]) => list(map.as_map()?.0.iter().map(|entry| Node::string(entry.key.clone(), entry.key_span))),
        ("values", [map]) => list(map.as_map()?.0.iter().map(|entry| entry.value.clone())),
        ("length", [value]) => number(match &value.value {
            Value::Scalar(_) => value.as_string()?.chars().count(),
            _ => value.children().count(),
        } as f64),
        ("max", [items]) => sorted(items, items.as_list()?.to_vec())?.pop().unwrap_or_default(),
        ("min", [items]) => sorted(items, items.as_list()?.to_vec())?.into_iter().next().unwrap_or_default(),
        ("sort", [items]) => list(sorted(items, items.as_list()?.to_vec())?),
        ("merge", maps) => {
            let mut merged = Node::map(Vec::new(), Span::NONE);
            for map in maps {
                for entry in &map.as_map()?.0 {
                    merged.make_map(&[], Span::NONE).insert(entry.clone());
                }
            }
            merged
        }
        ("not_null", values) => values.iter().find(|value| !value.is_null()).cloned().unwrap_or_default(),
        ("reverse", [value]) => match value.as_string() {
            Some(text) => string(&text.chars().rev().collect::<String>()),
            None => list(value.as_list()?.iter().rev().cloned()),
        },
        ("to_array", [value]) => {
            if value.as_list().is_some() {
                value.clone()
            } else {
                list([value.clone()])
            }
        }
        ("to_string", [value]) => {
            if value.as_string().is_some() {
                value.clone()
            } else {
                string(&value.to_go_json())
            }
        }
        ("to_number", [value]) => {
            as_number(value).or(value.as_string().and_then(|it| it.parse().ok())).map(number).unwrap_or_default()
        }
        ("type", [value]) => string(match &value.value {
            Value::Map(_) => "object",
            Value::List(_) => "array",
            _ if value.is_null() => "null",
            _ if value.as_bool().is_some() => "boolean",
            _ if value.as_string().is_some() => "string",
            _ => "number",
        }),
        _ => return None,
    })
}

/// For the functions that take `&expression`. `keys` are its values for the items.
pub fn call_with_keys(name: &str, items: &Node, keys: Vec<Node>) -> Outcome<Node> {
    if name == "map" && items.as_list().is_some() {
        return Ok(list(keys));
    }
    keys.iter().try_for_each(|key| known(key).map(drop))?;
    match (name, sorted(items, keys)) {
        ("sort_by", Some(sorted)) => Ok(list(sorted)),
        ("min_by", Some(sorted)) => Ok(sorted.into_iter().next().unwrap_or_default()),
        ("max_by", Some(mut sorted)) => Ok(sorted.pop().unwrap_or_default()),
        _ => Err(wrong_arguments(name)),
    }
}

/// None unless the keys are all numbers or all strings.
fn sorted(items: &Node, keys: Vec<Node>) -> Option<Vec<Node>> {
    let are_alike = keys.iter().all(|key| as_number(key).is_some()) || keys.iter().all(|key| key.as_string().is_some());
    let order = |a: &Node, b: &Node| -> Ordering {
        as_number(a).zip(as_number(b)).map_or_else(|| a.text().cmp(b.text()), |(a, b)| a.total_cmp(&b))
    };
    let mut pairs: Vec<(Node, &Node)> = keys.into_iter().zip(items.as_list().filter(|_| are_alike)?).collect();
    pairs.sort_by(|a, b| order(&a.0, &b.0));
    Some(pairs.into_iter().map(|(_, item)| item.clone()).collect())
}
