//! What a deployer deletes because a unit is removed or renamed, or is known by another name.

use rustc_hash::{FxHashMap, FxHashSet};

use super::objects::{Key, Matched, key};
use super::{Hazard, HazardKind, Side, Sides};
use crate::base::wording;
use crate::deploy::{self, Unit};
use crate::model::Object;
use crate::project::Target;

/// The units of a target's old side, by their positions.
pub struct OldUnits<'a> {
    target: &'a Target,
    objects: Vec<Vec<&'a Object>>,
    by_declaration: FxHashMap<Key<'a>, usize>,
}

impl<'a> OldUnits<'a> {
    pub fn of(target: &'a Target) -> OldUnits<'a> {
        let mut objects = vec![Vec::new(); target.units.len()];
        for object in target.index.objects() {
            objects[object.unit].push(object);
        }
        let declared = target.units.iter().enumerate();
        let declared = declared.filter_map(|(position, unit)| Some((key(unit.declared_by.as_ref()?), position)));
        OldUnits { target, objects, by_declaration: declared.collect() }
    }

    /// Whether deleting what declares the unit at `position` deletes `applied` too.
    pub fn cascades(&self, position: usize, applied: &Object) -> bool {
        let Some(object) = &self.target.units[position].declared_by else { return false };
        let declarer = self.target.declarer_of(&self.target.units[position]);
        let parent = declarer.and_then(|declarer| self.target.units[declarer.unit].declared_by.as_ref());
        deploy::reconciler(object).is_some_and(|reconciler| reconciler.cascades(object, parent, applied))
    }

    /// All that goes with the unit at `position`, through the units that it declares. What holds data comes first.
    /// None if the deployer deletes nothing.
    fn deleted_with(&self, position: usize) -> Option<Deleted<'a>> {
        let mut deleted = Deleted { objects: Vec::new(), has_more: false };
        let mut seen = FxHashSet::from_iter([position]);
        let mut waiting = vec![position];
        while let Some(position) = waiting.pop() {
            // An object with no marks stands for those that could not be rendered.
            let plain = Object::new(Default::default(), "", position);
            deleted.has_more |= !self.target.units[position].is_complete() && self.cascades(position, &plain);
            for &object in self.objects[position].iter().filter(|object| self.cascades(position, object)) {
                deleted.objects.push(object);
                waiting.extend(self.by_declaration.get(&key(object)).filter(|child| seen.insert(**child)));
            }
        }
        deleted.objects.sort_by_key(|object| (loss(object).is_none(), key(object)));
        (deleted.has_more || !deleted.objects.is_empty()).then_some(deleted)
    }
}

struct Deleted<'a> {
    objects: Vec<&'a Object>,
    /// A part of what is deleted could not be rendered.
    has_more: bool,
}

impl Deleted<'_> {
    fn describe(&self, side: &Side) -> String {
        let names = wording::list(self.objects.iter().map(|object| side.name(object).title()));
        match (self.objects.len(), self.has_more) {
            (0, _) => "all that it has applied".to_owned(),
            (count, true) => format!("{} and what cannot be rendered here: {names}", wording::count(count, "object")),
            (count, false) => format!("{}: {names}", wording::count(count, "object")),
        }
    }
}

/// `gone` are the objects that the change takes out of the cluster's sources.
pub fn removed_units(side: &Side, matched: &Matched, units: &OldUnits, gone: &[&Object]) -> Vec<Hazard> {
    let gone_keys: FxHashSet<Key> = gone.iter().map(|object| key(object)).collect();
    let new_objects = matched.pair.new.iter().flat_map(|target| target.index.objects());
    let new_owners: FxHashMap<Key, usize> = new_objects.map(|object| (key(object), object.unit)).collect();
    let mut hazards = Vec::new();
    for &object in gone {
        let Some(&position) = units.by_declaration.get(&key(object)) else { continue };
        // The hazard of the outermost unit covers those below it.
        let parent = units.target.units[object.unit].declared_by.as_ref();
        if parent.is_some_and(|parent| gone_keys.contains(&key(parent))) || keeper(units.target, object).is_some() {
            continue;
        }
        let Some(deleted) = units.deleted_with(position) else { continue };
        let heir = deleted.objects.iter().find_map(|it| Some(&matched.pair.new?.units[*new_owners.get(&key(it))?]));
        let title = side.name(object).title();
        let what = deleted.describe(side);
        let message = match heir {
            Some(heir) => format!(
                "{title} is replaced by {}. Unless that takes over first, deleting the old one deletes {what}",
                heir.title()
            ),
            None => format!("{title} is removed. Deleting it deletes {what}"),
        };
        hazards.push(Hazard::new(HazardKind::RemovedUnit, side.place(object.span()), message));
    }
    hazards
}

pub fn reinstalled_releases(sides: &Sides, matched: &Matched, units: &OldUnits) -> Vec<Hazard> {
    let mut hazards = Vec::new();
    for (old, new) in matched.lasting_units() {
        let Some((change, object)) = changed_identity(old, new).zip(new.declared_by.as_ref()) else { continue };
        let Some(deleted) = units.by_declaration.get(&key(object)).and_then(|&at| units.deleted_with(at)) else {
            continue;
        };
        let message = format!(
            "{} changes its {change}. The old release is uninstalled first, which deletes {}",
            sides.new.name(object).title(),
            deleted.describe(&sides.old)
        );
        hazards.push(Hazard::new(HazardKind::ReinstalledRelease, sides.new.place(object.span()), message));
    }
    hazards
}

/// Such as "release name from a to b", if the deployer takes the unit for another installation now.
pub fn changed_identity(old: &Unit, new: &Unit) -> Option<String> {
    let [before, after] = [old, new].map(|unit| {
        let object = unit.declared_by.as_ref()?;
        Some(deploy::reconciler(object)?.identity(object, unit))
    });
    let mut parts = before?.into_iter().zip(after?);
    let ((part, before), (_, after)) = parts.find(|(before, after)| before != after)?;
    Some(format!("{part} from {before} to {after}"))
}

/// What deleting the object destroys, if anything.
pub fn loss(object: &Object) -> Option<(HazardKind, &'static str)> {
    Some(match (object.group.as_str(), object.kind.as_str()) {
        ("", "PersistentVolumeClaim") => (HazardKind::RemovedClaim, "can delete the volume's data"),
        ("", "PersistentVolume") => (HazardKind::RemovedVolume, "can delete its data"),
        ("", "Namespace") => (HazardKind::RemovedNamespace, "deletes everything in it"),
        ("apiextensions.k8s.io", "CustomResourceDefinition") => {
            (HazardKind::RemovedCrd, "deletes every object of its kind")
        }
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
pub fn keeper(target: &Target, object: &Object) -> Option<&'static str> {
    let owner = target.units[object.unit].declared_by.as_ref()?;
    deploy::reconciler(owner)?.keeps(owner, object)
}
