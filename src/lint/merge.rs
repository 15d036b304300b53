//! Reports a fault once, however many objects or targets show it.

use rustc_hash::FxHashMap;

use super::Reported;
use super::fingerprint::Identity;
use crate::base::diagnostic::{Finding, Label};
use crate::base::source::{Files, Span};
use crate::rules::Rule;

#[derive(PartialEq, Eq, Hash)]
enum Cause {
    Stated(String),
    Implied(Identity),
}

/// The findings at one place, by their positions among those that are merged.
#[derive(Default)]
struct AtPlace {
    positions: Vec<usize>,
    by_cause: FxHashMap<Cause, usize>,
    /// For each target, how many of `positions`, from the first, are known to show in it.
    shown: FxHashMap<String, usize>,
}

impl AtPlace {
    /// The first finding that does not show in `target`.
    fn first_without(&mut self, target: &String, merged: &[Reported]) -> Option<usize> {
        let shown = self.shown.entry(target.clone()).or_default();
        *shown +=
            self.positions[*shown..].iter().take_while(|&&position| merged[position].targets.contains(target)).count();
        self.positions.get(*shown).copied()
    }
}

/// Traces each of a rule's findings to where it was written, and merges those that are one fault.
/// Each finding comes with the name of the target that it shows in.
pub fn merge(rule: &Rule, findings: Vec<(Option<String>, Finding)>, files: &Files) -> Vec<Reported> {
    let mut merged: Vec<Reported> = Vec::new();
    let mut by_place: FxHashMap<(Span, Option<Span>), AtPlace> = FxHashMap::default();
    for (target, mut finding) in findings {
        let template = trace_to_source(&mut finding, files);
        let here = by_place.entry((finding.span, template)).or_default();
        let cause = finding.cause.clone().map_or_else(|| Cause::Implied(Identity::of(&finding)), Cause::Stated);
        // Overlays rename objects, so in another target the same fault may have another subject or key.
        let same = here
            .by_cause
            .get(&cause)
            .copied()
            .or_else(|| here.first_without(target.as_ref().filter(|_| finding.cause.is_none())?, &merged));
        match same {
            Some(index) => {
                merged[index].targets.extend(target);
                absorb(&mut merged[index].finding, finding);
            }
            None => {
                here.positions.push(merged.len());
                here.by_cause.insert(cause, merged.len());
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
