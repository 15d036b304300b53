//! A patch matches objects and changes none of them.

use std::collections::BTreeSet;

use super::uses;
use crate::analysis::Analysis;
use crate::base::diagnostic::Finding;
use crate::base::wording;
use crate::render::kustomize::EditKind;
use crate::render::patch::Event;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "patch/no-effect",
    page: include_str!("../../../rules/patch/no-effect.md"),
    check: Check::Project(check),
};

fn check(analysis: &Analysis, output: &mut Output) {
    let project = analysis.project;
    for uses in uses(project) {
        let edit = uses[0].edit;
        let outcomes = || uses.iter().flat_map(|it| &it.edit.outcomes);
        // Any other event is reported by a rule that says why nothing changed.
        let is_explained = |event: &Event| !matches!(event, Event::Replaced(_));
        if !matches!(edit.kind, EditKind::JsonPatch { only_tests: false } | EditKind::TargetedMerge | EditKind::Merge)
            || uses.iter().any(|it| it.edit.is_partial)
            || outcomes().any(|outcome| outcome.changed || outcome.events.iter().any(is_explained))
        {
            continue;
        }
        let objects: BTreeSet<&String> = outcomes().map(|outcome| &outcome.object).collect();
        let finding = Finding::warning(edit.span, format!("this patch changes nothing in {}", wording::list(objects)));
        let finding = finding.help("all that it sets is so already; remove it, unless it is meant to pin the values");
        for it in uses.iter().filter(|it| !it.edit.outcomes.is_empty()) {
            output.add_in(it.target, finding.clone());
        }
    }
}
