//! A kustomization reads a file outside its directory, which kustomize refuses unless it is told not to.

use crate::analysis::Analysis;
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
    let targets = project.targets.iter().filter(|target| target.kind != TargetKind::Unreached);
    let found: Vec<_> = targets
        .flat_map(|target| target.problems(BuildErrorKind::Restricted).map(move |finding| (target, finding)))
        .collect();
    let Some((_, first)) =
        found.first().filter(|_| project.config.kustomize.load_restrictor == LoadRestrictor::RootOnly)
    else {
        return;
    };
    // Argo CD's `kustomize.buildOptions` stand in a ConfigMap, a patch or a chart's values.
    let files = &project.workspace.files;
    let yaml = project.scan.files.iter().filter(|file| crate::render::manifest::has_manifest_extension(file));
    let is_lifted = |line: &str| {
        line.contains("uildOptions") && (line.contains("LoadRestrictionsNone") || line.contains("load_restrictor"))
    };
    let argo_lifts_it = yaml
        .filter_map(|file| files.read(file).ok())
        .any(|file| file.text.contains("uildOptions") && file.text.lines().any(is_lifted));
    let found: Vec<_> =
        found.iter().filter(|(target, _)| !argo_lifts_it || target.kind > TargetKind::Destination).collect();

    // One setting answers them all, so they are one finding.
    let mut finding =
        Finding { severity: Severity::Warning, ..found.first().map_or(*first, |(_, first)| *first).clone() };
    for (_, other) in &found {
        if other.span != finding.span && finding.labels.iter().all(|label| label.span != other.span) {
            finding = finding.label(other.span, "this one too");
        }
    }
    for (target, _) in found.iter() {
        output.add_in(target, finding.clone());
    }
}
