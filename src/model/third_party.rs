//! Questions about other projects' APIs, answered by `rules/tables/third-party-apis.yaml`.

use std::sync::LazyLock;

use serde::Deserialize;

use super::Object;
use crate::base::yaml;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Table {
    kinds_without_group: Vec<String>,
    aggregated_groups: Vec<String>,
    mutating_policy_group: String,
    mutating_policy_kinds: Vec<String>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| yaml::table(include_str!("../../rules/tables/third-party-apis.yaml")));

/// Whether some client takes this kind with `apiVersion: v1`, although it belongs to a group.
pub fn may_omit_group(kind: &str) -> bool {
    TABLE.kinds_without_group.iter().any(|listed| listed == kind)
}

/// Whether an aggregated API server serves the group, rather than a CRD.
pub fn is_aggregated(group: &str) -> bool {
    TABLE.aggregated_groups.iter().any(|pattern| match pattern.strip_prefix('*') {
        Some(suffix) => group.ends_with(suffix),
        None => group == pattern,
    })
}

/// The kinds for which [`is_mutating_policy`] may hold.
pub fn mutating_policy_kinds() -> impl Iterator<Item = &'static str> {
    TABLE.mutating_policy_kinds.iter().map(String::as_str)
}

/// Whether an object of one of [`mutating_policy_kinds`] changes other objects on admission.
pub fn is_mutating_policy(policy: &Object) -> bool {
    policy.group == TABLE.mutating_policy_group
}
