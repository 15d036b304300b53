//! Changes that lose data, or that the API server refuses.

use rustc_hash::FxHashSet;

use super::objects::{Key, Matched, key};
use super::refusals::{self, ForbiddenChange};
use super::removals::{self, OldUnits, keeper, loss};
use super::{Hazard, HazardKind, Side, Sides, immutable};
use crate::base::wording;
use crate::deploy;
use crate::model::Object;
use crate::project::{Target, TargetKind};

const DEFINITIONS: &str = "apiextensions.k8s.io";

/// The objects that any target gains.
pub fn added_anywhere<'a>(all: &[Matched<'a>]) -> FxHashSet<Key<'a>> {
    all.iter().flat_map(|matched| &matched.added).map(|object| key(object)).collect()
}

pub fn of(sides: &Sides, matched: &Matched, added_anywhere: &FxHashSet<Key>) -> Vec<Hazard> {
    let pair = matched.pair;
    let Some(old_target) = pair.old else { return Vec::new() };
    let mut hazards = Vec::new();
    let remaining: FxHashSet<Key> = pair.new.iter().flat_map(|target| target.index.objects()).map(key).collect();
    // Several directories of manifests may well go to one cluster.
    let has_moved = |object: &Object| old_target.kind != TargetKind::Cluster && added_anywhere.contains(&key(object));
    let mut gone = matched.removed.clone();
    gone.retain(|object| !object.is_hook && !remaining.contains(&key(object)) && !has_moved(object));
    let gone_keys: FxHashSet<Key> = gone.iter().map(|object| key(object)).collect();
    let units = OldUnits::of(old_target);
    for object in &gone {
        let owner = old_target.units[object.unit].declared_by.as_ref();
        let is_orphaned = owner.is_some_and(|it| gone_keys.contains(&key(it))) && !units.cascades(object.unit, object);
        let keeper = keeper(old_target, object).or(is_orphaned.then_some("the way in which its unit is deleted"));
        hazards.extend(removal(&sides.old, object, keeper));
    }
    hazards.extend(removals::removed_units(&sides.old, matched, &units, &gone));
    hazards.extend(removals::reinstalled_releases(sides, matched, &units));
    if let Some(new_target) = pair.new {
        for (old, new) in &matched.changed {
            if !refusals::is_updated([&old_target.units[old.unit], &new_target.units[new.unit]], old, new) {
                continue;
            }
            hazards.extend(immutable_fields(&sides.new, new_target, old, new));
            hazards.extend(removed_versions(&sides.new, old, new));
        }
    }
    for hazard in &mut hazards {
        hazard.targets.insert(pair.shown().name.clone());
    }
    hazards
}

fn removal(side: &Side, object: &Object, keeper: Option<&str>) -> Option<Hazard> {
    let (kind, loss) = loss(object)?;
    let title = side.name(object).title();
    let message = match keeper {
        Some(keeper) => format!("{title} is removed. It stays in the cluster, unmanaged, because of {keeper}"),
        None => format!("{title} is removed. Deleting it {loss}"),
    };
    Some(Hazard::new(kind, side.place(object.span()), message))
}

fn immutable_fields(side: &Side, target: &Target, old: &Object, new: &Object) -> Vec<Hazard> {
    let is_forced = deploy::is_replaced(target.units[new.unit].declared_by.as_ref(), new);
    // A forced apply is how a Job is run again.
    if is_forced && new.is("batch", "Job") {
        return Vec::new();
    }
    let outcome = if is_forced {
        "It will be deleted and made again, because the apply is forced"
    } else {
        "The API server refuses that until the object is deleted"
    };
    let mut hazards = Vec::new();
    for ForbiddenChange { field, limit, span } in immutable::changed(old, new, &target.index) {
        let message = format!("{} changes `{field}`, which {limit}. {outcome}", side.name(new).title());
        hazards.push(Hazard::new(HazardKind::ImmutableField, side.place(span.or(new.span())), message));
    }
    hazards
}

fn removed_versions(side: &Side, old: &Object, new: &Object) -> Option<Hazard> {
    if !new.is(DEFINITIONS, "CustomResourceDefinition") {
        return None;
    }
    let gone: Vec<&str> = served_versions(old).filter(|name| served_versions(new).all(|kept| kept != *name)).collect();
    if gone.is_empty() {
        return None;
    }
    let title = side.name(new).title();
    let message = format!("{title} no longer serves {}. Whatever still uses that fails", wording::list(gone));
    Some(Hazard::new(HazardKind::RemovedCrdVersion, side.place(new.span()), message))
}

fn served_versions(definition: &Object) -> impl Iterator<Item = &str> {
    let versions = definition.spec()["versions"].items().iter();
    versions.filter(|version| version["served"].is_true()).map(|version| version["name"].text())
}

/// Sorts the hazards, and keeps each once with all its targets.
pub fn merged(mut hazards: Vec<Hazard>, sides: &Sides) -> Vec<Hazard> {
    for hazard in &mut hazards {
        hazard.message = sides.hide(&hazard.message);
    }
    hazards.sort_by(|a, b| (a.kind, &a.message).cmp(&(b.kind, &b.message)));
    hazards.dedup_by(|later, first| {
        let is_same = later.message == first.message;
        if is_same {
            first.targets.append(&mut later.targets);
        }
        is_same
    });
    hazards
}
