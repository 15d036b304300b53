//! The rules: pure functions from rendered targets to findings. Each has a file here and a page
//! under `rules/`. Rules never format, and formats never judge.

mod build;
mod graph;
mod grouping;
mod lint;
mod patch;
pub mod policy;
mod rbac;
mod refs;
mod schema;
pub mod settings;
#[cfg(test)]
mod tests;
mod text;

use crate::analysis::Analysis;
use crate::base::config::Config;
use crate::base::diagnostic::{BuildErrorKind, Finding, Unchecked};
use crate::base::source::Files;
use crate::model::policy::{Policies, Policy};
use crate::project::Target;

pub struct Rule {
    pub name: &'static str,
    /// Markdown: the name as a heading, one sentence, `Severity: …`, and the rest.
    pub page: &'static str,
    pub check: Check,
}

pub enum Check {
    /// Reports what the engines recorded of this fault.
    Problems(BuildErrorKind),
    /// Runs on every target, and looks no other object up.
    Local(fn(&Analysis, &Target, &mut Output)),
    /// Runs on every target that is deployed as it is.
    Target(fn(&Analysis, &Target, &mut Output)),
    /// The policy of the rule's name. It runs where [`Check::Target`] does.
    Policy,
    /// Runs once.
    Project(fn(&Analysis, &mut Output)),
    /// It is about what the other rules have said, so `lint` itself reports it.
    Afterwards,
}

/// Sorted by name, as are the rules in each.
const FAMILIES: &[&[Rule]] = &[
    build::RULES,
    graph::RULES,
    lint::RULES,
    patch::RULES,
    policy::RULES,
    rbac::RULES,
    refs::RULES,
    schema::RULES,
    settings::RULES,
];

/// Every rule but the policies, sorted by name.
pub fn built_in() -> impl Iterator<Item = &'static Rule> {
    FAMILIES.iter().copied().flatten()
}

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
    let is_needed = names.any(|name| !name.is_empty() && !built_in().any(|rule| rule.answers_to(name)));
    with_policies(&if is_needed { Policies::catalog(files, config) } else { Vec::new() })
}

/// The built-in rules with a rule for each of these policies, sorted by name.
pub fn with_policies(policies: &[Policy]) -> Vec<&'static Rule> {
    let mut rules: Vec<&Rule> = built_in().chain(policies.iter().map(policy::rule)).collect();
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

    pub fn add_all(&mut self, findings: impl IntoIterator<Item = Finding>) {
        for finding in findings {
            self.add(finding);
        }
    }

    pub fn add_in(&mut self, target: &Target, finding: Finding) {
        self.findings.push((Some(target.name.clone()), finding));
    }
}
