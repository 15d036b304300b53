//! What a patch would put into an object that is not available, so that its fields can still be checked.

use crate::base::source::Span;
use crate::base::yaml::{Entry, Node};
use crate::kube::{self, kinds};
use crate::render::patch::json::{Operation, Verb};

/// A strategic merge without its directives and deletions. None if it is not known what it is for.
pub fn of_merge(patch: &Node, target: Option<&Node>) -> Option<Node> {
    fn set_fields(node: &Node) -> Node {
        let is_set = |entry: &&Entry| !entry.key.starts_with('$') && !entry.value.is_null();
        let entries =
            node.entries().iter().filter(is_set).map(|it| Entry { value: set_fields(&it.value), ..it.clone() });
        match node.as_list() {
            Some(items) => Node::list(items.iter().map(set_fields).collect(), node.span),
            None if node.as_map().is_some() => Node::map(entries.collect(), node.span),
            None => node.clone(),
        }
    }
    // With a target, the patch's own kind counts for nothing.
    let is_meant = |target: &Node| {
        target["kind"] == patch["kind"] && target["group"].non_empty().is_none_or(|group| group == kube::group(patch))
    };
    target.is_none_or(is_meant).then(|| set_fields(patch))
}

/// One for each operation that sets a field of one of Kubernetes' own kinds.
pub fn of_operations(operations: &[Operation], target: &Node) -> Vec<Node> {
    let name = target["kind"].text();
    let group = target["group"].non_empty();
    // Knative has a Service too.
    let is_clear = name != "Service" || target["version"].text() == "v1";
    let found = kinds::all().iter().find(|kind| kind.kind == name && group.is_none_or(|group| group == kind.group));
    let Some(kind) = found.filter(|_| is_clear) else { return Vec::new() };
    let version = target["version"].non_empty().unwrap_or(kind.version);
    let api_version = if kind.group.is_empty() { version.to_owned() } else { format!("{}/{version}", kind.group) };
    let fragment = |operation: &Operation| {
        let span = operation.path.text_span;
        let value = operation.value.clone()?;
        let mut object = operation.path.steps.iter().rev().fold(value, |value, step| match step.parse::<i64>() {
            Err(_) if step != "-" => Node::map(vec![Entry { key: step.clone(), key_span: span, value }], span),
            _ => Node::list(vec![value], span),
        });
        let fields = object.as_map_mut()?;
        fields.set("apiVersion", Node::string(&api_version, Span::NONE));
        fields.set("kind", Node::string(name, Span::NONE));
        Some(object)
    };
    operations
        .iter()
        .filter(|operation| matches!(operation.verb, Verb::Add | Verb::Replace))
        .filter_map(fragment)
        .collect()
}
