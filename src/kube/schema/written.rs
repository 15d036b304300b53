//! Reads a CRD's schema or a JSON schema, one level at a time. A keyword that makes no sense is passed over.

use super::{Choice, Dialect, Field, Link, Others, Schema, Source, Type};
use crate::base::yaml::{Entry, Node};

const LIMITS: &[&str] = &[
    "enum",
    "const",
    "pattern",
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
    "minProperties",
    "maxProperties",
];
const MAX_REFERENCES: usize = 16;

#[derive(Debug)]
pub struct Part {
    node: Node,
    /// What a `$ref` points into.
    root: Node,
    dialect: Dialect,
    /// It is the item of a list that preserves unknown fields.
    is_preserved: bool,
}

impl Schema {
    /// From the `openAPIV3Schema` of a CRD.
    pub fn of_definition(node: &Node) -> Schema {
        let part =
            Part { node: node.clone(), root: Node::default(), dialect: Dialect::Structural, is_preserved: false };
        Schema { is_resource: true, ..part.read() }
    }

    /// From a file of a catalog.
    pub fn of_json(node: &Node) -> Schema {
        let schema =
            Part { node: node.clone(), root: node.clone(), dialect: Dialect::Json, is_preserved: false }.read();
        // The converter that catalogs use closes every level but the top one.
        let is_converted = schema.child("spec").is_some_and(|spec| matches!(spec.others, Others::Refused))
            && ["additionalProperties", "x-kubernetes-preserve-unknown-fields"]
                .iter()
                .all(|key| node.get(key).is_none());
        Schema { is_resource: true, others: if is_converted { Others::Refused } else { schema.others }, ..schema }
    }
}

impl Part {
    fn link(&self, node: &Node, dialect: Dialect, is_preserved: bool) -> Link {
        Link::to(Source::Written(Part { node: node.clone(), root: self.root.clone(), dialect, is_preserved }))
    }

    /// None if a reference leads to another file, or in circles.
    fn resolved(&self) -> Option<&Node> {
        std::iter::successors(Some(&self.node), |node| self.root.pointer(node["$ref"].as_str()?.strip_prefix('#')?))
            .take(MAX_REFERENCES)
            .find(|node| node.get("$ref").is_none())
    }

    pub(super) fn read(&self) -> Schema {
        let Some(node) = self.resolved() else { return Schema::default() };
        let mut schema = Schema { dialect: self.dialect, written: node.clone(), ..Schema::default() };
        let is_preserved = self.is_preserved || node["x-kubernetes-preserve-unknown-fields"].is_true();
        for entry @ Entry { key, value, .. } in node.entries() {
            match key.as_str() {
                "type" => {
                    schema.types = types(value).collect();
                    schema.nullable |= value.items().iter().any(|name| name.text() == "null");
                }
                "format" => schema.format = value.text().into(),
                "nullable" => schema.nullable |= value.is_true(),
                "required" => schema.required = value.items().to_vec(),
                "properties" => schema.fields = value.entries().iter().map(|field| self.field(field)).collect(),
                "items" if value.as_map().is_some() => {
                    schema.items = Some(self.link(value, self.dialect, is_preserved))
                }
                "allOf" | "anyOf" | "oneOf" | "not" => {
                    let branches = if key == "not" { std::slice::from_ref(value) } else { value.items() };
                    let branches = branches.iter().map(|branch| self.link(branch, Dialect::Json, false)).collect();
                    schema.choices.push(Choice { written: entry.clone(), branches });
                }
                "x-kubernetes-embedded-resource" => schema.is_resource = value.is_true(),
                "x-kubernetes-validations" => schema.rules = value.items().to_vec(),
                key if LIMITS.contains(&key) => schema.limits.push(entry.clone()),
                _ => {}
            }
        }
        schema.fields.sort_by(|a, b| a.name.cmp(&b.name));
        schema.list_keys = match node["x-kubernetes-list-type"].text() {
            "map" => Some(node["x-kubernetes-list-map-keys"].items().iter().map(|key| key.text().into()).collect()),
            list_type => (list_type == "set" || node["uniqueItems"].is_true()).then(Vec::new),
        };
        let others = &node["additionalProperties"];
        schema.others = match others.as_bool() {
            _ if others.as_map().is_some() => Others::Like(self.link(others, self.dialect, false)),
            _ if is_preserved || node.get("patternProperties").is_some() => Others::Kept,
            // The server keeps the keys, and nothing below them.
            Some(true) if self.dialect == Dialect::Structural => Others::Like(self.link(others, self.dialect, false)),
            Some(false) => Others::Refused,
            None if self.dialect == Dialect::Structural => Others::Refused,
            _ => Others::Kept,
        };
        // A choice between bare types gives a better message as a list of types.
        if let Some(at) = schema.choices.iter().position(is_choice_of_types).filter(|_| schema.types.is_empty()) {
            let Choice { written, .. } = schema.choices.remove(at);
            schema.types = written.value.items().iter().flat_map(|branch| types(&branch["type"])).collect();
        }
        if node["x-kubernetes-int-or-string"].is_true() || schema.format == "int-or-string" {
            schema.types = vec![Type::Integer, Type::String];
        }
        schema
    }

    fn field(&self, entry: &Entry) -> Field {
        let has_default = !entry.value["default"].is_null();
        Field { name: entry.key.clone(), has_default, schema: self.link(&entry.value, self.dialect, false) }
    }
}

/// From a name or a list of names.
fn types(written: &Node) -> impl Iterator<Item = Type> {
    std::iter::once(written).chain(written.items()).filter_map(|name| {
        Some(match name.text() {
            "object" => Type::Map,
            "array" => Type::List,
            "string" => Type::String,
            "integer" => Type::Integer,
            "number" => Type::Number,
            "boolean" => Type::Boolean,
            _ => return None,
        })
    })
}

/// Whether a schema says nothing but its type.
fn is_bare_type(branch: &Node) -> bool {
    branch.keys().eq(["type"]) && types(&branch["type"]).next().is_some()
}

fn is_choice_of_types(choice: &Choice) -> bool {
    matches!(choice.written.key.as_str(), "anyOf" | "oneOf") && choice.written.value.items().iter().all(is_bare_type)
}
