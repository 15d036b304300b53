//! Settings that operators rely on, and that a change renames or removes.

use std::collections::BTreeSet;

use super::pairs::Pair;
use super::{Hazard, HazardKind, Sides};
use crate::analysis::contract::places::Holder;
use crate::analysis::contract::{Contract, ObjectName, Setting};
use crate::base::typo;
use crate::kube::unrendered::Sought;
use crate::project::Target;

pub fn hazards(sides: &Sides, old_contracts: &[Contract], new_contracts: &[Contract], pairs: &[&Pair]) -> Vec<Hazard> {
    // An entry that cannot be read may still list the setting, and `lint` reports that entry.
    let is_readable = !new_contracts.iter().any(Contract::is_partial);
    let added: Vec<&Setting> = settings(new_contracts)
        .filter(|new| !settings(old_contracts).any(|old| is_same_place(old, new) && old.objects == new.objects))
        .collect();
    let mut hazards = Vec::new();
    for old in settings(old_contracts) {
        for object in old.objects.iter().map(|object| &object.value) {
            let holders = pairs.iter().filter(|pair| pair.old.is_some_and(|target| holds(target, old, object)));
            if let Some(new) = settings(new_contracts).find(|new| lists(new, object) && is_same_place(old, new)) {
                for pair in holders {
                    let Some((kind, outcome)) = lost_in_render(pair, old, object) else { continue };
                    let message = message(old, object, &outcome);
                    let place = sides.new.place(new.key.span);
                    hazards.push(Hazard { kind, message, place, targets: [pair.shown().name.clone()].into() });
                }
            } else if is_readable {
                let (kind, outcome, place) = match successor(old, object, &added) {
                    Some(new) => {
                        (HazardKind::RenamedSetting, renaming(old, new, object), sides.new.place(new.key.span))
                    }
                    None => (HazardKind::RemovedSetting, "is removed".to_owned(), sides.old.place(old.key.span)),
                };
                let targets = holders.map(|pair| pair.shown().name.clone()).collect();
                hazards.push(Hazard { kind, message: message(old, object, &outcome), place, targets });
            }
        }
    }
    hazards
}

fn settings(contracts: &[Contract]) -> impl Iterator<Item = &Setting> {
    contracts.iter().flat_map(|contract| &contract.settings)
}

/// Whether the setting applies to the target, and the target has this object of the setting.
fn holds(target: &Target, setting: &Setting, object: &ObjectName) -> bool {
    let applies = setting.targets.is_empty() || setting.targets.iter().any(|name| target.answers_to(&name.value));
    applies && !Holder::all(&target.index, object).is_empty()
}

fn lists(setting: &Setting, object: &ObjectName) -> bool {
    setting.objects.iter().any(|listed| listed.value.may_equal(object))
}

/// The added setting that replaces `old`: one with its name, or else one with a similar key.
fn successor<'a>(old: &Setting, object: &ObjectName, added: &[&'a Setting]) -> Option<&'a Setting> {
    let namesake = added.iter().find(|new| new.name == old.name && (lists(new, object) || !is_narrowed(old, new)));
    let mut beside = added.iter().filter(|new| lists(new, object) && new.place == old.place);
    let nearest = typo::nearest(&old.key.value, beside.clone().map(|new| new.key.value.as_str()));
    namesake.or_else(|| beside.find(|new| Some(new.key.value.as_str()) == nearest)).copied()
}

fn message(old: &Setting, object: &ObjectName, outcome: &str) -> String {
    let setting = format!("the setting \"{}\", the {} `{}` of {object}", old.name, old.place, full_key(old));
    format!("{setting}, {outcome}. That is a breaking change")
}

fn renaming(old: &Setting, new: &Setting, object: &ObjectName) -> String {
    let mut outcome = format!("is renamed to the {} `{}`", new.place, full_key(new));
    if !lists(new, object) {
        outcome += &format!(" of {}", new.objects[0].value);
    }
    if let Some(container) = new.container_name()
        && new.container != old.container
    {
        outcome += &format!(" in container {container}");
    }
    outcome
}

fn full_key(setting: &Setting) -> String {
    match &setting.inner {
        Some(inner) => format!("{}: {}", setting.key.value, inner.value),
        None => setting.key.value.clone(),
    }
}

/// Whether `new` only lists fewer objects than `old`.
fn is_narrowed(old: &Setting, new: &Setting) -> bool {
    is_same_place(old, new) && new.objects.iter().all(|object| old.objects.contains(object))
}

/// A pattern takes the place of the names that fit it.
fn is_same_place(old: &Setting, new: &Setting) -> bool {
    old.place == new.place
        && new.covers(&old.key.value)
        && (new.inner.is_none() || old.inner.is_none() || old.inner == new.inner)
        && old.may_share_container(new)
}

/// What became of a setting that the contract still lists, if the object no longer has it.
fn lost_in_render(pair: &Pair, setting: &Setting, object: &ObjectName) -> Option<(HazardKind, String)> {
    let old = RenderedNames::of(pair.old?, setting, object);
    let new = RenderedNames::of(pair.new?, setting, object);
    // What fits a pattern may come and go, as long as the contract stands.
    if new.is_open || setting.is_pattern() {
        return None;
    }
    let kept: BTreeSet<&str> = new.names.iter().map(|name| setting.place.bare(name)).collect();
    let gone = old.names.iter().find(|name| setting.covers(name) && !kept.contains(setting.place.bare(name)))?;
    Some(match typo::nearest(gone, new.names.difference(&old.names).map(String::as_str)) {
        Some(name) => (HazardKind::RenamedSetting, format!("is renamed to `{name}`")),
        None => (HazardKind::RemovedSetting, "is no longer rendered".to_owned()),
    })
}

/// The names that an object has in the sort of place where a setting lives.
struct RenderedNames {
    names: BTreeSet<String>,
    /// There may be more names than could be rendered.
    is_open: bool,
}

impl RenderedNames {
    fn of(target: &Target, setting: &Setting, object: &ObjectName) -> RenderedNames {
        let holders = Holder::all(&target.index, object);
        let is_open = holders.is_empty()
            && target.index.unrendered().iter().any(|source| source.could_create(&Sought::new("", &object.name)));
        let mut rendered = RenderedNames { names: BTreeSet::new(), is_open };
        for holder in holders {
            let contents = holder.contents_for(setting).unwrap_or_default();
            rendered.is_open |= contents.is_open;
            rendered.names.extend(contents.items.into_iter().map(|item| item.name));
        }
        rendered
    }
}
