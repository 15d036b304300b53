//! The order of a build's output.
//!
//! See `api/internal/builtins/SortOrderTransformer.go` of kustomize 5.8.1.

use super::resource::Resource;
use crate::base::diagnostic::{BuildError, BuildErrorKind};
use crate::base::yaml::Node;
use crate::kube;

#[rustfmt::skip]
const FIRST: &[&str] = &[
    "Namespace", "ResourceQuota", "StorageClass", "CustomResourceDefinition", "ServiceAccount", "PodSecurityPolicy",
    "Role", "ClusterRole", "RoleBinding", "ClusterRoleBinding", "ConfigMap", "Secret", "Endpoints", "Service",
    "LimitRange", "PriorityClass", "PersistentVolume", "PersistentVolumeClaim", "Deployment", "StatefulSet", "CronJob",
    "PodDisruptionBudget",
];
const LAST: &[&str] = &["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"];

pub fn default_rank(kind: &str) -> i32 {
    rank(kind, FIRST, LAST)
}

/// Negative for the kinds in `first`, positive for those in `last`, and zero for the rest.
fn rank(kind: &str, first: &[&str], last: &[&str]) -> i32 {
    if let Some(position) = last.iter().rposition(|listed| *listed == kind) {
        return position as i32 + 1;
    }
    first.iter().rposition(|listed| *listed == kind).map_or(0, |position| position as i32 - first.len() as i32)
}

/// What is left out sorts last.
pub fn sort_text(group: &str, version: &str, kind: &str) -> String {
    [group, version, kind].map(|part| if part.is_empty() { "~" } else { part }).join("_")
}

/// `options` is the kustomization's `sortOptions`.
pub fn sort(resources: &mut [Resource], options: &Node) -> Result<(), BuildError> {
    let custom = &options["legacySortOptions"];
    match options["order"].text() {
        "fifo" if custom.is_null() => return Ok(()),
        "fifo" => {
            return Err(BuildErrorKind::Invalid
                .at(options.span_of("legacySortOptions"), "`legacySortOptions` needs `order: legacy`")
                .key("legacy-sort-options", &[]));
        }
        "legacy" => {}
        _ if options.is_null() => {}
        _ => {
            return Err(BuildErrorKind::Invalid
                .at(options.span_of("order"), "`sortOptions.order` must be fifo or legacy")
                .key("sort-order", &[]));
        }
    }
    let [first, last] = [("orderFirst", FIRST), ("orderLast", LAST)].map(|(field, default)| {
        if custom.is_null() { default.to_vec() } else { custom[field].items().iter().map(Node::text).collect() }
    });
    resources.sort_by_cached_key(|resource| {
        let id = &resource.id;
        let (group, version) = kube::split_api_version(&id.api_version);
        let namespace = if resource.namespace().is_empty() { "~" } else { resource.namespace() };
        let is_other_namespace = id.kind == "Namespace" && !group.is_empty();
        (
            rank(&id.kind, &first, &last),
            is_other_namespace,
            sort_text(group, version, &id.kind),
            format!("{namespace}|{}", id.name),
        )
    });
    Ok(())
}
