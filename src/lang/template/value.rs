//! What templates compute with. Go's types show through in `typeOf`, `printf` and in what a function
//! accepts, so those that a chart can tell apart are kept apart.

use std::cell::{Ref, RefCell};
use std::rc::Rc;

use smol_str::SmolStr;

use super::Text;
use crate::lang::go::semver::Version;
use crate::lang::go::time::Time;

/// Names a place in a values file. The caller hands these out, the user's before the chart's, so
/// the least of several is the one to blame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Source(pub u32);

impl Source {
    pub const NONE: Source = Source(u32::MAX);
    /// An answer that a real cluster might give differently.
    pub const CLUSTER: Source = Source(u32::MAX - 1);
}

#[derive(Clone, Debug)]
pub struct Value {
    pub data: Data,
    /// The setting that this is, or that it was computed from.
    pub source: Source,
}

#[derive(Clone, Debug)]
pub enum Data {
    /// What a map gives for a null or a missing key. It has no fields, and is no map.
    Nil,
    /// What a pipeline makes of nil. Each of its fields is missing too, and it passes for a map.
    Missing,
    Bool(bool),
    /// A literal, or a length.
    Int(i64),
    /// From arithmetic or `--set`.
    Int64(i64),
    /// Any number from a values file.
    Float(f64),
    Str(Text),
    Bytes(Text),
    List(Rc<List>, ListKind),
    /// Shared and mutable, as in Go.
    Map(Rc<Dict>, MapKind),
    Object(Rc<Object>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ListKind {
    Any,
    Strings,
    Ints,
    Lists,
    /// `.Capabilities.APIVersions`.
    Versions,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MapKind {
    Any,
    Strings,
    /// `.Values` and the top context, which have methods.
    Values,
    Files,
}

#[derive(Debug, Default)]
pub struct List {
    pub items: Vec<Value>,
    /// Go's nil slice, which JSON writes as null.
    pub is_nil: bool,
}

#[derive(Debug, Default)]
pub struct Dict {
    /// Sorted by key.
    entries: RefCell<Vec<(SmolStr, Value)>>,
    /// Go's nil map, which JSON writes as null and which cannot be set.
    pub is_nil: bool,
}

#[derive(Debug)]
pub enum Object {
    /// A struct: the name of its type, and its fields. Those in lower case are private.
    Record(&'static str, Vec<(&'static str, Value)>),
    /// With the text that it was read from.
    Version(Version, SmolStr),
    Time(Time),
    /// The real and the imaginary part. Only a literal gives one.
    Complex(f64, f64),
}

impl Dict {
    pub fn entries(&self) -> Ref<'_, Vec<(SmolStr, Value)>> {
        self.entries.borrow()
    }

    fn place(&self, key: &str) -> Result<usize, usize> {
        // Keys are short and mostly differ at once, so this beats a call of `memcmp`.
        self.entries().binary_search_by(|(known, _)| known.bytes().cmp(key.bytes()))
    }

    pub fn get(&self, key: &str) -> Option<Value> {
        self.place(key).ok().map(|index| self.entries()[index].1.clone())
    }

    /// Returns the value that was there.
    pub fn set(&self, key: &str, value: Value) -> Option<Value> {
        match self.place(key) {
            Ok(index) => return Some(std::mem::replace(&mut self.entries.borrow_mut()[index].1, value.stored())),
            Err(index) => self.entries.borrow_mut().insert(index, (key.into(), value.stored())),
        }
        None
    }

    pub fn remove(&self, key: &str) -> Option<Value> {
        self.place(key).ok().map(|index| self.entries.borrow_mut().remove(index).1)
    }

    pub fn retain(&self, mut keep: impl FnMut(&Value) -> bool) {
        self.entries.borrow_mut().retain(|(_, value)| keep(value));
    }
}

/// A loop can nest lists deeper than the stack could follow, so they are freed without recursion.
fn release(mut pending: Vec<Value>) {
    while let Some(value) = pending.pop() {
        match value.data {
            Data::List(list, _) => {
                pending.extend(Rc::into_inner(list).into_iter().flat_map(|mut list| std::mem::take(&mut list.items)))
            }
            Data::Map(dict, _) => {
                if let Some(dict) = Rc::into_inner(dict) {
                    pending
                        .extend(dict.entries.take().into_iter().map(|(_, value)| value).filter(Value::is_collection));
                }
            }
            _ => {}
        }
    }
}

impl Drop for List {
    fn drop(&mut self) {
        release(std::mem::take(&mut self.items));
    }
}

impl Drop for Dict {
    fn drop(&mut self) {
        release(self.entries.get_mut().drain(..).map(|(_, value)| value).filter(Value::is_collection).collect());
    }
}

impl Value {
    pub const NIL: Value = Value::new(Data::Nil, Source::NONE);
    pub const MISSING: Value = Value::new(Data::Missing, Source::NONE);

    pub const fn new(data: Data, source: Source) -> Value {
        Value { data, source }
    }

    pub fn with_source(self, source: Source) -> Value {
        Value { source, ..self }
    }

    pub fn list(kind: ListKind, items: impl IntoIterator<Item = Value>) -> Value {
        Data::List(Rc::new(List { items: items.into_iter().map(Value::stored).collect(), is_nil: false }), kind).into()
    }

    pub fn nil_list(kind: ListKind) -> Value {
        Data::List(Rc::new(List { items: Vec::new(), is_nil: true }), kind).into()
    }

    /// Of two entries with one key, the later wins.
    pub fn map<K: Into<SmolStr>>(kind: MapKind, entries: impl IntoIterator<Item = (K, Value)>) -> Value {
        let mut entries: Vec<(SmolStr, Value)> =
            entries.into_iter().map(|(key, value)| (key.into(), value.stored())).collect();
        if !entries.is_sorted_by(|a, b| a.0 < b.0) {
            entries.reverse();
            entries.sort_by(|a, b| a.0.cmp(&b.0));
            entries.dedup_by(|a, b| a.0 == b.0);
        }
        Data::Map(Rc::new(Dict { entries: RefCell::new(entries), is_nil: false }), kind).into()
    }

    pub fn empty_map() -> Value {
        Data::Map(Rc::default(), MapKind::Any).into()
    }

    pub fn nil_map(kind: MapKind) -> Value {
        Data::Map(Rc::new(Dict { entries: RefCell::default(), is_nil: true }), kind).into()
    }

    pub fn record(type_name: &'static str, fields: Vec<(&'static str, Value)>) -> Value {
        Object::Record(type_name, fields).into()
    }

    /// The same map under another type.
    pub fn retyped(&self, kind: MapKind) -> Value {
        match &self.data {
            Data::Map(dict, _) => Value::new(Data::Map(dict.clone(), kind), self.source),
            _ => self.clone(),
        }
    }

    /// As a collection holds it.
    fn stored(self) -> Value {
        if self.is_nil() { Value::new(Data::Nil, self.source) } else { self }
    }

    /// As a pipeline yields it.
    pub(super) fn yielded(self) -> Value {
        if self.is_nil() { Value::new(Data::Missing, self.source) } else { self }
    }

    pub fn is_nil(&self) -> bool {
        matches!(self.data, Data::Nil | Data::Missing)
    }

    pub fn is_collection(&self) -> bool {
        matches!(self.data, Data::List(..) | Data::Map(..))
    }

    /// For `if`. Sprig's `empty` is the opposite.
    pub fn is_true(&self) -> bool {
        match &self.data {
            Data::Nil | Data::Missing => false,
            Data::Bool(value) => *value,
            Data::Int(int) | Data::Int64(int) => *int != 0,
            Data::Float(float) => *float != 0.0,
            Data::Str(text) | Data::Bytes(text) => !text.text.is_empty(),
            Data::List(list, _) => !list.items.is_empty(),
            Data::Map(dict, _) => !dict.entries().is_empty(),
            Data::Object(object) => !matches!(**object, Object::Complex(0.0, 0.0)),
        }
    }

    pub fn as_text(&self) -> Option<&Text> {
        if let Data::Str(text) = &self.data { Some(text) } else { None }
    }

    pub fn as_dict(&self) -> Option<&Dict> {
        if let Data::Map(dict, _) = &self.data { Some(dict) } else { None }
    }

    pub fn as_list(&self) -> Option<&[Value]> {
        if let Data::List(list, _) = &self.data { Some(&list.items) } else { None }
    }

    pub fn as_int(&self) -> Option<i64> {
        if let Data::Int(int) | Data::Int64(int) = self.data { Some(int) } else { None }
    }

    pub(super) fn as_object(&self) -> Option<&Object> {
        if let Data::Object(object) = &self.data { Some(object) } else { None }
    }

    /// Empty unless this is a string.
    pub fn str(&self) -> &str {
        self.as_text().map_or("", |text| &text.text)
    }

    /// Zero unless this is an integer.
    pub(super) fn int(&self) -> i64 {
        self.as_int().unwrap_or(0)
    }

    pub fn get(&self, key: &str) -> Option<Value> {
        self.as_dict()?.get(key)
    }

    /// A copy, so that the map may change while they are gone through. None unless this is a map.
    pub fn entries(&self) -> Vec<(SmolStr, Value)> {
        self.as_dict().map(|dict| dict.entries().clone()).unwrap_or_default()
    }

    /// Tells a collection from all others that are alive.
    pub(super) fn address(&self) -> Option<usize> {
        match &self.data {
            Data::List(list, _) => Some(Rc::as_ptr(list) as usize),
            Data::Map(dict, _) => Some(Rc::as_ptr(dict) as usize),
            _ => None,
        }
    }

    /// Shares no map with the original. The value must be known to be finite.
    pub fn deep_copy(&self) -> Value {
        let copy = match &self.data {
            Data::List(list, kind) if list.items.iter().any(Value::is_collection) => {
                Value::list(*kind, list.items.iter().map(Value::deep_copy))
            }
            Data::Map(dict, kind) if !dict.is_nil => {
                let entries = dict.entries().iter().map(|(key, value)| (key.clone(), value.deep_copy())).collect();
                Data::Map(Rc::new(Dict { entries: RefCell::new(entries), is_nil: false }), *kind).into()
            }
            _ => return self.clone(),
        };
        copy.with_source(self.source)
    }

    /// Go's `reflect.DeepEqual`. The values must be known to be finite.
    pub(super) fn same(&self, other: &Value) -> bool {
        match (&self.data, &other.data) {
            (Data::Bool(a), Data::Bool(b)) => a == b,
            (Data::Int(a), Data::Int(b)) | (Data::Int64(a), Data::Int64(b)) => a == b,
            (Data::Float(a), Data::Float(b)) => a == b,
            (Data::Str(a), Data::Str(b)) | (Data::Bytes(a), Data::Bytes(b)) => a.text == b.text,
            (Data::List(a, a_kind), Data::List(b, b_kind)) => {
                (a_kind, a.is_nil, a.items.len()) == (b_kind, b.is_nil, b.items.len())
                    && a.items.iter().zip(&b.items).all(|(a, b)| a.same(b))
            }
            (Data::Map(a, a_kind), Data::Map(b, b_kind)) => {
                (a_kind, a.is_nil, a.entries().len()) == (b_kind, b.is_nil, b.entries().len())
                    && a.entries().iter().zip(b.entries().iter()).all(|(a, b)| a.0 == b.0 && a.1.same(&b.1))
            }
            (Data::Object(_), Data::Object(_)) => self.type_name() == other.type_name() && self.show() == other.show(),
            _ => self.is_nil() && other.is_nil(),
        }
    }

    /// As `%T` prints it.
    pub(super) fn type_name(&self) -> &'static str {
        match &self.data {
            Data::Nil | Data::Missing => "<nil>",
            Data::Bytes(_) => "[]uint8",
            Data::List(_, ListKind::Any) => "[]interface {}",
            Data::List(_, ListKind::Strings) => "[]string",
            Data::List(_, ListKind::Ints) => "[]int",
            Data::List(_, ListKind::Lists) => "[][]interface {}",
            Data::List(_, ListKind::Versions) => "common.VersionSet",
            Data::Map(_, MapKind::Any) => "map[string]interface {}",
            Data::Map(_, MapKind::Strings) => "map[string]string",
            Data::Map(_, MapKind::Values) => "common.Values",
            Data::Map(_, MapKind::Files) => "engine.files",
            Data::Object(object) => match **object {
                Object::Record(name, _) => name,
                Object::Version(..) => "*semver.Version",
                Object::Time(_) => "time.Time",
                Object::Complex(..) => "complex128",
            },
            _ => self.kind(),
        }
    }

    /// As `kindOf` names it.
    pub(super) fn kind(&self) -> &'static str {
        match &self.data {
            Data::Nil | Data::Missing => "invalid",
            Data::Bool(_) => "bool",
            Data::Int(_) => "int",
            Data::Int64(_) => "int64",
            Data::Float(_) => "float64",
            Data::Str(_) => "string",
            Data::Bytes(_) | Data::List(..) => "slice",
            Data::Map(..) => "map",
            Data::Object(object) if matches!(**object, Object::Complex(..)) => "complex128",
            Data::Object(_) if self.type_name().starts_with('*') => "ptr",
            Data::Object(_) => "struct",
        }
    }

    /// "a list", "a float64": for messages.
    pub(super) fn describe(&self) -> String {
        match &self.data {
            Data::Nil | Data::Missing => "nothing".to_owned(),
            Data::List(_, ListKind::Any) => "a list".to_owned(),
            Data::Map(_, MapKind::Any) => "a map".to_owned(),
            Data::Int(_) | Data::Int64(_) | Data::Map(_, MapKind::Files) => format!("an {}", self.type_name()),
            _ => format!("a {}", self.type_name()),
        }
    }
}

macro_rules! conversions {
    ($($from:ty => $data:expr),* $(,)?) => {$(
        impl From<$from> for Value {
            fn from(value: $from) -> Value {
                Value::new($data(value), Source::NONE)
            }
        }
    )*};
}

conversions! {
    Data => std::convert::identity,
    bool => Data::Bool,
    f64 => Data::Float,
    &str => |text| Data::Str(Text::new(text)),
    String => |text| Data::Str(Text::new(text)),
    SmolStr => |text| Data::Str(Text::new(text)),
    Object => |object| Data::Object(Rc::new(object)),
}
