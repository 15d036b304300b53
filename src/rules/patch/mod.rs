//! Rules about patches, `images` entries and replacements.

mod failed_test;
mod failing_command;
mod ignored;
mod invalid;
mod misread;
mod missing_merge_key;
mod new_container;
mod no_effect;
mod no_target;
mod overwrites;
mod sharing;
#[cfg(test)]
mod tests;
mod unresolvable_path;

use rustc_hash::FxHashMap;

use crate::base::source::Span;
use crate::deploy::{self, Unit};
use crate::project::{Project, Target};
use crate::render::kustomize::{Edit, Facts, Outcome};
use crate::render::patch::Event;
use crate::rules::Rule;

pub const RULES: &[Rule] = &[
    failed_test::RULE,
    failing_command::RULE,
    ignored::RULE,
    invalid::RULE,
    misread::RULE,
    missing_merge_key::RULE,
    new_container::RULE,
    no_effect::RULE,
    no_target::RULE,
    overwrites::RULE,
    unresolvable_path::RULE,
];

/// One event, with the object that it happened to.
struct PatchEvent<'a> {
    event: &'a Event,
    outcome: &'a Outcome,
    /// The patch is a post-renderer, so the object is a chart's.
    on_chart: bool,
}

fn edits(unit: &Unit) -> impl Iterator<Item = &Edit> {
    unit.builds.iter().flat_map(|facts| &facts.edits)
}

fn is_release(unit: &Unit) -> bool {
    unit.declared_by.as_ref().is_some_and(deploy::is_helm_release)
}

fn events(target: &Target) -> impl Iterator<Item = PatchEvent<'_>> {
    target.units.iter().flat_map(|unit| {
        let on_chart = is_release(unit);
        let outcomes = edits(unit).flat_map(|edit| &edit.outcomes);
        outcomes
            .flat_map(move |outcome| outcome.events.iter().map(move |event| PatchEvent { event, outcome, on_chart }))
    })
}

impl PatchEvent<'_> {
    /// The word for what defines the object that is patched.
    fn source_noun(&self) -> &'static str {
        if self.on_chart { "chart" } else { "base" }
    }
}

/// An edit as it ran in one build.
struct EditRun<'a> {
    target: &'a Target,
    unit: &'a Unit,
    /// The kustomization that lists the edit.
    build: &'a Facts,
    edit: &'a Edit,
}

/// For each edit as it is written, its runs in all builds. No group is empty.
fn runs_by_edit(project: &Project) -> Vec<Vec<EditRun<'_>>> {
    let mut groups: Vec<Vec<EditRun>> = Vec::new();
    let mut group_of: FxHashMap<Span, usize> = FxHashMap::default();
    for target in &project.targets {
        for unit in &target.units {
            for (build, edit) in unit.builds.iter().flat_map(|build| std::iter::repeat(build).zip(&build.edits)) {
                let written = project.workspace.files.origin(edit.span).span;
                let group = *group_of.entry(written).or_insert_with(|| {
                    groups.push(Vec::new());
                    groups.len() - 1
                });
                groups[group].push(EditRun { target, unit, build, edit });
            }
        }
    }
    groups
}
