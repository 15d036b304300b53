//! A kustomization reads a file outside its directory, which kustomize refuses by default.

use crate::analysis::{Analysis, build_options};
use crate::base::config::LoadRestrictor;
use crate::base::diagnostic::{BuildErrorKind, Finding, Severity};
use crate::project::TargetKind;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "build/load-restrictor",
    page: include_str!("../../../rules/build/load-restrictor.md"),
    check: Check::Project(check),
};

fn check(analysis: &Analysis, output: &mut Output) {
    let project = analysis.project;
    if project.config.kustomize.load_restrictor != LoadRestrictor::RootOnly {
        return;
    }
    let mut violations = Vec::new();
    for target in project.targets.iter().filter(|target| target.kind != TargetKind::Unreached) {
        for finding in target.problems(BuildErrorKind::Restricted) {
            violations.push((target, finding));
        }
    }
    if !violations.is_empty() && build_options::argo_lifts_load_restrictor(project) {
        // Keeps the targets that no controller builds.
        violations.retain(|(target, _)| target.kind > TargetKind::Destination);
    }
    let Some(&(_, first)) = violations.first() else { return };

    // One setting answers all the violations, so they are one finding.
    let mut finding = Finding { severity: Severity::Warning, ..first.clone() };
    for (_, other) in &violations {
        let is_shown = other.span == finding.span || finding.labels.iter().any(|label| label.span == other.span);
        if !is_shown {
            finding = finding.label(other.span, "this one too");
        }
    }
    for (target, _) in violations {
        output.add_in(target, finding.clone());
    }
}
