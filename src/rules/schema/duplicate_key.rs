//! A key that stands twice in one map, where kubectl and Helm keep the last without a word.

use crate::analysis::Analysis;
use crate::analysis::duplicate_keys::Duplicate;
use crate::base::diagnostic::{Finding, Severity};
use crate::base::source::Place;
use crate::base::yaml::{DuplicateKey, InAnnotations};
use crate::project::Target;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "schema/duplicate-key",
    page: include_str!("../../../rules/schema/duplicate-key.md"),
    check: Check::Local(check),
};

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    for duplicate in analysis.duplicate_keys(target) {
        let mut finding = finding(duplicate);
        // A helper or a value brings one key to several maps.
        if duplicate.is_rendered {
            let file = Place::of(&analysis.project.workspace.files, duplicate.key.second).file;
            finding = finding.grouped_by(format!("{} in {file}", duplicate.key.key));
        }
        output.add(finding);
    }
}

fn finding(duplicate: &Duplicate) -> Finding {
    let DuplicateKey { key, first, second, is_same, in_annotations } = &duplicate.key;
    let is_merged = *in_annotations == Some(InAnnotations::TheMap) && duplicate.is_built_by_kustomize;
    let is_harmless = is_merged || (*is_same && duplicate.is_rendered);
    let severity = if is_harmless { Severity::Note } else { Severity::Warning };
    let note = match in_annotations {
        Some(InAnnotations::TheMap) => "kustomize merges the two maps; kubectl and Helm keep the last one",
        Some(InAnnotations::AName) => "kustomize, kubectl and Helm keep the last one",
        None => "kubectl and Helm keep the last one; kustomize, and so Flux, refuses the whole file",
    };
    Finding::new(severity, *second, format!("the key `{key}` stands twice in one map"))
        .key("repeated-key", &[key])
        .label(*first, if *is_same || is_merged { "first here" } else { "this value is lost" })
        .note(note)
        .help("keep one of them")
}
