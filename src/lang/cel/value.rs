//! The values of expressions.

use std::sync::Arc;

use smol_str::SmolStr;

use super::library::Opaque;
use super::object::Object;
use super::{Budget, Error, Outcome, Type};
use crate::base::source::Span;

#[derive(Clone, Debug)]
pub enum Value<'a> {
    /// A placeholder. It can be passed around, but not looked at.
    Unknown,
    Null,
    Bool(bool),
    Int(i64),
    Uint(u64),
    Double(f64),
    String(SmolStr),
    Bytes(Arc<[u8]>),
    List(Arc<List<'a>>),
    Map(Arc<[(Value<'a>, Value<'a>)]>),
    /// A map of the YAML tree.
    Object(Object<'a>),
    Optional(Option<Arc<Value<'a>>>),
    /// Seconds since 1970, nanoseconds, and seconds east of UTC.
    Timestamp(i64, u32, i32),
    /// In nanoseconds.
    Duration(i64),
    Type(Type),
    Opaque(Arc<Opaque>),
}

#[derive(Debug)]
pub struct List<'a> {
    pub items: Vec<Value<'a>>,
    pub order: Order,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Fixed,
    /// `x-kubernetes-list-type` is `set` or `map`, so order does not count.
    Any,
    /// It may have more items than are known.
    Open,
}

impl<'a> Value<'a> {
    pub fn list(items: Vec<Value<'a>>) -> Value<'a> {
        Value::List(Arc::new(List { items, order: Order::Fixed }))
    }

    /// A list that may have more items than these.
    pub fn open_list(items: Vec<Value<'a>>) -> Value<'a> {
        Value::List(Arc::new(List { items, order: Order::Open }))
    }

    pub fn record(fields: impl IntoIterator<Item = (&'static str, Value<'a>)>) -> Value<'a> {
        Value::Map(fields.into_iter().map(|(key, value)| (key.into(), value)).collect())
    }

    pub fn optional(inner: Option<Value<'a>>) -> Value<'a> {
        Value::Optional(inner.map(Arc::new))
    }

    pub fn kind(&self) -> Type {
        match self {
            Value::Unknown => Type::Dyn,
            Value::Null => Type::Null,
            Value::Bool(_) => Type::Bool,
            Value::Int(_) => Type::Int,
            Value::Uint(_) => Type::Uint,
            Value::Double(_) => Type::Double,
            Value::String(_) => Type::String,
            Value::Bytes(_) => Type::Bytes,
            Value::List(_) => Type::List,
            Value::Map(_) | Value::Object(_) => Type::Map,
            Value::Optional(_) => Type::Optional,
            Value::Timestamp(..) => Type::Timestamp,
            Value::Duration(_) => Type::Duration,
            Value::Type(_) => Type::Type,
            Value::Opaque(opaque) => opaque.kind(),
        }
    }

    pub fn expect(&self, wanted: Type) -> Outcome<&Value<'a>> {
        match self.kind() {
            Type::Dyn => Err(Error::Unknown),
            found if found == wanted => Ok(self),
            found => Err(Error::Failed(format!("expected {}, found {}", wanted.name(), found.name()))),
        }
    }

    pub fn truth(&self) -> Outcome<bool> {
        self.expect(Type::Bool).map(|value| matches!(value, Value::Bool(true)))
    }

    /// Empty unless it is a string.
    pub fn str(&self) -> &str {
        if let Value::String(text) = self { text } else { "" }
    }

    /// An integer, or the nanoseconds of a duration or timestamp.
    pub(super) fn wide(&self) -> i128 {
        match *self {
            Value::Int(int) | Value::Duration(int) => int.into(),
            Value::Uint(int) => int.into(),
            Value::Timestamp(seconds, nanoseconds, _) => i128::from(seconds) * 1_000_000_000 + i128::from(nanoseconds),
            _ => 0,
        }
    }

    pub(super) fn double(&self) -> f64 {
        if let Value::Double(double) = self { *double } else { self.wide() as f64 }
    }

    /// All the items of a list.
    pub fn items(&self) -> Outcome<&[Value<'a>]> {
        match self.expect(Type::List)? {
            Value::List(list) if list.order != Order::Open => Ok(&list.items),
            _ => Err(Error::Unknown),
        }
    }

    /// The items of a list that are known.
    pub fn known_items(&self) -> &[Value<'a>] {
        if let Value::List(list) = self { &list.items } else { &[] }
    }

    /// None unless it is a map.
    pub(super) fn entries(&self) -> Vec<(Value<'a>, Value<'a>)> {
        match self {
            Value::Map(pairs) => pairs.to_vec(),
            Value::Object(object) => object.entries(),
            _ => Vec::new(),
        }
    }

    /// What an optional holds.
    pub(super) fn inner(&self) -> Outcome<Option<Value<'a>>> {
        let Value::Optional(Some(inner)) = self.expect(Type::Optional)? else { return Ok(None) };
        Ok(Some(Value::clone(inner)))
    }

    /// The value of a key, or the item at an index.
    pub(super) fn get(&self, key: &Value, budget: &mut Budget) -> Outcome<Option<Value<'a>>> {
        match (self, key) {
            (Value::Object(object), Value::String(key)) => object.get(key, budget),
            (Value::Object(_), _) => Ok(None),
            (Value::Map(pairs), _) => {
                Ok(budget.position(pairs.iter().map(|pair| &pair.0), key)?.map(|position| pairs[position].1.clone()))
            }
            (Value::List(_), Value::Int(_) | Value::Uint(_) | Value::Double(_)) if key.double().fract() == 0.0 => {
                Ok(self.items()?.get(key.double() as usize).filter(|_| key.double() >= 0.0).cloned())
            }
            (Value::List(_), _) => key.expect(Type::Int).map(|_| None),
            _ => self.expect(Type::Map).map(|_| None),
        }
    }

    /// Where a watched object has this key, or would have it.
    pub(super) fn place_of(&self, key: &Value) -> Span {
        if let Value::Object(object) = self { object.place_of(key.str()) } else { Span::NONE }
    }

    /// What it costs to go over it once, without what its items hold.
    pub(super) fn bulk(&self) -> usize {
        match self {
            Value::String(text) => text.len() / 16,
            Value::Bytes(bytes) => bytes.len() / 16,
            Value::List(list) => list.items.len() / 4,
            Value::Map(pairs) => pairs.len() / 4,
            Value::Object(object) => object.node.entries().len() / 16,
            Value::Opaque(opaque) => opaque.bulk(),
            _ => 0,
        }
    }
}

impl From<bool> for Value<'_> {
    fn from(truth: bool) -> Self {
        Value::Bool(truth)
    }
}

impl From<usize> for Value<'_> {
    fn from(count: usize) -> Self {
        Value::Int(count as i64)
    }
}

impl From<&str> for Value<'_> {
    fn from(text: &str) -> Self {
        Value::String(text.into())
    }
}

impl From<String> for Value<'_> {
    fn from(text: String) -> Self {
        Value::String(text.into())
    }
}

impl From<Opaque> for Value<'_> {
    fn from(opaque: Opaque) -> Self {
        Value::Opaque(Arc::new(opaque))
    }
}
