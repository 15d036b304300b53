//! Before the server validates a custom object, it drops nulls and fills in defaults.
//!
//! Follows algorithm.go and prunenulls.go in Kubernetes 1.34's
//! apiextensions-apiserver/pkg/apiserver/schema/defaulting.

use crate::base::source::Span;
use crate::base::yaml::{Entry, Node, Value};
use crate::kube::schema::Schema;

/// A JSON schema that refers to itself could have defaults within defaults for ever.
const MAX_NESTED_DEFAULTS: usize = 8;
const MAX_DEFAULTS: usize = 100_000;

/// The node with its defaults, or None if nothing changes.
pub fn apply_defaults(node: &Node, schema: &Schema, keeps_nulls: bool) -> Option<Node> {
    Defaulter { keeps_nulls, defaults_left: MAX_DEFAULTS }.apply(node, schema, 0)
}

struct Defaulter {
    keeps_nulls: bool,
    defaults_left: usize,
}

impl Defaulter {
    /// `nested` is the number of defaults that the node lies in.
    fn apply(&mut self, node: &Node, schema: &Schema, nested: usize) -> Option<Node> {
        match &node.value {
            Value::Scalar(_) if node.is_null() && !schema.nullable => self.default(schema, nested),
            Value::Scalar(_) => None,
            Value::List(_) => node.with_children(|item| self.apply(item, schema.item()?, nested)),
            Value::Map(_) => self.apply_to_map(node, schema, nested),
        }
    }

    fn apply_to_map(&mut self, node: &Node, schema: &Schema, nested: usize) -> Option<Node> {
        let mut keys = node.keys();
        let mut changed = node.with_children(|value| self.apply(value, field_schema(schema, keys.next()?)?, nested));
        if !self.keeps_nulls && node.entries().iter().any(|entry| is_dropped(entry, schema)) {
            changed
                .get_or_insert_with(|| node.clone())
                .make_map(&[], node.span)
                .0
                .retain(|entry| !is_dropped(entry, schema));
        }
        for field in schema.fields.iter().filter(|field| field.has_default && node.get(&field.name).is_none()) {
            if let Some(value) = self.default(field.schema.get(), nested) {
                changed.get_or_insert_with(|| node.clone()).make_map(&[], node.span).set(field.name.clone(), value);
            }
        }
        changed
    }

    fn default(&mut self, schema: &Schema, nested: usize) -> Option<Node> {
        let written = schema.written.get("default").filter(|value| !value.is_null() && nested < MAX_NESTED_DEFAULTS)?;
        self.defaults_left = self.defaults_left.checked_sub(1)?;
        let value = without_spans(written);
        Some(self.apply(&value, schema, nested + 1).unwrap_or(value))
    }
}

/// A copy of a default without its spans, since no finding about an object may point into its CRD.
fn without_spans(node: &Node) -> Node {
    match &node.value {
        Value::Scalar(scalar) => Node::scalar(scalar.clone(), Span::NONE),
        Value::List(items) => Node::list(items.iter().map(without_spans), Span::NONE),
        Value::Map(map) => {
            Node::fields(map.0.iter().map(|entry| (entry.key.clone(), without_spans(&entry.value))), Span::NONE)
        }
    }
}

/// None for an object's `metadata`, which gets no defaults.
fn field_schema<'a>(map_schema: &'a Schema, key: &str) -> Option<&'a Schema> {
    map_schema.child(key).filter(|_| !map_schema.is_resource || key != "metadata")
}

fn is_dropped(entry: &Entry, map_schema: &Schema) -> bool {
    entry.value.is_null() && field_schema(map_schema, &entry.key).is_some_and(|field| !field.nullable)
}
