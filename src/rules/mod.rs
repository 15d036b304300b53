//! The rules: pure functions from rendered targets to findings. Each has a file here and a page
//! under `rules/`. Rules never format, and formats never judge.

mod build;
mod rbac;
mod settings;
#[cfg(test)]
mod tests;

use crate::finding::{Fault, Finding, Unchecked};
use crate::targets::{Project, Target};

pub struct Rule {
    pub name: &'static str,
    /// Markdown: the name as a heading, one sentence, `Severity: …`, and the rest.
    pub page: &'static str,
    pub check: Check,
}

pub enum Check {
    /// Reports what the engines recorded of this fault.
    Problems(Fault),
    /// Runs on every target, and looks no other object up.
    Local(fn(&Project, &Target, &mut Output)),
    /// Runs on every target that is deployed as it is.
    Target(fn(&Project, &Target, &mut Output)),
    /// Runs once.
    Project(fn(&Project, &mut Output)),
}

macro_rules! rule {
    ($name:literal, $check:expr) => {
        Rule { name: $name, page: include_str!(concat!("../../rules/", $name, ".md")), check: $check }
    };
}

/// Sorted by name.
pub static RULES: &[Rule] = &[
    rule!("build/invalid-yaml", Check::Problems(Fault::Syntax)),
    rule!("build/template-error", Check::Problems(Fault::Template)),
    // graph

    // patch

    // rbac
    rule!("rbac/missing-verb", Check::Project(rbac::missing_verb::check)),
    // refs

    // settings
    rule!("settings/invalid-value", Check::Problems(Fault::InvalidValue)),
    rule!("settings/unread-value", Check::Project(settings::unread_value::check)),
];

impl Rule {
    pub fn family(&self) -> &'static str {
        self.name.split('/').next().unwrap_or(self.name)
    }

    pub fn summary(&self) -> &'static str {
        self.page.lines().nth(2).unwrap_or("")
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
