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
        self.shown().kind != TargetKind::Unreached
    }
}

/// In the order of the targets.
pub fn of<'a>(old: &'a Project, new: &'a Project) -> Vec<Pair<'a>> {
    let mut left: Vec<&Target> = old.targets.iter().collect();
    let mut pairs: Vec<Pair> = new.targets.iter().map(|target| Pair { old: None, new: Some(target) }).collect();
    let is_deployed = |target: &Target| target.kind != TargetKind::Unreached;
    type Test<'a> = &'a dyn Fn(&Target, &Target) -> bool;
    let tests: [Test; 3] = [
        &|a, b| a.name == b.name && a.kind == b.kind,
        // A cluster's name changes when another one gets the same, and a directory's kind with its content.
        &|a, b| a.path == b.path && a.name.split_once(':').map(|it| it.1) == b.name.split_once(':').map(|it| it.1),
        &|a, b| has_moved(a, b) && !is_accounted_for(new, a) && !is_accounted_for(old, b),
    ];
    for is_same in tests {
        for pair in pairs.iter_mut().filter(|pair| pair.old.is_none()) {
            let new = pair.shown();
            let found = left.iter().position(|old| is_deployed(old) == is_deployed(new) && is_same(old, new));
            pair.old = found.map(|position| left.remove(position));
        }
    }
    pairs.extend(left.into_iter().map(|target| Pair { old: Some(target), new: None }));
    pairs.retain(|pair| match (pair.old, pair.new) {
        (Some(only), None) => is_deployed(only) && !is_accounted_for(new, only),
        (None, Some(only)) => is_deployed(only) && !is_accounted_for(old, only),
        _ => true,
    });
    pairs.sort_by_key(|pair| (pair.shown().kind, &pair.shown().name));
    pairs
}

/// Whether most of their objects have the same names.
fn has_moved(a: &Target, b: &Target) -> bool {
    fn keys(target: &Target) -> FxHashSet<Key<'_>> {
        target.index.objects().iter().map(key).collect()
    }
    a.kind == b.kind && {
        let a = keys(a);
        let b = keys(b);
        a.intersection(&b).count() * 2 > a.len().max(b.len())
    }
}

/// Whether the other side has the directory too, and makes no target of it. A base that its last
/// overlay drops becomes a target, but nothing new is deployed by that.
fn is_accounted_for(other: &Project, Target { path: directory, kind, .. }: &Target) -> bool {
    let files = &other.workspace.files;
    let is_built = || {
        let mut units = other.targets.iter().flat_map(|target| &target.units);
        units.any(|unit| unit.directories.iter().chain(&unit.files).any(|used| used == directory))
    };
    other.config.excludes(&files.display(directory))
        || (matches!(kind, TargetKind::Kustomization | TargetKind::Chart) && is_built())
}

/// The same for a file of plain manifests, whose counterpart there is `target`.
pub fn is_elsewhere(other: &Project, target: Option<&Target>, file: &Path) -> bool {
    let others = other.targets.iter().filter(|it| target.is_none_or(|target| !std::ptr::eq(*it, target)));
    other.config.excludes(&other.workspace.files.display(file))
        || others.flat_map(|it| &it.units).any(|unit| unit.files.iter().any(|used| used == file))
}
