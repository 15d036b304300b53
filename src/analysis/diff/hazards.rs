//! Changes that lose data, or that the API server refuses.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::objects::{Key, Matched, key};
use super::{Hazard, HazardKind, Side, Sides, immutable};
use crate::base::source::Place;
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
    for object in matched.removed.iter().filter(|object| !object.is_hook && !remaining.contains(&key(object))) {
        // Several directories of manifests may well go to one cluster.
        let has_moved = old_target.kind != TargetKind::Cluster && added_anywhere.contains(&key(object));
        if !has_moved {
            hazards.extend(removal(&sides.old, old_target, object));
        }
    }
    if let Some(new_target) = pair.new {
        // With a new hash an object is a new one to the server, and a hook is made anew each time.
        for (old, new) in matched.changed.iter().filter(|(old, new)| old.name == new.name && !new.is_hook) {
            hazards.extend(immutable_fields(&sides.new, new_target, old, new));
            hazards.extend(removed_versions(&sides.new, old, new));
        }
    }
    for hazard in &mut hazards {
        hazard.targets.insert(pair.shown().name.clone());
    }
    hazards
}

/// A hazard whose targets are yet to be added.
fn hazard(kind: HazardKind, place: Place, message: String) -> Hazard {
    Hazard { kind, message, place, targets: BTreeSet::new() }
}

fn removal(side: &Side, target: &Target, object: &Object) -> Option<Hazard> {
    let (kind, loss) = loss(object)?;
    let title = side.name(object).title();
    let message = match keeper(target, object) {
        Some(keeper) => format!("{title} is removed. It stays in the cluster, unmanaged, because of {keeper}"),
        None => format!("{title} is removed. Deleting it {loss}"),
    };
    Some(hazard(kind, side.place(object.span()), message))
}

fn immutable_fields(side: &Side, target: &Target, old: &Object, new: &Object) -> Vec<Hazard> {
    let is_forced = deploy::is_replaced(target.units[new.unit].declared_by.as_ref(), new);
    // `generateName` makes a new object each time, and a forced apply is how a Job is run again.
    if new.name.is_empty() || (is_forced && new.is("batch", "Job")) {
        return Vec::new();
    }
    let outcome = if is_forced {
        "It will be deleted and made again, because the apply is forced"
    } else {
        "The API server refuses that until the object is deleted"
    };
    let mut hazards = Vec::new();
    for (field, span) in immutable::changed(old, new, &target.index) {
        let message = format!("{} changes {field}. {outcome}", side.name(new).title());
        hazards.push(hazard(HazardKind::ImmutableField, side.place(span.or(new.span())), message));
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
    Some(hazard(HazardKind::RemovedCrdVersion, side.place(new.span()), message))
}

fn served_versions(definition: &Object) -> impl Iterator<Item = &str> {
    let versions = definition.spec()["versions"].items().iter();
    versions.filter(|version| version["served"].is_true()).map(|version| version["name"].text())
}

/// What deleting the object destroys, if anything.
fn loss(object: &Object) -> Option<(HazardKind, &'static str)> {
    Some(match (object.group.as_str(), object.kind.as_str()) {
        ("", "PersistentVolumeClaim") => (HazardKind::RemovedClaim, "can delete the volume's data"),
        ("", "PersistentVolume") => (HazardKind::RemovedVolume, "can delete its data"),
        ("", "Namespace") => (HazardKind::RemovedNamespace, "deletes everything in it"),
        (DEFINITIONS, "CustomResourceDefinition") => (HazardKind::RemovedCrd, "deletes every object of its kind"),
        ("apps", "StatefulSet")
            if object.spec()["persistentVolumeClaimRetentionPolicy"]["whenDeleted"].text() == "Delete"
                && !object.spec()["volumeClaimTemplates"].items().is_empty() =>
        {
            (HazardKind::RemovedClaim, "deletes its claims, by its retention policy")
        }
        _ => return None,
    })
}

/// What keeps the tool that applied an object from deleting it.
fn keeper(target: &Target, object: &Object) -> Option<&'static str> {
    let owner = target.units[object.unit].declared_by.as_ref()?;
    deploy::reconciler(owner)?.keeps(owner, object)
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
