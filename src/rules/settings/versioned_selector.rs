//! A version stands in a field that cannot change, so the next release fails.

use crate::analysis::Analysis;
use crate::base::diagnostic::Finding;
use crate::base::source::{Derivation, Files, Span};
use crate::base::yaml::Entry;
use crate::model::Object;
use crate::project::Target;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "settings/versioned-selector",
    page: include_str!("../../../rules/settings/versioned-selector.md"),
    check: Check::Local(check),
};

/// The maps of a workload that the API server lets nobody change, with what messages call them.
const FIXED_MAPS: [(&str, &str); 3] = [
    ("selector.matchLabels", "selector"),
    ("volumeClaimTemplates.*.metadata.labels", "claim template"),
    ("volumeClaimTemplates.*.metadata.annotations", "claim template"),
];

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    let files = &analysis.project.workspace.files;
    let workloads = ["Deployment", "StatefulSet", "DaemonSet"].map(|kind| target.index.of_kind("apps", kind));
    for object in workloads.into_iter().flatten().filter(|object| !object.is_hook) {
        for (path, place) in FIXED_MAPS {
            let entries = object.spec().all(path).into_iter().flat_map(|map| map.entries());
            // The labels of one map are mended together.
            if let Some(entry) =
                entries.filter(|entry| holds_version(object, entry)).find(|it| !is_foreign(files, it.value.span))
            {
                output.add(finding(object, place, entry));
            }
        }
    }
}

/// A workload with the version in its name is replaced, and not changed.
fn holds_version(object: &Object, entry: &Entry) -> bool {
    let value = entry.value.text();
    let mut words = value.split(|c: char| !c.is_ascii_digit() && c != '.');
    let Some(version) = words.find(|word| word.split('.').filter(|number| !number.is_empty()).count() > 1) else {
        return false;
    };
    let key = entry.key.to_ascii_lowercase();
    let is_for_versions = ["version", "chart"].iter().any(|end| key.ends_with(end));
    let mut images = object.spec().all("template.spec.containers.*.image").into_iter();
    (is_for_versions || images.any(|image| image.text().ends_with(&format!(":{value}"))))
        && !object.name.replace('-', ".").contains(version)
}

/// Whether someone else's chart printed it.
fn is_foreign(files: &Files, span: Span) -> bool {
    let origin = files.origin(span);
    origin.is_release && files.of(span).is_some_and(|file| matches!(file.derivation, Some(Derivation::Rendered(_))))
}

fn finding(object: &Object, place: &str, entry: &Entry) -> Finding {
    let key = &entry.key;
    let message =
        format!("the {place} of {} holds a version in `{key}`, so the next version cannot be applied", object.title());
    Finding::warning(entry.key_span.or(entry.value.span), message)
        .about(object.subject())
        .key("version", &[place, key])
        .cause(format!("{place} {key}"))
        .note(format!("the API server refuses any change to a {place}"))
        .help(format!(
            "keep the version out of the {place}. For a workload that is deployed, that takes deleting it once"
        ))
}
