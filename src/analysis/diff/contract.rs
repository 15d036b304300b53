//! Settings that operators rely on, and that a change renames or removes.

use std::collections::BTreeSet;

use super::pairs::Pair;
use super::{Hazard, HazardKind, Sides};
use crate::analysis::contract::{Contract, ObjectName, Setting};
use crate::base::typo;
use crate::project::{Project, Target};
use crate::rules::settings::contract::places::Holder;

const BREAKS: &str = "That is a breaking change";

pub fn hazards(sides: &Sides, pairs: &[&Pair]) -> Vec<Hazard> {
    let then = contracts(sides.old.project);
    let now = contracts(sides.new.project);
    // What cannot be read may still be listed, and `lint` reports it.
    let is_readable = now.iter().all(|contract| !contract.is_partial);
    let [then, now]: [Vec<&Setting>; 2] = [&then, &now].map(|all| all.iter().flat_map(|it| &it.settings).collect());
    let fresh: Vec<&Setting> = now
        .iter()
        .copied()
        .filter(|new| !then.iter().any(|old| is_same_place(old, new) && old.objects == new.objects))
        .collect();
    let mut hazards = Vec::new();
    for (old, object) in then.iter().flat_map(|old| old.objects.iter().map(move |object| (*old, &object.value))) {
        let holds_it = |pair: &&&Pair| {
            pair.old.is_some_and(|target| applies(old, target) && !Holder::all(&target.index, object).is_empty())
        };
        let holders = pairs.iter().filter(holds_it);
        let is_there = |new: &&&Setting| new.objects.iter().any(|its| is_same_object(&its.value, object));
        let what = format!("the setting \"{}\", the {} `{}` of {object},", old.name, old.place, full_key(old));
        if let Some(new) = now.iter().filter(is_there).find(|new| is_same_place(old, new)) {
            for pair in holders {
                let Some((kind, outcome)) = lost_in_render(pair, old, object) else { continue };
                let message = format!("{what} {outcome}. {BREAKS}");
                let place = sides.new.place(new.key.span);
                hazards.push(Hazard { kind, message, place, targets: [pair.shown().name.clone()].into() });
            }
        } else if is_readable {
            let beside: Vec<&Setting> =
                fresh.iter().filter(is_there).filter(|it| it.place == old.place).copied().collect();
            let nearest = typo::nearest(&old.key.value, beside.iter().map(|new| new.key.value.as_str()));
            let successor = fresh.iter().find(|new| new.name == old.name && (is_there(new) || !is_narrowed(old, new)));
            let successor = successor.or_else(|| beside.iter().find(|new| Some(new.key.value.as_str()) == nearest));
            let (kind, outcome, place) = match successor {
                Some(new) => {
                    let holder = if is_there(&new) { String::new() } else { format!(" of {}", new.objects[0].value) };
                    let inside = new.container.as_ref().filter(|_| new.container != old.container);
                    let inside = inside.map_or(String::new(), |name| format!(" in container {}", name.value));
                    let outcome = format!("is renamed to the {} `{}`{holder}{inside}", new.place, full_key(new));
                    (HazardKind::RenamedSetting, outcome, sides.new.place(new.key.span))
                }
                None => (HazardKind::RemovedSetting, "is removed".to_owned(), sides.old.place(old.key.span)),
            };
            let targets = holders.map(|pair| pair.shown().name.clone()).collect();
            hazards.push(Hazard { kind, message: format!("{what} {outcome}. {BREAKS}"), place, targets });
        }
    }
    hazards
}

fn contracts(project: &Project) -> Vec<Contract> {
    let load = |named| {
        let (contract, findings) = Contract::load(&project.workspace.files, named);
        Contract { is_partial: !findings.is_empty(), ..contract }
    };
    project.config.settings.iter().map(load).collect()
}

fn applies(setting: &Setting, target: &Target) -> bool {
    setting.targets.is_empty() || setting.targets.iter().any(|name| target.answers_to(&name.value))
}

fn full_key(setting: &Setting) -> String {
    setting.inner.as_ref().map_or(setting.key.value.clone(), |inner| format!("{}: {}", setting.key.value, inner.value))
}

/// Whether `new` only lists fewer objects than `old`.
fn is_narrowed(old: &Setting, new: &Setting) -> bool {
    is_same_place(old, new) && new.objects.iter().all(|object| old.objects.contains(object))
}

fn is_same_object(a: &ObjectName, b: &ObjectName) -> bool {
    a.kind == b.kind && a.name == b.name && a.namespace.as_ref().zip(b.namespace.as_ref()).is_none_or(|(a, b)| a == b)
}

/// A pattern takes the place of the names that fit it.
fn is_same_place(old: &Setting, new: &Setting) -> bool {
    old.place == new.place
        && new.covers(&old.key.value)
        && (new.inner.is_none() || old.inner.is_none() || old.inner == new.inner)
        && old.container.as_ref().zip(new.container.as_ref()).is_none_or(|(a, b)| a == b)
}

/// The contract still lists it, but the objects no longer have it.
fn lost_in_render(pair: &Pair, setting: &Setting, object: &ObjectName) -> Option<(HazardKind, String)> {
    let names = |target: &Target| {
        let container = setting.container.as_ref().map(|it| it.value.as_str());
        let mut names = BTreeSet::new();
        let holders = Holder::all(&target.index, object);
        let could_exist = || target.index.unrendered().iter().any(|gap| gap.could_create("", &object.name));
        let mut is_open = holders.is_empty() && could_exist();
        for holder in holders {
            let contents = holder.contents(setting.place, container, &setting.key.value).unwrap_or_default();
            is_open |= contents.is_open;
            names.extend(contents.items.into_iter().map(|item| item.name));
        }
        (names, is_open)
    };
    let ((then, _), (now, is_open)) = (names(pair.old?), names(pair.new?));
    let is_kept = |name: &str| now.iter().any(|it| setting.place.bare(it) == setting.place.bare(name));
    // What fits a pattern may come and go, as long as the contract stands.
    let gone = then.iter().find(|name| !is_open && !setting.is_pattern() && setting.covers(name) && !is_kept(name))?;
    Some(match typo::nearest(gone, now.difference(&then).map(String::as_str)) {
        Some(name) => (HazardKind::RenamedSetting, format!("is renamed to `{name}`")),
        None => (HazardKind::RemovedSetting, "is no longer rendered".to_owned()),
    })
}
