//! Pairs the objects of a target's two sides. One that is only missing because its chart or base
//! cannot be rendered there is neither added nor removed.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use super::pairs::{self, Pair};
use super::{Side, Sides, Uncompared};
use crate::base::diagnostic::{BuildErrorKind, Finding, Unchecked};
use crate::base::source::Place;
use crate::base::yaml::Node;
use crate::deploy::Unit;
use crate::model::Object;
use crate::project::{Target, TargetKind};

/// Group, kind, namespace and name.
pub type Key<'a> = [&'a str; 4];

pub fn key(object: &Object) -> Key<'_> {
    [&object.group, &object.kind, &object.namespace, name_of(object)]
}

pub fn name_of(object: &Object) -> &str {
    if object.name.is_empty() { object.node["metadata"]["generateName"].text() } else { object.written_name() }
}

pub struct Matched<'a> {
    pub pair: &'a Pair<'a>,
    pub added: Vec<&'a Object>,
    pub removed: Vec<&'a Object>,
    pub changed: Vec<(&'a Object, &'a Object)>,
    /// The objects that only one side has because a unit cannot be rendered on the other, by that unit's title.
    uncertain: BTreeMap<String, Both<Vec<&'a Object>>>,
    not_compared: FxHashSet<Key<'a>>,
    /// By title.
    units: BTreeMap<String, Both<Option<&'a Unit>>>,
}

/// A value for each side, at [`OLD`] and [`NEW`].
type Both<T> = [T; 2];

const OLD: usize = 0;
const NEW: usize = 1;

fn opposite(side: usize) -> usize {
    if side == OLD { NEW } else { OLD }
}

impl<'a> Matched<'a> {
    pub fn of(sides: &Sides, pair: &'a Pair<'a>) -> Matched<'a> {
        let mut matched = Matched {
            pair,
            added: Vec::new(),
            removed: Vec::new(),
            changed: Vec::new(),
            uncertain: BTreeMap::new(),
            not_compared: FxHashSet::default(),
            units: BTreeMap::new(),
        };
        let mut by_key: BTreeMap<Key, Both<Vec<&Object>>> = BTreeMap::new();
        for (side, target) in [(OLD, pair.old), (NEW, pair.new)] {
            let Some(target) = target else { continue };
            for object in target.index.objects() {
                by_key.entry(key(object)).or_default()[side].push(object);
            }
            for unit in &target.units {
                matched.units.entry(unit.title()).or_default()[side].get_or_insert(unit);
            }
        }
        for [mut old, mut new] in by_key.into_values() {
            drop_unchanged(&mut old, &mut new);
            let paired = old.len().min(new.len());
            matched.changed.extend(old.drain(..paired).zip(new.drain(..paired)));
            // What is not deployed comes and goes as other targets use it.
            if !pair.is_deployed() {
                continue;
            }
            for object in old {
                matched.add_unpaired(sides, OLD, object);
            }
            for object in new {
                matched.add_unpaired(sides, NEW, object);
            }
        }
        matched
    }

    fn add_unpaired(&mut self, sides: &Sides, side: usize, object: &'a Object) {
        let targets = [self.pair.old, self.pair.new];
        let projects = [sides.old.project, sides.new.project];
        let other = opposite(side);
        let Some(target) = targets[side] else { return };
        let file = projects[side].workspace.files.of(object.node.span);
        if target.kind == TargetKind::Manifests
            && file.is_some_and(|file| pairs::is_elsewhere(projects[other], targets[other], &file.path))
        {
            self.not_compared.insert(key(object));
        } else if let Some(unit) = self.incomplete_unit(side, target, object) {
            self.uncertain.entry(unit).or_default()[side].push(object);
            self.not_compared.insert(key(object));
        } else if side == OLD {
            self.removed.push(object);
        } else {
            self.added.push(object);
        }
    }

    /// The title of the unit that might have `object` on the other side too, if it could be rendered there.
    fn incomplete_unit(&self, side: usize, target: &'a Target, mut object: &'a Object) -> Option<String> {
        for _ in 0..target.units.len() {
            let title = target.units[object.unit].title();
            let units = self.units.get(&title)?;
            let here = units[side]?;
            let Some(there) = units[opposite(side)] else {
                // The unit itself may be missing only because its parent cannot be rendered.
                object = target.declarer_of(here)?;
                continue;
            };
            let is_worse = there.unchecked.len() > here.unchecked.len()
                || count_lossy_failures(there) > count_lossy_failures(here);
            return is_worse.then_some(title);
        }
        None
    }

    /// The units that both sides have, each as it was and as it is.
    pub fn lasting_units(&self) -> impl Iterator<Item = (&'a Unit, &'a Unit)> {
        self.units.values().filter_map(|[old, new]| old.zip(*new))
    }

    pub fn is_compared(&self, object: &Object) -> bool {
        !self.not_compared.contains(&key(object))
    }

    /// The units that cannot be rendered in full, and that the change has touched.
    pub fn uncompared(&self, sides: &Sides) -> Vec<Uncompared> {
        if !self.pair.is_deployed() {
            return Vec::new();
        }
        self.units.iter().filter_map(|(title, &units)| self.uncompared_unit(sides, title, units)).collect()
    }

    fn uncompared_unit(&self, sides: &Sides, title: &str, [old, new]: Both<Option<&Unit>>) -> Option<Uncompared> {
        let old_reasons = reasons_incomplete(&sides.old, old);
        let new_reasons = reasons_incomplete(&sides.new, new);
        let broken = count_failures(new) > count_failures(old);
        let uncertain = self.uncertain.get(title);
        let reason = if broken {
            format!("it does not build: {}", first_failure(&sides.new, new?, &old_reasons)?)
        } else if let Some(added) = new_reasons.difference(&old_reasons).next() {
            if old_reasons.is_empty() && old.is_some() { format!("in the work tree, {added}") } else { added.clone() }
        } else if let Some(gone) = old_reasons.difference(&new_reasons).next() {
            match new {
                None => gone.clone(),
                Some(_) if uncertain.is_some() => format!("in the old revision, {gone}"),
                Some(_) => return None,
            }
        } else if let Some(moved) = moved_source(old, new) {
            format!("{}; {moved}", new_reasons.first()?)
        } else if declaration(old) != declaration(new) || uncertain.is_some() {
            new_reasons.first()?.clone()
        } else {
            return None;
        };
        let mut objects = Vec::new();
        if let Some([only_old, only_new]) = uncertain {
            objects.extend(only_old.iter().map(|object| sides.old.name(object)));
            objects.extend(only_new.iter().map(|object| sides.new.name(object)));
        }
        Some(Uncompared { what: sides.hide(title), reason: sides.hide(&reason), broken, objects })
    }
}

/// Of several objects with one name, those that are equal belong together.
fn drop_unchanged(old: &mut Vec<&Object>, new: &mut Vec<&Object>) {
    for object in std::mem::take(old) {
        match new.iter().position(|other| other.node == object.node) {
            Some(position) => {
                new.remove(position);
            }
            None => old.push(object),
        }
    }
}

/// Says what the unit now takes from elsewhere, if that has changed.
fn moved_source(old: Option<&Unit>, new: Option<&Unit>) -> Option<String> {
    let [old, new] = [&old?.requests, &new?.requests];
    let gone = old.iter().find(|request| !new.contains(request))?;
    let added = new.iter().find(|request| !old.contains(request))?;
    Some(format!("it moves from {gone} to {added}"))
}

fn declaration(unit: Option<&Unit>) -> Option<&Node> {
    Some(&unit?.declared_by.as_ref()?.node)
}

fn count_failures(unit: Option<&Unit>) -> usize {
    unit.map_or(0, |unit| unit.failures().count())
}

/// Counts the failures that may cost objects. After a patch that fails, all objects are still there.
fn count_lossy_failures(unit: &Unit) -> usize {
    unit.failures()
        .filter(|error| !matches!(error.fault, BuildErrorKind::InvalidPatch | BuildErrorKind::Duplicate))
        .count()
}

/// Why the unit cannot be rendered in full.
fn reasons_incomplete(side: &Side, unit: Option<&Unit>) -> BTreeSet<String> {
    let Some(unit) = unit else { return BTreeSet::new() };
    let mut reasons: BTreeSet<String> = unit.failures().map(|error| message(side, &error.finding)).collect();
    for entry in &unit.unchecked {
        let explained = side.failed_fetches.explain(entry);
        let Unchecked { what, reason, .. } = explained.as_ref().unwrap_or(entry);
        reasons.insert(if *what == unit.title() { reason.clone() } else { format!("{what}: {reason}") });
    }
    reasons
}

fn message(side: &Side, finding: &Finding) -> String {
    let mut finding = finding.clone();
    side.redactor.finding(&mut finding);
    finding.message
}

/// The message and line of the unit's first failure, preferring one that is not `known`.
fn first_failure(side: &Side, unit: &Unit, known: &BTreeSet<String>) -> Option<String> {
    let finding = &unit.failures().min_by_key(|error| known.contains(&message(side, &error.finding)))?.finding;
    let Place { file, line, .. } = side.place(finding.span);
    Some(format!("{} ({file}:{line})", message(side, finding)))
}
