//! Reports a fault once, however many objects or targets show it.

use rustc_hash::FxHashMap;

use super::Reported;
use super::fingerprint::Identity;
use crate::base::diagnostic::{Finding, Label};
use crate::base::source::{Files, Span};
use crate::rules::Rule;

/// Traces each of a rule's findings to where it was written, and merges those that are one fault.
/// Each finding comes with the name of the target that it shows in.
pub fn merge(rule: &Rule, findings: Vec<(Option<String>, Finding)>, files: &Files) -> Vec<Reported> {
    let mut merged: Vec<Reported> = Vec::new();
    let mut by_place: FxHashMap<(Span, Option<Span>), Vec<usize>> = FxHashMap::default();
    for (target, mut finding) in findings {
        let template = trace_to_source(&mut finding, files);
        let here = by_place.entry((finding.span, template)).or_default();
        let same = here.iter().find(|&&index| has_same_cause(&merged[index].finding, &finding));
        // Overlays rename objects, so in another target the same fault may have another subject or key.
        let renamed = target
            .as_ref()
            .filter(|_| finding.cause.is_none())
            .and_then(|target| here.iter().find(|&&index| !merged[index].targets.contains(target)));
        match same.or(renamed) {
            Some(&index) => {
                merged[index].targets.extend(target);
                absorb(&mut merged[index].finding, finding);
            }
            None => {
                here.push(merged.len());
                let targets = target.into_iter().collect();
                merged.push(Reported {
                    rule: rule.name.into(),
                    finding,
                    targets,
                    folded: None,
                    masked_file: None,
                    unmasked: None,
                });
            }
        }
    }
    merged
}

/// Moves the finding's spans to the files that a person wrote. Returns the place in the template
/// that rendered it, if one did.
fn trace_to_source(finding: &mut Finding, files: &Files) -> Option<Span> {
    for label in &mut finding.labels {
        label.span = files.origin(label.span).written();
    }
    finding.labels.retain(|label| !label.span.is_none());
    let origin = files.origin(finding.span);
    finding.span = origin.span.or(finding.labels.first().map_or(Span::NONE, |label| label.span));
    if let Some(span) = origin.template {
        finding.labels.push(Label { span, message: "rendered by this template".to_owned() });
    }
    finding.labels.retain(|label| label.span != finding.span);
    origin.template
}

fn has_same_cause(first: &Finding, second: &Finding) -> bool {
    first.cause == second.cause && (first.cause.is_some() || Identity::of(first) == Identity::of(second))
}

/// Keeps the more severe of two findings in `kept`, with the `external` entries of both.
fn absorb(kept: &mut Finding, mut repeat: Finding) {
    // Where targets need different edits, there is no one right answer.
    let fix = kept.fix.take().filter(|fix| repeat.fix.as_ref().is_some_and(|other| other.edits == fix.edits));
    let mut external = std::mem::take(&mut kept.external);
    external.append(&mut repeat.external);
    if repeat.severity > kept.severity {
        *kept = repeat;
    }
    kept.fix = fix;
    kept.external = external;
}
