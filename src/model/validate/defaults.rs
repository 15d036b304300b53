//! What the server does to a custom object before it judges it: nulls go, and defaults come.

use crate::base::source::Span;
use crate::base::yaml::{Entry, Node, Value};
use crate::kube::schema::Schema;

/// A JSON schema that refers to itself could have defaults within defaults for ever.
const MAX_NESTED_DEFAULTS: usize = 8;

/// None if nothing changes.
pub fn settle(node: &Node, schema: &Schema, keeps_nulls: bool) -> Option<Node> {
    Settler { keeps_nulls, defaults_left: 100_000 }.settle(node, schema, 0)
}

struct Settler {
    keeps_nulls: bool,
    defaults_left: usize,
}

impl Settler {
    fn settle(&mut self, node: &Node, schema: &Schema, nested: usize) -> Option<Node> {
        match &node.value {
            Value::Scalar(_) if node.is_null() && !schema.nullable => self.default(schema, nested),
            Value::Scalar(_) => None,
            Value::List(_) => node.with_children(|item| self.settle(item, schema.item()?, nested)),
            Value::Map(_) => self.settle_map(node, schema, nested),
        }
    }

    fn settle_map(&mut self, node: &Node, schema: &Schema, nested: usize) -> Option<Node> {
        let child = |key: &str| schema.child(key).filter(|_| !schema.is_resource || key != "metadata");
        let mut keys = node.keys();
        let mut changed = node.with_children(|value| self.settle(value, child(keys.next()?)?, nested));
        let is_dropped = |entry: &Entry| entry.value.is_null() && child(&entry.key).is_some_and(|it| !it.nullable);
        if !self.keeps_nulls && node.entries().iter().any(is_dropped) {
            changed.get_or_insert_with(|| node.clone()).make_map(&[], node.span).0.retain(|entry| !is_dropped(entry));
        }
        for field in schema.fields.iter().filter(|field| field.has_default && node.get(&field.name).is_none()) {
            if let Some(value) = self.default(field.schema.get(), nested) {
                changed.get_or_insert_with(|| node.clone()).make_map(&[], node.span).set(field.name.clone(), value);
            }
        }
        changed
    }

    fn default(&mut self, schema: &Schema, nested: usize) -> Option<Node> {
        let written = schema.written.get("default").filter(|it| !it.is_null() && nested < MAX_NESTED_DEFAULTS)?;
        self.defaults_left = self.defaults_left.checked_sub(1)?;
        let value = unwritten(written);
        Some(self.settle(&value, schema, nested + 1).unwrap_or(value))
    }
}

/// No finding about an object may point into its CRD.
fn unwritten(node: &Node) -> Node {
    match &node.value {
        Value::Scalar(scalar) => Node::scalar(scalar.clone(), Span::NONE),
        Value::List(items) => Node::list(items.iter().map(unwritten).collect(), Span::NONE),
        Value::Map(map) => Node::fields(map.0.iter().map(|it| (it.key.clone(), unwritten(&it.value))), Span::NONE),
    }
}
