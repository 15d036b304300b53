//! What a patch would put into an object that is not available, so that its fields can still be checked.

use crate::base::source::Span;
use crate::base::yaml::{Entry, Node, Value};
use crate::kube::{self, kinds};
use crate::render::patch::json::{Operation, Verb};

/// A strategic merge without its directives and deletions. None if the kind that it patches is unknown.
pub fn of_merge(patch: &Node, target: Option<&Node>) -> Option<Node> {
    // With a target, the patch's own kind counts for nothing.
    let is_for_own_kind = target.is_none_or(|target| {
        target["kind"] == patch["kind"] && target["group"].non_empty().is_none_or(|group| group == kube::group(patch))
    });
    is_for_own_kind.then(|| without_directives(patch))
}

fn without_directives(node: &Node) -> Node {
    match &node.value {
        Value::List(items) => Node::list(items.iter().map(without_directives), node.span),
        Value::Map(map) => {
            let kept = map.0.iter().filter(|entry| !entry.key.starts_with('$') && !entry.value.is_null());
            let entries = kept.map(|entry| Entry { value: without_directives(&entry.value), ..entry.clone() });
            Node::map(entries, node.span)
        }
        Value::Scalar(_) => node.clone(),
    }
}

/// One fragment for each operation that sets a field of one of Kubernetes' own kinds.
pub fn of_operations(operations: &[Operation], target: &Node) -> Vec<Node> {
    let name = target["kind"].text();
    let group = target["group"].non_empty();
    // Knative has a Service too.
    let is_clear = name != "Service" || target["version"].text() == "v1";
    let found = kinds::all().iter().find(|kind| kind.kind == name && group.is_none_or(|group| group == kind.group));
    let Some(kind) = found.filter(|_| is_clear) else { return Vec::new() };
    let version = target["version"].non_empty().unwrap_or(kind.version);
    let api_version = if kind.group.is_empty() { version.to_owned() } else { format!("{}/{version}", kind.group) };
    operations
        .iter()
        .filter(|operation| matches!(operation.verb, Verb::Add | Verb::Replace))
        .filter_map(|operation| of_operation(operation, &api_version, name))
        .collect()
}

/// An object that has only the field which the operation sets.
fn of_operation(operation: &Operation, api_version: &str, kind: &str) -> Option<Node> {
    let span = operation.path.text_span;
    let mut value = operation.value.clone()?;
    for step in operation.path.steps.iter().rev() {
        let is_index = step == "-" || step.parse::<i64>().is_ok();
        value = if is_index {
            Node::list(vec![value], span)
        } else {
            Node::map(vec![Entry { key: step.clone(), key_span: span, value }], span)
        };
    }
    let fields = value.as_map_mut()?;
    fields.set("apiVersion", Node::string(api_version, Span::NONE));
    fields.set("kind", Node::string(kind, Span::NONE));
    Some(value)
}
