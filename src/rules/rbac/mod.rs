//! Rules about who may do what.

mod forbidden_grant;
mod ineffective_rule;
mod missing_permissions;
mod missing_role;
mod missing_subject;
mod missing_token;
mod missing_verb;
mod role_drift;
mod surface_changed;
#[cfg(test)]
mod tests;
mod undeclared_identity;

use std::sync::LazyLock;

use serde::Deserialize;

use crate::base::source::{Derivation, Span};
use crate::base::yaml;
use crate::project::Project;
use crate::rules::Rule;

pub const RULES: &[Rule] = &[
    forbidden_grant::RULE,
    ineffective_rule::RULE,
    missing_role::RULE,
    missing_subject::RULE,
    missing_token::RULE,
    missing_verb::RULE,
    role_drift::RULE,
    surface_changed::RULE,
    undeclared_identity::RULE,
];

const KEEP_RIGHTS_HERE: &str =
    "keep the subject's roles and bindings in the repository, with the charts that make them";

/// What clusters bring along, by the table `rules/tables/provided.yaml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Provided {
    roles: Vec<String>,
    namespaces: Vec<String>,
    flux_accounts: Vec<String>,
    flux_controllers: Vec<String>,
    groups_without_accounts: Vec<String>,
}

fn provided() -> &'static Provided {
    static TABLE: LazyLock<Provided> =
        LazyLock::new(|| yaml::table(include_str!("../../../rules/tables/provided.yaml")));
    &TABLE
}

/// Each of `patterns` is a name, or the start of one and a `*`.
fn is_listed(patterns: &[String], name: &str) -> bool {
    patterns.iter().any(|pattern| pattern.strip_suffix('*').map_or(pattern == name, |start| name.starts_with(start)))
}

/// Whether someone else's chart printed this, and no value of the user's had a part in it.
fn is_foreign(project: &Project, span: Span) -> bool {
    let files = &project.workspace.files;
    files.of(span).is_some_and(|file| match &file.derivation {
        Some(Derivation::Rendered(rendering)) => {
            rendering.foreign && files.origin(span).span == files.origin(rendering.release).span
        }
        _ => false,
    })
}

/// Targets that are not whole clusters may be applied side by side, so one may define what another needs.
fn is_in_some_target(project: &Project, group: &str, kind: &str, namespace: &str, name: &str) -> bool {
    project.targets.iter().any(|target| target.index.present(group, kind, namespace, name).is_some())
}
