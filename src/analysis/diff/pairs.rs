//! Finds each target's counterpart on the other side.

use std::path::Path;

use rustc_hash::FxHashSet;

use super::objects::{Key, key};
use crate::project::{Project, Target, TargetKind};

/// At least one side is there.
pub struct Pair<'a> {
    pub old: Option<&'a Target>,
    pub new: Option<&'a Target>,
}

impl<'a> Pair<'a> {
    pub fn targets(&self) -> impl Iterator<Item = &'a Target> + use<'a> {
        self.new.into_iter().chain(self.old)
    }

    pub fn shown(&self) -> &'a Target {
        self.new.or(self.old).expect("a pair has a side")
    }

    pub fn is_deployed(&self) -> bool {
        is_deployed(self.shown())
    }
}

/// The pairs are sorted as targets are.
pub fn of<'a>(old: &'a Project, new: &'a Project) -> Vec<Pair<'a>> {
    let mut unpaired: Vec<&Target> = old.targets.iter().collect();
    let mut pairs: Vec<Pair> = new.targets.iter().map(|target| Pair { old: None, new: Some(target) }).collect();
    pair_up(&mut pairs, &mut unpaired, |a, b| a.name == b.name && a.kind == b.kind);
    // A cluster's name changes when another one gets the same, and a directory's kind with its content.
    pair_up(&mut pairs, &mut unpaired, |a, b| a.path == b.path && destination(a) == destination(b));
    pair_up(&mut pairs, &mut unpaired, |a, b| {
        has_moved(a, b) && !is_accounted_for(new, a) && !is_accounted_for(old, b)
    });
    pairs.extend(unpaired.into_iter().map(|target| Pair { old: Some(target), new: None }));
    pairs.retain(|pair| match (pair.old, pair.new) {
        (Some(only), None) => is_deployed(only) && !is_accounted_for(new, only),
        (None, Some(only)) => is_deployed(only) && !is_accounted_for(old, only),
        _ => true,
    });
    pairs.sort_by_key(|pair| (pair.shown().kind, &pair.shown().name));
    pairs
}

/// Gives each pair that lacks an old target the first of `unpaired` for which `is_same(old, new)`.
fn pair_up<'a>(pairs: &mut [Pair<'a>], unpaired: &mut Vec<&'a Target>, is_same: impl Fn(&Target, &Target) -> bool) {
    for pair in pairs.iter_mut().filter(|pair| pair.old.is_none()) {
        let new = pair.shown();
        let found = unpaired.iter().position(|old| is_deployed(old) == is_deployed(new) && is_same(old, new));
        pair.old = found.map(|position| unpaired.remove(position));
    }
}

fn is_deployed(target: &Target) -> bool {
    target.is_in_use()
}

/// The part of a target's name after its colon, which tells the targets of one directory apart.
fn destination(target: &Target) -> Option<&str> {
    target.name.split_once(':').map(|(_, destination)| destination)
}

/// Whether most objects of the two targets have the same names.
fn has_moved(old: &Target, new: &Target) -> bool {
    if old.kind != new.kind {
        return false;
    }
    let old_keys: FxHashSet<Key> = old.index.objects().iter().map(key).collect();
    let new_keys: FxHashSet<Key> = new.index.objects().iter().map(key).collect();
    old_keys.intersection(&new_keys).count() * 2 > old_keys.len().max(new_keys.len())
}

/// Whether the other side has the directory too, and makes no target of it. A base that its last
/// overlay drops becomes a target, but nothing new is deployed by that.
fn is_accounted_for(other: &Project, target: &Target) -> bool {
    let units = other.targets.iter().flat_map(|target| &target.units);
    let mut used = units.flat_map(|unit| unit.directories.iter().chain(&unit.files));
    other.config.excludes(&other.workspace.files.display(&target.path))
        || (matches!(target.kind, TargetKind::Kustomization | TargetKind::Chart)
            && used.any(|path| *path == target.path))
}

/// Whether the other side excludes a file of plain manifests, or deploys it outside `counterpart`.
pub fn is_elsewhere(other: &Project, counterpart: Option<&Target>, file: &Path) -> bool {
    let targets = other.targets.iter().filter(|target| counterpart.is_none_or(|own| !std::ptr::eq(*target, own)));
    other.config.excludes(&other.workspace.files.display(file))
        || targets.flat_map(|target| &target.units).any(|unit| unit.files.iter().any(|used| used == file))
}
