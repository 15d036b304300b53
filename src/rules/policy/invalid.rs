//! A policy that cannot be read, does not compile, or can match nothing.

use crate::analysis::Analysis;
use crate::base::diagnostic::Finding;
use crate::base::source::Span;
use crate::kube::kinds::{self, Kind};
use crate::project::Project;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "policy/invalid",
    page: include_str!("../../../rules/policy/invalid.md"),
    check: Check::Project(check),
};

fn check(analysis: &Analysis, output: &mut Output) {
    let project = analysis.project;
    let policies = project.policies();
    for finding in &policies.problems {
        output.add(finding.clone());
    }
    for target in &project.targets {
        for finding in analysis.policy_problems(target) {
            output.add_in(target, finding.clone());
        }
    }
    for kind in policies.list.iter().flat_map(|policy| &policy.matches).flat_map(|matches| matches.kinds.iter()) {
        if let Some(finding) = misspelt_kind(project, &kind.value.kind, kind.span) {
            output.add(finding);
        }
    }
}

fn misspelt_kind(project: &Project, name: &str, span: Span) -> Option<Finding> {
    let exists = kinds::all().iter().any(|known| known.kind == name)
        || project.targets.iter().any(|target| target.index.of_any_group(name).next().is_some());
    if exists {
        return None;
    }
    let meant = kinds::all().iter().find(|known| is_typo(name, known))?;
    let finding = Finding::warning(span, format!("there is no kind `{name}`, so this matches nothing"));
    Some(finding.key("unknown-kind", &[name]).help(format!("did you mean `{}`?", meant.kind)))
}

fn is_typo(written: &str, known: &Kind) -> bool {
    let allowed_edits = usize::from(written.len() > 5);
    known.plural.eq_ignore_ascii_case(written)
        || strsim::osa_distance(&known.kind.to_lowercase(), &written.to_lowercase()) <= allowed_edits
}
