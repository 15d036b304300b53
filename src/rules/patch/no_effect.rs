//! A patch matches objects and changes none of them.

use std::collections::BTreeSet;

use super::runs_by_edit;
use crate::analysis::Analysis;
use crate::base::diagnostic::{Finding, Severity, Subject};
use crate::base::wording;
use crate::render::kustomize::{Edit, EditKind};
use crate::render::patch::Event;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "patch/no-effect",
    page: include_str!("../../../rules/patch/no-effect.md"),
    check: Check::Project(check),
};

fn check(analysis: &Analysis, output: &mut Output) {
    for runs in runs_by_edit(analysis.project) {
        let edit = runs[0].edit;
        if !is_meant_to_change(edit.kind) || !runs.iter().all(|run| changed_nothing(run.edit)) {
            continue;
        }
        let outcomes = runs.iter().flat_map(|run| &run.edit.outcomes);
        let objects: BTreeSet<&Subject> = outcomes.map(|outcome| &outcome.object).collect();
        let message = format!("this patch changes nothing in {}", wording::list(objects));
        let finding = Finding::new(Severity::Note, edit.span, message)
            .key("unchanged", &[])
            .help("all that it sets is so already; remove it, unless it is meant to pin the values");
        for run in runs.iter().filter(|run| !run.edit.outcomes.is_empty()) {
            output.add_in(run.target, finding.clone());
        }
    }
}

fn is_meant_to_change(kind: EditKind) -> bool {
    matches!(kind, EditKind::JsonPatch { only_tests: false } | EditKind::TargetedMerge | EditKind::Merge)
}

/// False after any event but `Replaced`, because another rule then says why nothing changed.
fn changed_nothing(edit: &Edit) -> bool {
    let mut events = edit.outcomes.iter().flat_map(|outcome| &outcome.events);
    !edit.is_partial
        && edit.outcomes.iter().all(|outcome| !outcome.changed)
        && events.all(|event| matches!(event, Event::Replaced(_)))
}
