//! A key that stands twice in one map, where kubectl and Helm keep the last without a word.

use rustc_hash::FxHashSet;

use crate::finding::{Fault, Finding, Severity};
use crate::rules::Output;
use crate::targets::{Project, Target};
use crate::yaml::{Document, DuplicateKey};

pub fn check(project: &Project, target: &Target, output: &mut Output) {
    let (workspace, mut seen) = (project.workspace, FxHashSet::default());
    let mut duplicates: Vec<DuplicateKey> = Vec::new();
    for span in target.index.objects().iter().map(|object| object.node.span).filter(|span| seen.insert(span.file)) {
        if let Some(file) = workspace.files.of(span).filter(|file| file.derivation.is_none()) {
            duplicates.extend(workspace.parse(&file).documents.iter().flat_map(Document::duplicate_keys));
        }
    }
    let charts = target.units.iter().flat_map(|unit| &unit.charts);
    duplicates.extend(charts.flat_map(|chart| chart.duplicate_keys.iter().cloned()));
    for DuplicateKey { key, first, second, is_same } in duplicates {
        // kustomize refuses it, which is a fault of the build.
        if target.problems(Fault::Syntax).any(|problem| problem.span == second) {
            continue;
        }
        let is_harmless = is_same && workspace.files.of(second).is_some_and(|file| file.derivation.is_some());
        let finding = Finding::new(
            if is_harmless { Severity::Note } else { Severity::Warning },
            second,
            format!("the key `{key}` stands twice in one map"),
        );
        output.add(
            finding
                .label(first, if is_same { "first here" } else { "this value is lost" })
                .note("kubectl and Helm keep the last one; kustomize, and so Flux, refuses the whole file")
                .help("keep one of them"),
        );
    }
}
