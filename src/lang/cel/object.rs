//! The YAML tree as values. A map is read where it lies, and typed by its schema if it has one.

use std::sync::Arc;

use super::value::{List, Order};
use super::{Budget, Outcome, Value, library};
use crate::base::placeholder::UNKNOWN;
use crate::base::source::Span;
use crate::base::yaml::{self, Entry, Kind, Node, Scalar};
use crate::kube::is_placeholder;

#[derive(Clone, Copy, Debug)]
pub struct Object<'a> {
    pub node: &'a Node,
    /// The OpenAPI v3 schema of the node, as a CRD has it.
    schema: Option<&'a Node>,
    /// Where the node's key is written. None unless the node is watched.
    place: Option<Span>,
    /// Whether a field that is null counts as set.
    keeps_nulls: bool,
}

impl<'a> Value<'a> {
    /// Data without a schema, as an admission policy sees it.
    pub fn of(node: &'a Node) -> Value<'a> {
        Object { node, schema: None, place: None, keeps_nulls: false }.read()
    }

    /// Like [`Value::of`], and reading its fields sets [`Scope::last_read`](super::Scope::last_read).
    /// `place` stands for a field that it lacks.
    pub fn watched(node: &'a Node, place: Span) -> Value<'a> {
        Object { node, schema: None, place: Some(place), keeps_nulls: false }.read()
    }

    /// Like [`Value::watched`], for the JSON that a webhook is sent, where a field may be null.
    pub fn sent(node: &'a Node) -> Value<'a> {
        Object { node, schema: None, place: Some(Span::NONE), keeps_nulls: true }.read()
    }

    /// Data as a CRD's rule sees it. `schema` is the node's own part of `openAPIV3Schema`, which
    /// decides on int or double, formats, list types and escaped names. It is watched. Defaults
    /// are for the caller to fill in.
    pub fn typed(node: &'a Node, schema: &'a Node) -> Value<'a> {
        Object { node, schema: Some(schema), place: Some(Span::NONE), keeps_nulls: false }.read()
    }

    /// The map of the tree that this value stands for.
    pub fn node(&self) -> Option<&'a Node> {
        if let Value::Object(object) = self { Some(object.node) } else { None }
    }

    /// Where a map of a watched object starts.
    pub fn place(&self) -> Span {
        if let Value::Object(Object { place: Some(place), .. }) = self { *place } else { Span::NONE }
    }

    /// The value as data. What is unknown becomes a placeholder again.
    pub fn to_node(&self) -> Outcome<Node> {
        Ok(match self {
            Value::Object(object) => object.node.clone(),
            Value::Unknown => Node::string(UNKNOWN, Span::NONE),
            Value::String(text) => Node::string(text.clone(), Span::NONE),
            Value::List(_) => {
                Node::list(self.items()?.iter().map(Value::to_node).collect::<Outcome<Vec<_>>>()?, Span::NONE)
            }
            Value::Map(pairs) => {
                let fields = pairs.iter().map(|(key, value)| Ok((library::show(key)?, value.to_node()?)));
                Node::fields(fields.collect::<Outcome<Vec<_>>>()?, Span::NONE)
            }
            _ => Node::scalar(Scalar::plain(library::show(self)?), Span::NONE),
        })
    }
}

impl<'a> Object<'a> {
    fn hint(&self, key: &str) -> Option<&'a str> {
        self.schema?[key].as_str()
    }

    fn read(self) -> Value<'a> {
        match &self.node.value {
            yaml::Value::Map(_) => Value::Object(self),
            yaml::Value::Scalar(scalar) => self.scalar(scalar),
            yaml::Value::List(items) => {
                let schema = self.schema.and_then(|schema| schema.get("items"));
                let items = items.iter().map(|node| {
                    let place = self.place.map(|outer| item_place(node).or(outer));
                    Object { node, schema, place, ..self }.read()
                });
                let is_unordered = matches!(self.hint("x-kubernetes-list-type"), Some("set" | "map"));
                let order = if is_unordered { Order::Any } else { Order::Fixed };
                Value::List(Arc::new(List { items: items.collect(), order }))
            }
        }
    }

    fn scalar(&self, scalar: &Scalar) -> Value<'a> {
        match scalar.kind {
            Kind::Null => Value::Null,
            Kind::Bool => self.node.is_true().into(),
            Kind::Int | Kind::Float => {
                let double = scalar.as_float().unwrap_or(f64::NAN);
                // On its way through JSON, 1.0 becomes 1.
                let whole = scalar.as_int().or((double.fract() == 0.0).then_some(double as i128));
                let int = whole.and_then(|int| i64::try_from(int).ok()).filter(|_| self.hint("type") != Some("number"));
                int.map_or(Value::Double(double), Value::Int)
            }
            _ if is_placeholder(&scalar.text) => Value::Unknown,
            // A value that does not fit its format is a fault of its own.
            _ => match self.hint("format") {
                Some("duration") => library::duration(&scalar.text),
                Some("date") => library::timestamp(&format!("{}T00:00:00Z", scalar.text)),
                Some("date-time") => library::timestamp(&scalar.text),
                Some("byte") => {
                    data_encoding::BASE64.decode(scalar.text.as_bytes()).ok().map(|it| Value::Bytes(it.into()))
                }
                _ => Some(Value::String(scalar.text.clone())),
            }
            .unwrap_or(Value::Unknown),
        }
    }

    fn value(&self, entry: &'a Entry) -> Value<'a> {
        let schema = self.schema.and_then(|it| it["properties"].get(&entry.key).or(it.get("additionalProperties")));
        Object { node: &entry.value, schema, place: self.place.map(|outer| entry.span().or(outer)), ..*self }.read()
    }

    /// The server drops a field that is null.
    fn is_set(&self, entry: &Entry) -> bool {
        self.keeps_nulls
            || !entry.value.is_null()
            || self.schema.is_some_and(|schema| schema["additionalProperties"]["nullable"].is_true())
    }

    fn entry(&self, key: &str) -> Option<&'a Entry> {
        let is_escaped = key.contains("__") && self.schema.is_some_and(|schema| schema.get("properties").is_some());
        if is_escaped { self.node.entry(&unescape(key)) } else { self.node.entry(key) }
    }

    pub(super) fn get(&self, key: &str, budget: &mut Budget) -> Outcome<Option<Value<'a>>> {
        let entry = self.entry(key).filter(|entry| self.is_set(entry));
        let size = entry.map_or(0, |entry| entry.value.items().len() + entry.value.text().len() / 64);
        budget.spend(self.node.entries().len() / 16 + size / 4)?;
        Ok(entry.map(|entry| self.value(entry)))
    }

    pub(super) fn entries(&self) -> Vec<(Value<'a>, Value<'a>)> {
        let entries = self.node.entries().iter().filter(|entry| self.is_set(entry));
        entries.map(|entry| (key_of(entry), self.value(entry))).collect()
    }

    pub(super) fn place_of(&self, key: &str) -> Span {
        self.place.map_or(Span::NONE, |own| self.entry(key).map_or(own, |entry| entry.span().or(own)))
    }
}

/// Where to point for an item of a list: at its name, or else at its first entry.
fn item_place(item: &Node) -> Span {
    item.entry("name").or(item.entries().first()).map_or(item.span, Entry::span)
}

fn key_of<'a>(entry: &Entry) -> Value<'a> {
    if entry.key.contains("${") { Value::Unknown } else { Value::String(entry.key.clone()) }
}

/// `x__dash__y` is `x-y`, and `__namespace__` is `namespace`.
fn unescape(name: &str) -> String {
    let mut plain = String::new();
    let mut rest = name;
    while let Some((before, after)) = rest.split_once("__")
        && let Some((word, after)) = after.split_once("__")
    {
        let meant = match word {
            "underscores" => "__",
            "dot" => ".",
            "dash" => "-",
            "slash" => "/",
            reserved => reserved,
        };
        plain.extend([before, meant]);
        rest = after;
    }
    plain + rest
}
