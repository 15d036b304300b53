//! Changes that lose data, or that the API server refuses.

use rustc_hash::FxHashSet;

use super::objects::{Key, Matched, key};
use super::{Hazard, HazardKind, Sides, immutable};
use crate::base::wording;
use crate::base::yaml::Node;
use crate::deploy;
use crate::model::Object;
use crate::project::{Target, TargetKind};

const DEFINITIONS: &str = "apiextensions.k8s.io";

/// All that any target gains.
pub fn arrivals<'a>(all: &[Matched<'a>]) -> FxHashSet<Key<'a>> {
    all.iter().flat_map(|matched| &matched.added).map(|object| key(object)).collect()
}

pub fn of(sides: &Sides, matched: &Matched, arrivals: &FxHashSet<Key>) -> Vec<Hazard> {
    let (Some(then), mut hazards) = (matched.pair.old, Vec::new()) else { return Vec::new() };
    let mut add = |kind, place, message| {
        hazards.push(Hazard { kind, message, place, targets: [matched.pair.shown().name.clone()].into() });
    };
    let remaining: FxHashSet<Key> = matched.pair.new.iter().flat_map(|it| it.index.objects()).map(key).collect();
    for object in matched.removed.iter().filter(|object| !object.is_hook && !remaining.contains(&key(object))) {
        // Several directories of manifests may well go to one cluster.
        let has_moved = then.kind != TargetKind::Cluster && arrivals.contains(&key(object));
        let Some((kind, loss)) = loss(object).filter(|_| !has_moved) else { continue };
        let title = sides.name(&sides.old, object).title();
        let message = match keeper(then, object) {
            Some(keeper) => format!("{title} is removed. It stays in the cluster, unmanaged, because of {keeper}"),
            None => format!("{title} is removed. Deleting it {loss}"),
        };
        add(kind, sides.old.place(object.span()), message);
    }
    let Some(now) = matched.pair.new else { return hazards };
    // With a new hash it is a new object to the server, and a hook is made anew each time.
    for (old, new) in matched.changed.iter().filter(|(old, new)| old.name == new.name && !new.is_hook) {
        let title = sides.name(&sides.new, new).title();
        for (field, span) in immutable::changed(old, new, &now.index).into_iter().filter(|_| !new.name.is_empty()) {
            let outcome = match deploy::is_replaced(now.units[new.unit].declared_by.as_ref(), new) {
                // That is how a Job is run again.
                true if new.is("batch", "Job") => continue,
                true => "It will be deleted and made again, because the apply is forced",
                false => "The API server refuses that until the object is deleted",
            };
            let message = format!("{title} changes {field}. {outcome}");
            add(HazardKind::ImmutableField, sides.new.place(span.or(new.span())), message);
        }
        if new.is(DEFINITIONS, "CustomResourceDefinition") {
            let served = |version: &&Node| version["served"].is_true();
            let is_kept =
                |name: &str| new.spec()["versions"].items().iter().filter(served).any(|it| it["name"].text() == name);
            let versions = old.spec()["versions"].items().iter().filter(served).map(|version| version["name"].text());
            let gone: Vec<&str> = versions.filter(|name| !is_kept(name)).collect();
            if !gone.is_empty() {
                let message =
                    format!("{title} no longer serves {}. Whatever still uses that fails", wording::list(gone));
                add(HazardKind::RemovedCrdVersion, sides.new.place(new.span()), message);
            }
        }
    }
    hazards
}

/// What deleting it does.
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

/// Sorted, and each once with all its targets.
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
