//! A key that stands twice in one map, where kubectl and Helm keep the last without a word.

use rustc_hash::FxHashSet;

use crate::analysis::Analysis;
use crate::base::diagnostic::{BuildErrorKind, Finding, Severity};
use crate::base::source::File;
use crate::base::yaml::{Document, DuplicateKey, InAnnotations};
use crate::project::Target;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "schema/duplicate-key",
    page: include_str!("../../../rules/schema/duplicate-key.md"),
    check: Check::Local(check),
};

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    let project = analysis.project;
    let workspace = &project.workspace;
    let mut seen = FxHashSet::default();
    let mut duplicates: Vec<DuplicateKey> = Vec::new();
    for span in target.index.objects().iter().map(|object| object.node.span).filter(|span| seen.insert(span.file)) {
        if let Some(file) = workspace.files.of(span).filter(|file| file.derivation.is_none()) {
            duplicates.extend(workspace.parse(&file).documents.iter().flat_map(Document::duplicate_keys));
        }
    }
    let charts = target.units.iter().flat_map(|unit| &unit.charts);
    duplicates.extend(charts.flat_map(|chart| chart.duplicate_keys.iter().cloned()));
    for DuplicateKey { key, first, second, is_same, in_annotations } in duplicates {
        // kustomize refuses it, which is a fault of the build.
        if target.problems(BuildErrorKind::Syntax).any(|problem| problem.span == second) {
            continue;
        }
        let file = workspace.files.of(second);
        let is_merged = in_annotations == Some(InAnnotations::TheMap)
            && file.as_ref().is_some_and(|file| is_built_by_kustomize(target, file));
        let is_harmless = is_merged || (is_same && file.is_some_and(|file| file.derivation.is_some()));
        let severity = if is_harmless { Severity::Note } else { Severity::Warning };
        let note = match in_annotations {
            Some(InAnnotations::TheMap) => "kustomize merges the two maps; kubectl and Helm keep the last one",
            Some(InAnnotations::AName) => "kustomize, kubectl and Helm keep the last one",
            None => "kubectl and Helm keep the last one; kustomize, and so Flux, refuses the whole file",
        };
        let finding = Finding::new(severity, second, format!("the key `{key}` stands twice in one map"))
            .label(first, if is_same || is_merged { "first here" } else { "this value is lost" });
        output.add(finding.note(note).help("keep one of them"));
    }
}

fn is_built_by_kustomize(target: &Target, file: &File) -> bool {
    target.units.iter().flat_map(|unit| &unit.builds).any(|build| build.files.contains(&file.path))
}
