//! Reads typed settings from the tree with serde, keeping spans for values and for errors.

use std::cell::Cell;
use std::cmp::Ordering;
use std::fmt;

use serde::de::value::{MapAccessDeserializer, SeqDeserializer, StrDeserializer};
use serde::de::{self, Deserialize, DeserializeOwned, DeserializeSeed, IntoDeserializer, Visitor};

use super::{Entry, Kind, Node, Parsed, Value};
use crate::base::diagnostic::Finding;
use crate::base::source::{File, Span};
use crate::base::typo;

/// Reads a `T`. A field of type [`Node`] or [`Spanned`] keeps its origin.
pub fn deserialize<T: DeserializeOwned>(node: &Node) -> Result<T, Box<Finding>> {
    T::deserialize(Reader(node)).map_err(|error| error.at(node.span).0)
}

/// The one document in a file of seaworthy's own, such as its config. `off` is a string there.
pub fn own_file(file: &File) -> Result<Node, Box<Finding>> {
    let Parsed { documents, problems: mut errors, .. } = super::parse(file);
    let root = documents.first().map(|document| document.read_own(&mut errors));
    if let Some(error) = errors.into_iter().next() {
        return Err(error.finding);
    }
    if let Some(second) = documents.get(1) {
        let finding = Finding::error(second.root.span, "this file must hold one YAML document");
        return Err(Box::new(finding.key("several-documents", &[])));
    }
    Ok(root.unwrap_or_default())
}

/// Reads one of the tables that are embedded in the program. Tests load each, so a bad one never ships.
pub fn table<T: DeserializeOwned>(text: &str) -> T {
    own_file(&File::detached(text))
        .and_then(|root| deserialize(&root))
        .unwrap_or_else(|error| panic!("an embedded table is invalid: {error:?}"))
}

/// A value together with where it was written. Only the value counts in comparisons.
#[derive(Clone, Debug)]
pub struct Spanned<T> {
    pub value: T,
    pub span: Span,
}

impl<T: PartialEq> PartialEq for Spanned<T> {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl<T: Eq> Eq for Spanned<T> {}

impl<T: Ord> PartialOrd for Spanned<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T: Ord> Ord for Spanned<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.value.cmp(&other.value)
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for Spanned<T> {
    fn deserialize<D: de::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let node = Node::deserialize(deserializer)?;
        Ok(Spanned { value: deserialize_within(&node)?, span: node.span })
    }
}

/// Like [`deserialize`], for use in an implementation of `Deserialize`. An error keeps its place and its help.
pub fn deserialize_within<T: DeserializeOwned, E: de::Error>(node: &Node) -> Result<T, E> {
    T::deserialize(Reader(node)).map_err(|error| {
        let message = error.0.message.clone();
        FAILURE.set(Some(error.0));
        E::custom(message)
    })
}

/// serde's data model has no room for spans, so a node is asked for by this name and handed over
/// beside it, as is an error from inside a [`Spanned`].
const NODE: &str = "$node";
thread_local! {
    static HANDOVER: Cell<Option<Node>> = const { Cell::new(None) };
    static FAILURE: Cell<Option<Box<Finding>>> = const { Cell::new(None) };
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: de::Deserializer<'de>>(deserializer: D) -> Result<Node, D::Error> {
        struct Receiver;
        impl Visitor<'_> for Receiver {
            type Value = Node;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a YAML node")
            }

            fn visit_unit<E: de::Error>(self) -> Result<Node, E> {
                HANDOVER.take().ok_or_else(|| E::custom("a YAML node cannot be read here"))
            }
        }
        deserializer.deserialize_newtype_struct(NODE, Receiver)
    }
}

#[derive(Debug)]
struct Error(Box<Finding>);

impl Error {
    fn at(mut self, span: Span) -> Error {
        self.0.span = self.0.span.or(span);
        self
    }

    /// An error that has no span yet. [`Error::at`] adds the span of the innermost node.
    fn new(message: impl Into<String>, code: &'static str, names: &[&str]) -> Error {
        Error(Box::new(Finding::error(Span::NONE, message).key(code, names)))
    }

    fn suggesting(self, written: &str, expected: &[&str]) -> Error {
        let help = typo::did_you_mean(written, expected.iter().copied())
            .unwrap_or_else(|| format!("expected one of: {}", expected.join(", ")));
        Error(Box::new(self.0.help(help)))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for Error {}

impl de::Error for Error {
    /// serde's own wording names Rust types.
    fn invalid_type(_: de::Unexpected, _: &dyn de::Expected) -> Error {
        Error::new("this kind of value does not belong here", "wrong-type", &[])
    }

    fn custom<T: fmt::Display>(message: T) -> Error {
        match FAILURE.take() {
            Some(inner) => Error(inner),
            None => Error::new(message.to_string(), "invalid-value", &[]),
        }
    }

    fn unknown_field(field: &str, expected: &'static [&'static str]) -> Error {
        Error::new(format!("unknown key `{field}`"), "unknown-key", &[field]).suggesting(field, expected)
    }

    fn unknown_variant(variant: &str, expected: &'static [&'static str]) -> Error {
        Error::new(format!("unknown value `{variant}`"), "unknown-value", &[]).suggesting(variant, expected)
    }

    fn missing_field(field: &'static str) -> Error {
        Error::new(format!("the key `{field}` is missing"), "key-required", &[field])
    }

    fn duplicate_field(field: &'static str) -> Error {
        let message = format!("the key `{field}` is given twice, perhaps under its other name");
        Error::new(message, "key-given-twice", &[field])
    }
}

/// What YAML 1.1 reads as a boolean, whatever its case and quotes.
fn boolean(text: &str) -> Option<bool> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" => Some(true),
        "false" | "no" | "off" => Some(false),
        _ => None,
    }
}

/// Implements the methods that read a whole number, which may stand in quotes.
macro_rules! deserialize_integers {
    ($($method:ident $visit:ident $type:ty),*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            let expected = || self.expected(&format!("a whole number from {} to {}", <$type>::MIN, <$type>::MAX));
            visitor.$visit(self.0.text().parse().map_err(|_| expected())?)
        }
    )*};
}

/// Reads a value in any ordinary spelling. The type that is asked for says what is meant.
#[derive(Clone, Copy)]
struct Reader<'a>(&'a Node);

impl Reader<'_> {
    fn expected(self, what: &str) -> Error {
        let found = if self.0.is_null() { "nothing" } else { self.0.type_name() };
        Error::new(format!("expected {what}, found {found}"), "wrong-type", &[]).at(self.0.span)
    }
}

impl<'de> IntoDeserializer<'de, Error> for Reader<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> de::Deserializer<'de> for Reader<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let result = match &self.0.value {
            Value::List(_) => self.deserialize_seq(visitor),
            Value::Map(_) => self.deserialize_map(visitor),
            Value::Scalar(scalar) => match (scalar.kind, scalar.as_int().and_then(|int| i64::try_from(int).ok())) {
                (Kind::Null, _) => visitor.visit_unit(),
                (Kind::Bool, _) => visitor.visit_bool(self.0.is_true()),
                (_, Some(int)) => visitor.visit_i64(int),
                (Kind::Int | Kind::Float, None) => visitor.visit_f64(scalar.as_float().unwrap_or(f64::NAN)),
                (Kind::Str | Kind::Timestamp, None) => visitor.visit_str(&scalar.text),
            },
        };
        result.map_err(|error| error.at(self.0.span))
    }

    /// Takes any scalar as it is written, so that `kubernetes: 1.30` needs no quotes.
    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let text = self.0.as_str().ok_or_else(|| self.expected("a string"))?;
        visitor.visit_str(text).map_err(|error: Error| error.at(self.0.span))
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_str(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.0.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    /// A key without a value is false.
    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let value = if self.0.is_null() { Some(false) } else { boolean(self.0.text()) };
        visitor.visit_bool(value.ok_or_else(|| self.expected("`true` or `false`"))?)
    }

    deserialize_integers!(
        deserialize_u8 visit_u8 u8, deserialize_u16 visit_u16 u16, deserialize_u32 visit_u32 u32,
        deserialize_u64 visit_u64 u64, deserialize_i32 visit_i32 i32, deserialize_i64 visit_i64 i64
    );

    /// A key without a value is an empty list, and a single item needs no brackets.
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let is_single = self.0.as_list().is_none() && !self.0.is_null();
        let items = if is_single { std::slice::from_ref(self.0) } else { self.0.items() };
        visitor.visit_seq(SeqDeserializer::new(items.iter().map(Reader))).map_err(|error| error.at(self.0.span))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.0.as_map().is_none() && !self.0.is_null() {
            return Err(self.expected("a map"));
        }
        visitor.visit_map(Entries { rest: self.0.entries(), value: None }).map_err(|error| error.at(self.0.span))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.deserialize_map(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &'static str, visitor: V) -> Result<V::Value, Error> {
        if name != NODE {
            return visitor.visit_newtype_struct(self);
        }
        HANDOVER.set(Some(self.0.clone()));
        visitor.visit_unit()
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let result = match (self.0.as_str(), self.0.entries()) {
            (Some(written), _) => {
                // Tools that follow YAML 1.1 write `off` back as `false`.
                let name = variants
                    .iter()
                    .copied()
                    .find(|variant| {
                        variant.eq_ignore_ascii_case(written) || (*variant == "off" && boolean(written) == Some(false))
                    })
                    .unwrap_or(written);
                visitor.visit_enum(StrDeserializer::new(name))
            }
            (None, rest @ [_]) => visitor.visit_enum(MapAccessDeserializer::new(Entries { rest, value: None })),
            _ => Err(self.expected(&format!("one of {}", variants.join(", ")))),
        };
        result.map_err(|error| error.at(self.0.span))
    }

    serde::forward_to_deserialize_any! {
        i8 i16 f32 f64 char bytes byte_buf unit unit_struct tuple tuple_struct identifier ignored_any
    }
}

struct Entries<'a> {
    rest: &'a [Entry],
    value: Option<&'a Node>,
}

impl<'de> de::MapAccess<'de> for Entries<'_> {
    type Error = Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>, Error> {
        let Some((entry, rest)) = self.rest.split_first() else { return Ok(None) };
        self.rest = rest;
        self.value = Some(&entry.value);
        let key = Node::string(entry.key.clone(), entry.key_span);
        seed.deserialize(Reader(&key)).map(Some).map_err(|error| error.at(entry.key_span))
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, Error> {
        let value = self.value.take().ok_or_else(|| <Error as de::Error>::custom("a value without a key"))?;
        seed.deserialize(Reader(value)).map_err(|error| error.at(value.span))
    }
}
