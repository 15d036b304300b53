//! Pairs the objects of a target's two sides. One that is only missing because its chart or base
//! cannot be rendered there is neither added nor removed.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use super::pairs::{self, Pair};
use super::{Side, Sides, Uncompared};
use crate::base::diagnostic::{BuildErrorKind, Finding, Unchecked};
use crate::base::source::Place;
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
    /// By the title of the unit that is to blame: its objects on the old side, and on the new.
    doubtful: BTreeMap<String, [Vec<&'a Object>; 2]>,
    left_out: FxHashSet<Key<'a>>,
    units: BTreeMap<String, [Option<&'a Unit>; 2]>,
}

const OLD: usize = 0;
const NEW: usize = 1;

impl<'a> Matched<'a> {
    pub fn of(sides: &Sides, pair: &'a Pair<'a>) -> Matched<'a> {
        let (added, removed, changed, doubtful, left_out, units) = Default::default();
        let mut matched = Matched { pair, added, removed, changed, doubtful, left_out, units };
        let mut by_key: BTreeMap<Key, [Vec<&Object>; 2]> = BTreeMap::new();
        for (side, target) in [pair.old, pair.new].into_iter().enumerate() {
            for object in target.iter().flat_map(|target| target.index.objects()) {
                by_key.entry(key(object)).or_default()[side].push(object);
            }
            for unit in target.iter().flat_map(|target| &target.units) {
                matched.units.entry(unit.title()).or_default()[side].get_or_insert(unit);
            }
        }
        for [mut old, mut new] in by_key.into_values() {
            // Of several with one name, those that are the same belong together.
            old.retain(|old| new.iter().position(|new| new.node == old.node).map(|at| new.remove(at)).is_none());
            let paired = old.len().min(new.len());
            matched.changed.extend(old.drain(..paired).zip(new.drain(..paired)));
            // What is not deployed comes and goes as other targets use it.
            if pair.is_deployed() {
                old.into_iter().for_each(|object| matched.add_single(sides, OLD, object));
                new.into_iter().for_each(|object| matched.add_single(sides, NEW, object));
            }
        }
        matched
    }

    fn add_single(&mut self, sides: &Sides, side: usize, object: &'a Object) {
        let targets = [self.pair.old, self.pair.new];
        let sides = [&sides.old, &sides.new];
        let Some(own) = targets[side] else { return };
        let file = sides[side].project.workspace.files.of(object.node.span);
        let is_elsewhere = own.kind == TargetKind::Manifests
            && file.is_some_and(|it| pairs::is_elsewhere(sides[1 - side].project, targets[1 - side], &it.path));
        match self.blame(side, own, object) {
            _ if is_elsewhere => {}
            Some(unit) => self.doubtful.entry(unit).or_default()[side].push(object),
            None if side == OLD => return self.removed.push(object),
            None => return self.added.push(object),
        }
        self.left_out.insert(key(object));
    }

    /// The unit that might have `object` on the other side too, if it could be rendered there.
    fn blame(&self, side: usize, own: &Target, mut object: &'a Object) -> Option<String> {
        for _ in 0..own.units.len() {
            let title = own.units[object.unit].title();
            let units = self.units.get(&title)?;
            let (here, Some(there)) = (units[side]?, units[1 - side]) else {
                // The unit itself may be missing only because its parent cannot be rendered.
                object = units[side]?.declared_by.as_ref().filter(|parent| parent.unit < own.units.len())?;
                continue;
            };
            // After a patch that fails, all objects are still there.
            let holes = |unit: &Unit| {
                unit.failures()
                    .filter(|it| !matches!(it.fault, BuildErrorKind::InvalidPatch | BuildErrorKind::Duplicate))
                    .count()
            };
            let is_worse = there.unchecked.len() > here.unchecked.len() || holes(there) > holes(here);
            return is_worse.then_some(title);
        }
        None
    }

    pub fn is_compared(&self, object: &Object) -> bool {
        !self.left_out.contains(&key(object))
    }

    /// The units that cannot be rendered in full, and that the change has touched.
    pub fn uncompared(&self, sides: &Sides) -> Vec<Uncompared> {
        let of_unit = |(title, &[old, new]): (&String, &[Option<&Unit>; 2])| {
            let then = troubles(&sides.old, old);
            let now = troubles(&sides.new, new);
            let failures = |unit: Option<&Unit>| unit.map_or(0, |unit| unit.failures().count());
            let broken = failures(new) > failures(old);
            let [declared_then, declared_now] = [old, new].map(|it| it?.declared_by.as_ref().map(|it| &it.node));
            let doubtful = self.doubtful.get(title);
            let reason = match (now.difference(&then).next(), then.difference(&now).next()) {
                _ if broken => format!("it does not build: {}", failure(&sides.new, new?, &then)?),
                (Some(now), _) if then.is_empty() && old.is_some() => format!("in the work tree, {now}"),
                (Some(now), _) => now.clone(),
                (_, Some(then)) if new.is_none() => then.clone(),
                (_, Some(then)) => format!("in the old revision, {}", doubtful.map(|_| then)?),
                _ => now.first().filter(|_| declared_then != declared_now || doubtful.is_some())?.clone(),
            };
            let objects = doubtful.into_iter().flat_map(|both| both.iter().zip([&sides.old, &sides.new]));
            let objects = objects.flat_map(|(all, side)| all.iter().map(|object| sides.name(side, object))).collect();
            Some(Uncompared { what: sides.hide(title), reason: sides.hide(&reason), broken, objects })
        };
        self.units.iter().filter(|_| self.pair.is_deployed()).filter_map(of_unit).collect()
    }
}

fn troubles(side: &Side, unit: Option<&Unit>) -> BTreeSet<String> {
    let Some(unit) = unit else { return BTreeSet::new() };
    let reason = |it: &Unchecked| {
        if it.what == unit.title() { it.reason.clone() } else { format!("{}: {}", it.what, it.reason) }
    };
    unit.unchecked.iter().map(reason).chain(unit.failures().map(|it| message(side, &it.finding))).collect()
}

fn message(side: &Side, finding: &Finding) -> String {
    let mut finding = finding.clone();
    side.redactor.finding(&mut finding);
    finding.message
}

/// The first one that is not `known`, with its line.
fn failure(side: &Side, unit: &Unit, known: &BTreeSet<String>) -> Option<String> {
    let finding = &unit.failures().min_by_key(|it| known.contains(&message(side, &it.finding)))?.finding;
    let Place { file, line, .. } = side.place(finding.span);
    Some(format!("{} ({file}:{line})", message(side, finding)))
}
