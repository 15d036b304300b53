//! Finds the schema of a field, and puts it in words.

use super::route::Step;
use crate::analysis::Analysis;
use crate::base::yaml::Node;
use crate::kube::schema::{Schema, Type};
use crate::project::Target;

/// Calls `read` with the schema of what `steps` lead to in `object`, if that has one.
pub fn with_schema<T>(
    analysis: &Analysis,
    target: Option<&Target>,
    object: &Node,
    steps: &[Step],
    read: impl FnOnce(&Schema) -> T,
) -> Option<T> {
    let alone = analysis.project.target_of_one(object.clone(), None);
    let (kind, metadata) =
        analysis.schemas_of(target.unwrap_or(&alone), object["apiVersion"].text(), object["kind"].text());
    match steps {
        [Step::Key(key), rest @ ..] if key == "metadata" => below(&metadata, rest).map(read),
        _ => below(&*kind?, steps).map(read),
    }
}

pub fn below<'a>(schema: &'a Schema, steps: &[Step]) -> Option<&'a Schema> {
    steps.iter().try_fold(schema, |schema, step| match step {
        Step::Key(key) => schema.child(key),
        Step::Item { .. } => schema.item(),
    })
}

/// Such as "integer or string", or "list of map".
pub fn type_of(schema: &Schema) -> String {
    let names = schema.types.iter().map(|kind| match (kind, schema.item()) {
        (Type::List, Some(item)) if !item.types.contains(&Type::List) => format!("list of {}", type_of(item)),
        _ => format!("{kind:?}").to_lowercase(),
    });
    if schema.types.is_empty() { "any value".to_owned() } else { names.collect::<Vec<_>>().join(" or ") }
}

/// The description, the limits and the fields, each as a paragraph. Kubernetes' own kinds are embedded without descriptions.
pub fn details(schema: &Schema) -> Vec<String> {
    let mut paragraphs = Vec::from_iter(schema.written["description"].non_empty().map(str::to_owned));
    let limits = schema.limits.iter().chain(schema.written.entry("default"));
    let mut limits: Vec<String> = limits.map(|limit| format!("{}: {}", limit.key, limit.value.to_json())).collect();
    if !schema.format.is_empty() {
        limits.push(format!("format: {}", schema.format));
    }
    if !limits.is_empty() {
        paragraphs.push(limits.join("\n"));
    }
    let fields: Vec<&str> = schema.item().unwrap_or(schema).field_names().collect();
    if !fields.is_empty() {
        paragraphs.push(format!("fields: {}", fields.join(", ")));
    }
    paragraphs
}

/// The values that an `enum` or a boolean allows.
pub fn choices(schema: &Schema) -> Vec<String> {
    if schema.types == [Type::Boolean] {
        return vec!["true".to_owned(), "false".to_owned()];
    }
    let listed = schema.limits.iter().filter(|limit| limit.key == "enum").flat_map(|limit| limit.value.items());
    listed.filter_map(Node::non_empty).map(str::to_owned).collect()
}
