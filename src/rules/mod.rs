//! The rules: pure functions from rendered targets to findings. Each has a file here and a page
//! under `rules/`. Rules never format, and formats never judge.

mod build;
mod graph;
mod patch;
pub mod policy;
mod rbac;
mod refs;
mod schema;
pub mod settings;
#[cfg(test)]
mod tests;

use crate::base::config::Config;
use crate::base::diagnostic::{BuildErrorKind, Finding, Unchecked};
use crate::base::source::Files;
use crate::model::policy::{Policies, Policy};
use crate::model::validate::SchemaErrorKind;
use crate::project::{Project, Target};

pub struct Rule {
    pub name: &'static str,
    /// Markdown: the name as a heading, one sentence, `Severity: …`, and the rest.
    pub page: &'static str,
    pub check: Check,
}

pub enum Check {
    /// Reports what the engines recorded of this fault.
    Problems(BuildErrorKind),
    /// Reports where objects differ from their schemas in this way.
    Schema(SchemaErrorKind),
    /// Runs on every target, and looks no other object up.
    Local(fn(&Project, &Target, &mut Output)),
    /// Runs on every target that is deployed as it is.
    Target(fn(&Project, &Target, &mut Output)),
    /// The policy of the rule's name. It runs where [`Check::Target`] does.
    Policy,
    /// Runs once.
    Project(fn(&Project, &mut Output)),
    /// It is about what the other rules have said, so `lint` itself reports it.
    Afterwards,
}

macro_rules! rule {
    ($name:literal, $check:expr) => {
        Rule { name: $name, page: include_str!(concat!("../../rules/", $name, ".md")), check: $check }
    };
}

/// Sorted by name.
pub static RULES: &[Rule] = &[
    rule!("build/applied-twice", Check::Target(build::applied_twice::check)),
    rule!("build/cycle", Check::Problems(BuildErrorKind::Cycle)),
    rule!("build/duplicate-object", Check::Problems(BuildErrorKind::Duplicate)),
    rule!("build/ignored-text", Check::Project(build::ignored_text::check)),
    rule!("build/invalid", Check::Problems(BuildErrorKind::Invalid)),
    rule!("build/invalid-yaml", Check::Problems(BuildErrorKind::Syntax)),
    rule!("build/load-restrictor", Check::Project(build::load_restrictor::check)),
    rule!("build/missing-decryption", Check::Target(build::missing_decryption::check)),
    rule!("build/missing-file", Check::Problems(BuildErrorKind::MissingFile)),
    rule!("build/not-included", Check::Project(build::not_included::check)),
    rule!("build/own-file", Check::Project(build::own_file::check)),
    rule!("build/template-error", Check::Problems(BuildErrorKind::Template)),
    // graph
    rule!("graph/cycle", Check::Project(graph::cycle::check)),
    rule!("graph/missing-dependency", Check::Target(graph::missing_dependency::check)),
    rule!("graph/missing-node", Check::Project(graph::missing_node::check)),
    rule!("graph/stale-constraint", Check::Project(graph::stale_constraint::check)),
    rule!("graph/stale-edge", Check::Project(graph::stale_edge::check)),
    rule!("graph/stale-interface", Check::Project(graph::stale_interface::check)),
    rule!("graph/stale-label", Check::Project(graph::stale_label::check)),
    rule!("graph/stale-lock", Check::Project(graph::stale_lock::check)),
    rule!("graph/stale-node", Check::Project(graph::stale_node::check)),
    rule!("graph/unknown-dependency", Check::Target(graph::unknown_dependency::check)),
    // lint
    rule!("lint/crash", Check::Problems(BuildErrorKind::Crash)),
    rule!("lint/invalid-ignore", Check::Afterwards),
    rule!("lint/unused-ignore", Check::Afterwards),
    // patch
    rule!("patch/failed-test", Check::Local(patch::failed_test::check)),
    rule!("patch/ignored", Check::Local(patch::ignored::check)),
    rule!("patch/invalid", Check::Local(patch::invalid::check)),
    rule!("patch/misread", Check::Local(patch::misread::check)),
    rule!("patch/missing-merge-key", Check::Local(patch::missing_merge_key::check)),
    rule!("patch/new-container", Check::Local(patch::new_container::check)),
    rule!("patch/no-effect", Check::Project(patch::no_effect::check)),
    rule!("patch/no-target", Check::Project(patch::no_target::check)),
    rule!("patch/overwrites", Check::Local(patch::overwrites::check)),
    rule!("patch/unresolvable-path", Check::Local(patch::unresolvable_path::check)),
    // policy
    rule!("policy/denied", Check::Target(policy::denied::check)),
    rule!("policy/invalid", Check::Project(policy::invalid::check)),
    // rbac
    rule!("rbac/forbidden-grant", Check::Project(rbac::forbidden_grant::check)),
    rule!("rbac/ineffective-rule", Check::Local(rbac::ineffective_rule::check)),
    rule!("rbac/missing-role", Check::Target(rbac::missing_role::check)),
    rule!("rbac/missing-subject", Check::Target(rbac::missing_subject::check)),
    rule!("rbac/missing-verb", Check::Project(rbac::missing_verb::check)),
    rule!("rbac/surface-changed", Check::Project(rbac::surface_changed::check)),
    rule!("rbac/undeclared-identity", Check::Project(rbac::undeclared_identity::check)),
    // refs
    rule!("refs/cluster-ip", Check::Target(refs::cluster_ip::check)),
    rule!("refs/missing-claim", Check::Target(refs::missing::claim)),
    rule!("refs/missing-config-map", Check::Target(refs::missing::config_map)),
    rule!("refs/missing-namespace", Check::Target(refs::missing_namespace::check)),
    rule!("refs/missing-object", Check::Target(refs::missing::object)),
    rule!("refs/missing-port", Check::Target(refs::missing_port::check)),
    rule!("refs/missing-project", Check::Target(refs::missing::argo_project)),
    rule!("refs/missing-secret", Check::Target(refs::missing::secret)),
    rule!("refs/missing-service", Check::Target(refs::missing::service)),
    rule!("refs/missing-service-account", Check::Target(refs::missing::service_account)),
    rule!("refs/missing-source", Check::Target(refs::missing::source)),
    rule!("refs/unknown-host", Check::Target(refs::unknown_host::check)),
    rule!("refs/unmatched-selector", Check::Target(refs::unmatched_selector::check)),
    // schema
    rule!("schema/deprecated-api", Check::Schema(SchemaErrorKind::DeprecatedApi)),
    rule!("schema/duplicate-key", Check::Local(schema::duplicate_key::check)),
    rule!("schema/invalid-value", Check::Schema(SchemaErrorKind::InvalidValue)),
    rule!("schema/missing-field", Check::Schema(SchemaErrorKind::MissingField)),
    rule!("schema/rejected", Check::Schema(SchemaErrorKind::Rejected)),
    rule!("schema/removed-api", Check::Schema(SchemaErrorKind::RemovedApi)),
    rule!("schema/unknown-field", Check::Schema(SchemaErrorKind::UnknownField)),
    rule!("schema/unknown-kind", Check::Project(schema::unknown_kind::check)),
    rule!("schema/wrong-type", Check::Schema(SchemaErrorKind::WrongType)),
    // settings
    rule!("settings/contract", Check::Project(settings::contract::check)),
    rule!("settings/invalid-value", Check::Problems(BuildErrorKind::InvalidValue)),
    rule!("settings/missing-key", Check::Target(settings::missing_key::check)),
    rule!("settings/undefined-variable", Check::Target(settings::undefined_variable::check)),
    rule!("settings/unread-value", Check::Project(settings::unread_value::check)),
];

/// The family of the rules that are about the lint itself.
pub const OWN_FAMILY: &str = "lint";
/// Nothing can excuse a finding of this rule.
pub const CRASH: &str = "lint/crash";

/// Of the rules and their families.
pub fn names(rules: &[&'static Rule]) -> impl Iterator<Item = &'static str> {
    rules.iter().flat_map(|rule| [rule.name, rule.family()])
}

/// The rules that these names may mean. The policies are read only if one is named.
pub fn known<'a>(files: &Files, config: &Config, mut names: impl Iterator<Item = &'a str>) -> Vec<&'static Rule> {
    let is_needed = names.any(|name| !name.is_empty() && !RULES.iter().any(|rule| rule.answers_to(name)));
    with_policies(&if is_needed { Policies::catalog(files, config) } else { Vec::new() })
}

/// [`RULES`] with a rule for each of these policies, sorted by name.
pub fn with_policies(policies: &[Policy]) -> Vec<&'static Rule> {
    let mut rules: Vec<&Rule> = RULES.iter().chain(policies.iter().map(policy::rule)).collect();
    rules.sort_by_key(|rule| rule.name);
    rules.dedup_by_key(|rule| rule.name);
    rules
}

impl Rule {
    /// By its name, `family` or `family/*`.
    pub fn answers_to(&self, name: &str) -> bool {
        name == self.name || name.trim_end_matches("/*") == self.family()
    }

    pub fn family(&self) -> &'static str {
        self.name.split('/').next().unwrap_or(self.name)
    }

    pub fn summary(&self) -> &'static str {
        self.page.lines().nth(2).unwrap_or("")
    }

    /// The pack that switches it on, if it is a built-in policy.
    pub fn pack(&self) -> Option<&'static str> {
        self.page.lines().nth(6)?.strip_prefix("Pack: ")?.split('.').next()
    }

    /// The usual severity. The page says when it is another.
    pub fn severity(&self) -> &'static str {
        let line = self.page.lines().find_map(|line| line.strip_prefix("Severity: ")).unwrap_or("");
        line.split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or("")
    }
}

/// What one rule has to say.
#[derive(Default)]
pub struct Output {
    /// Each with the name of the target that it shows in, if it belongs to one.
    pub findings: Vec<(Option<String>, Finding)>,
    pub unchecked: Vec<Unchecked>,
}

impl Output {
    /// In a check of one target, the finding belongs to that target.
    pub fn add(&mut self, finding: Finding) {
        self.findings.push((None, finding));
    }

    pub fn add_in(&mut self, target: &Target, finding: Finding) {
        self.findings.push((Some(target.name.clone()), finding));
    }
}
