//! The rules: pure functions from rendered targets to findings. Each has a file here and a page
//! under `rules/`. Rules never format, and formats never judge.

mod build;
mod graph;
mod grouping;
mod lint;
mod other_targets;
mod outside;
mod patch;
pub mod policy;
mod rbac;
mod refs;
mod schema;
mod settings;
#[cfg(test)]
mod tests;
mod text;
mod traffic;
mod vocabulary;

use crate::analysis::Analysis;
use crate::base::config::Config;
use crate::base::diagnostic::{BuildErrorKind, Finding, Unchecked};
use crate::base::source::{Files, Span};
use crate::model::Cause;
use crate::model::policy::{Policies, Policy};
use crate::project::Target;

/// A built-in rule is a constant. The rule of a policy borrows its texts from the policy.
#[derive(Clone, Copy)]
pub struct Rule<'a> {
    pub name: &'a str,
    /// Markdown: the name as a heading, one sentence, `Severity: …`, and the rest.
    pub page: &'a str,
    pub check: Check,
}

/// A rule in a report, which may outlive the project and its policies.
pub struct OwnedRule {
    name: String,
    page: String,
    check: Check,
}

#[derive(Clone, Copy)]
pub enum Check {
    /// Reports the build errors of this kind that the engines recorded.
    Problems(BuildErrorKind),
    /// Runs on every target, and looks no other object up.
    Local(fn(&Analysis, &Target, &mut Output)),
    /// Runs on every target that is deployed as it is.
    Target(fn(&Analysis, &Target, &mut Output)),
    /// The policy of the rule's name. It runs where [`Check::Target`] does.
    Policy,
    /// Runs once.
    Project(fn(&Analysis, &mut Output)),
    /// Runs once, and finds nothing in a plain `lint`: it needs `--fetch` or `--since`.
    WithFlag(fn(&Analysis, &mut Output)),
    /// The rule is about what the other rules have said, so `lint` itself reports it.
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
    traffic::RULES,
];

/// Every rule but the policies, sorted by name.
pub fn built_in() -> impl Iterator<Item = Rule<'static>> {
    FAMILIES.iter().copied().flatten().copied()
}

/// The family of the rules that are about the lint itself.
pub const OWN_FAMILY: &str = "lint";
/// Nothing can suppress a finding of this rule.
pub const CRASH: &str = "lint/crash";

/// The names of the rules and of their families.
pub fn names<'a>(rules: &[Rule<'a>]) -> impl Iterator<Item = &'a str> {
    rules.iter().flat_map(|rule| [rule.name, rule.family()])
}

/// The policies that these names may mean. None is read if the built-in rules have all the names.
pub fn policies_for<'a>(files: &Files, config: &Config, mut names: impl Iterator<Item = &'a str>) -> Vec<Policy> {
    let is_needed = names.any(|name| !name.is_empty() && !built_in().any(|rule| rule.answers_to(name)));
    if is_needed { Policies::catalog(files, config) } else { Vec::new() }
}

/// The built-in rules with a rule for each of these policies, sorted by name.
pub fn with_policies(policies: &[Policy]) -> Vec<Rule<'_>> {
    let mut rules: Vec<Rule> = built_in().collect();
    rules.extend(policies.iter().map(policy::rule));
    rules.sort_by_key(|rule| rule.name);
    rules.dedup_by_key(|rule| rule.name);
    rules
}

impl OwnedRule {
    pub fn new(rule: Rule) -> OwnedRule {
        OwnedRule { name: rule.name.to_owned(), page: rule.page.to_owned(), check: rule.check }
    }

    pub fn as_rule(&self) -> Rule<'_> {
        Rule { name: &self.name, page: &self.page, check: self.check }
    }
}

impl<'a> Rule<'a> {
    /// Whether `name` is the rule's name, `family` or `family/*`.
    pub fn answers_to(&self, name: &str) -> bool {
        name == self.name || name.trim_end_matches("/*") == self.family()
    }

    pub fn family(&self) -> &'a str {
        self.name.split('/').next().unwrap_or(self.name)
    }

    pub fn summary(&self) -> &'a str {
        self.page.lines().nth(2).unwrap_or("")
    }

    /// The pack that switches the rule on, if it is a built-in policy.
    pub fn pack(&self) -> Option<&'a str> {
        self.page.lines().nth(6)?.strip_prefix("Pack: ")?.split('.').next()
    }

    /// The usual severity. The page says when it is another.
    pub fn severity(&self) -> &'a str {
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
    /// Each lookup whose unknown answer kept a finding back: the entry for its cause, and what was looked up.
    pub hidden: Vec<(Unchecked, String)>,
}

impl Output {
    /// In a check of one target, the finding belongs to that target.
    pub fn add(&mut self, finding: Finding) {
        self.findings.push((None, finding));
    }

    /// Records that `cause` may hide a finding about `name`, which is looked up at `span`.
    pub fn hide(&mut self, cause: &Cause, name: String, span: Span) {
        let Some(entry) = cause.unchecked(span) else { return };
        tracing::debug!("{name} is unknown because of {}: {}", entry.what, entry.reason);
        self.hidden.push((entry, name));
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
