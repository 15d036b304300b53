//! The manifests of `kubernetes_manifest` and `kubectl_manifest` resources.

use crate::base::diagnostic::{BuildError, Unchecked};
use crate::base::source::Files;
use crate::base::yaml::{self, Node, Spanned};
use crate::deploy::applied::Applied;
use crate::lang::hcl::{Scope, UNKNOWN, is_unknown};
use crate::model::Object;

#[derive(Default)]
pub struct Manifests {
    pub objects: Vec<Node>,
    problems: Vec<BuildError>,
}

pub fn of_resource(files: &Files, scope: &Scope, resource_type: &str, body: &Node) -> Manifests {
    let text = &body["yaml_body"];
    let mut manifests = Manifests::default();
    match resource_type {
        "kubernetes_manifest" => manifests.objects.push(body["manifest"].clone()),
        "kubectl_manifest" if let Some(tree) = scope.decoded(text) => manifests.objects.push(tree),
        "kubectl_manifest" => {
            let parsed = yaml::parse_embedded(files, text);
            manifests.objects.extend(parsed.documents.iter().map(yaml::Document::data));
            manifests.problems.extend(parsed.problems.into_iter().filter(|_| !is_unknown(text)));
        }
        _ => {}
    }
    let is_typed = |object: &Node| {
        ["apiVersion", "kind"].iter().all(|field| object[*field].non_empty().is_some_and(|it| !it.contains(UNKNOWN)))
    };
    manifests.objects.retain(is_typed);
    manifests
}

/// Whether the resource takes fields over from their owners, which is how people change an object that exists.
pub fn may_be_a_patch(body: &Node) -> bool {
    body["server_side_apply"].is_true() && body["force_conflicts"].is_true()
}

pub fn unchecked_patch(address: String, body: &Node) -> Unchecked {
    Unchecked {
        what: address,
        reason: "with `force_conflicts`, it may hold only a part of an object that exists".to_owned(),
        remedy: "pipe the real build into `seaworthy lint -` to check its output",
        span: body.span_of("force_conflicts"),
    }
}

/// None if the resource has no manifest that can be read.
pub fn unit(files: &Files, address: String, body: &Node, manifests: Manifests) -> Option<Applied> {
    if manifests.objects.is_empty() && manifests.problems.is_empty() {
        return None;
    }
    let mut applied = Applied::default();
    applied.unit.label = Some(Spanned { value: address, span: body.span });
    applied.unit.problems = manifests.problems;
    for node in manifests.objects {
        let written = files.of(files.origin(node.span).span);
        applied.unit.files.extend(written.map(|file| file.path.clone()));
        applied.objects.push(Object::new(without_nulls(&node), body["override_namespace"].text(), 0));
    }
    Some(applied)
}

/// In Terraform, null means that an attribute is not set.
fn without_nulls(node: &Node) -> Node {
    let mut node = node.with_children(|child| Some(without_nulls(child))).unwrap_or_else(|| node.clone());
    if let Some(map) = node.as_map_mut() {
        map.0.retain(|entry| !entry.value.is_null());
    }
    node
}
