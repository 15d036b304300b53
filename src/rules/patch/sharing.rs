//! Tells a shared patch that finds nothing to do from a patch whose target is wrong.

use rustc_hash::FxHashMap;

use super::EditRun;
use crate::base::source::Span;
use crate::base::typo;
use crate::base::yaml::Node;
use crate::kube;
use crate::render::kustomize::{Edit, EditKind, NearMiss, SelectorPart};

pub struct Sharing<'a> {
    /// For the text of each patch, the targets with which it matches something in some build.
    matching_targets: FxHashMap<Span, Vec<&'a Node>>,
}

impl<'a> Sharing<'a> {
    /// `all_runs` has one group for each edit as it is written.
    pub fn of(all_runs: &[Vec<EditRun<'a>>]) -> Sharing<'a> {
        let mut matching_targets: FxHashMap<Span, Vec<&Node>> = FxHashMap::default();
        for runs in all_runs {
            if let Some(run) = runs.iter().find(|run| !run.edit.outcomes.is_empty() && !run.edit.body.is_none()) {
                matching_targets.entry(run.edit.body).or_default().push(&run.edit.selector);
            }
        }
        Sharing { matching_targets }
    }

    /// Why it does no harm that an edit matches nothing in any of its `runs`. None if its target may be a mistake.
    pub fn why_harmless(&self, runs: &[EditRun]) -> Option<&'static str> {
        let EditRun { build, edit, .. } = runs[0];
        if edit.kind == EditKind::Image || runs.iter().any(|run| is_mistaken(run.edit)) {
            return None;
        }
        if self.matching_targets.get(&edit.body).is_some_and(|targets| targets.contains(&&edit.selector)) {
            return Some("another kustomization uses this patch with the same target, and there it matches");
        }
        let is_shared = build.is_component || runs.iter().any(|run| run.build.directory != build.directory);
        let names_an_object = edit.selector["name"].non_empty().is_some_and(|name| !name.contains('*'));
        (is_shared && !names_an_object).then_some("it is shared, and waits for a build that has such an object")
    }
}

/// Whether the build has an object that the selector was evidently meant for.
fn is_mistaken(edit: &Edit) -> bool {
    edit.near_misses.iter().any(|miss| miss.excluded_by.iter().all(|part| is_typo_in(*part, &edit.selector, miss)))
}

/// Whether it looks unintended that this part of the selector excludes the object.
fn is_typo_in(part: SelectorPart, selector: &Node, miss: &NearMiss) -> bool {
    let written = selector[part.field()].text();
    let metadata = &miss.object["metadata"];
    match part {
        SelectorPart::Group | SelectorPart::Version => true,
        SelectorPart::Namespace => metadata["namespace"].non_empty().is_none_or(|own| typo::is_typo(written, own)),
        SelectorPart::Name => typo::is_typo(written, metadata["name"].text()),
        SelectorPart::Kind => {
            let is_built_in = kube::kinds::all().iter().any(|known| known.kind == written);
            !is_built_in && typo::is_typo(written, miss.object["kind"].text())
        }
        SelectorPart::Labels => misspells_entry(written, &metadata["labels"]),
        SelectorPart::Annotations => misspells_entry(written, &metadata["annotations"]),
    }
}

/// Whether a word of a label selector is one typo away from a key or value of `map`.
fn misspells_entry(selector: &str, map: &Node) -> bool {
    let own_words: Vec<&str> = map.keys().chain(map.children().map(Node::text)).collect();
    let words = selector.split([',', '=', '!', ' ', '(', ')']);
    let mut unknown_words = words.filter(|word| !word.is_empty() && !own_words.contains(word));
    unknown_words.any(|word| own_words.iter().any(|own| typo::is_typo(word, own)))
}
