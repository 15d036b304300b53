//! Follows the Applications and releases that a target other than an entry point declares, and drops the targets that
//! those check better.

#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::clusters;
use super::standing::{Evidence, Reason, Standing};
use super::target::{Target, TargetKind};
use crate::base::crash;
use crate::base::diagnostic::{Assumption, BuildErrorKind};
use crate::base::source::path;
use crate::deploy::{self, Applied, Cluster, Destination, Engines, Keep, Unit};

/// A target, and after it what it deploys to other clusters.
type Family = Vec<Target>;

/// Follows those of `targets` that have not been followed yet, outermost first.
pub fn all(engines: &Engines, targets: Vec<Target>) -> Vec<Target> {
    let (mut waiting, mut others): (Vec<Target>, Vec<Target>) = targets.into_iter().partition(is_waiting);
    let mut followed: Vec<Family> = Vec::new();
    while !waiting.is_empty() {
        let mut batch: Vec<Family> = take_outermost(&mut waiting).into_par_iter().map(|it| one(engines, it)).collect();
        // A chart that deploys itself is best known by the variant with a values file.
        batch.sort_by_key(|family| !has_bare_defaults(&family[0]));
        while let Some(family) = batch.pop() {
            let coverage = Coverage::of(&family);
            if !coverage.paths.is_empty() {
                waiting.retain(|target| !coverage.replaces(target));
                others.retain(|target| !coverage.replaces(target));
                batch.retain(|other| !coverage.replaces(&other[0]));
                followed.retain(|other| !coverage.replaces(&other[0]));
            }
            followed.push(family);
        }
    }
    others.extend(followed.into_iter().flatten());
    others
}

fn is_waiting(target: &Target) -> bool {
    let mut unfollowed = target.index.objects().iter().filter(|object| object.unit >= target.followed_units);
    target.is_in_use() && !is_chart_test(target) && unfollowed.any(|object| deploy::reconciler(object).is_some())
}

/// Whether the target is a chart with a file of its `ci/` directory, whose Applications nobody deploys.
fn is_chart_test(target: &Target) -> bool {
    target.kind == TargetKind::Chart && !has_bare_defaults(target) && !has_values_file(target)
}

fn assumptions(target: &Target) -> &[Assumption] {
    target.units.first().map_or(&[], |unit| &unit.assumptions)
}

fn has_bare_defaults(target: &Target) -> bool {
    assumptions(target).iter().any(|it| matches!(it, Assumption::ChartDefaults { .. }))
}

fn has_values_file(target: &Target) -> bool {
    assumptions(target).iter().any(|it| matches!(it, Assumption::ValuesFile { .. }))
}

/// Takes the targets whose directories no other one names. Of a cycle, any one will do.
fn take_outermost(waiting: &mut Vec<Target>) -> Vec<Target> {
    let mut named: FxHashSet<PathBuf> = FxHashSet::default();
    for target in waiting.iter() {
        let written = target.index.objects().iter().flat_map(|object| deploy::written_paths(&object.node));
        let paths = written.map(|written| path::join(Path::new(""), written.trim_start_matches('/')));
        named.extend(paths.filter(|path| !target.path.ends_with(path)));
    }
    let is_named = |target: &Target| path::tails(&target.path).any(|tail| named.contains(tail));
    let outermost: Vec<Target> = waiting.extract_if(.., |target| !is_named(target)).collect();
    if outermost.is_empty() { vec![waiting.remove(0)] } else { outermost }
}

fn one(engines: &Engines, mut target: Target) -> Family {
    let keep = match target.kind {
        TargetKind::Input => Keep::Given,
        TargetKind::Chart | TargetKind::Installation => Keep::Declared,
        _ => Keep::Both,
    };
    let given = Destination { index: std::mem::take(&mut target.index), units: std::mem::take(&mut target.units) };
    let Some(cluster) = crash::catch(|| Cluster::resume(engines, &target.path, given, target.followed_units, keep))
    else {
        target.add(Applied::crashed(&engines.workspace, &target.path));
        return vec![target];
    };
    let root = engines.workspace.files.root();
    let applier = cluster.units().find(|unit| clusters::applies_this_repository(root, unit)).and_then(Unit::site);
    target.index = cluster.local.index;
    target.units = cluster.local.units;
    target.followed_units = target.units.len();
    if let Some(span) = applier.filter(|_| has_values_file(&target) && target.standing() == Standing::Standalone) {
        target.evidence = Evidence { reason: Reason::AppliesThisRepository, span };
    }
    let destinations = clusters::destinations(&target, cluster.remote);
    let mut family: Family = std::iter::once(target).chain(destinations).collect();
    if family.iter().flat_map(|target| &target.units).any(names_a_blank) {
        for assumption in family.iter_mut().flat_map(|it| &mut it.units).flat_map(|unit| &mut unit.assumptions) {
            if let Assumption::ChartDefaults { gets_more } = assumption {
                *gets_more = true;
            }
        }
    }
    family
}

/// Whether a unit asks for a path such as `values-.yaml`, which shows that the chart above it needs a value.
fn names_a_blank(unit: &Unit) -> bool {
    let missing = unit.problems.iter().filter(|problem| problem.fault == BuildErrorKind::MissingFile);
    let mut names = missing.filter_map(|problem| problem.finding.key.as_ref()).flat_map(|key| &key.names);
    names.any(|name| ["-.", "_.", "/.y", "//", "-/", "<nil>"].iter().any(|blank| name.contains(blank)))
}

/// The charts, values files and directories that the declared units of a family check.
struct Coverage {
    paths: FxHashSet<PathBuf>,
}

impl Coverage {
    fn of(family: &[Target]) -> Coverage {
        let mut paths = FxHashSet::default();
        for unit in family.iter().flat_map(|target| &target.units).filter(|unit| unit.declared_by.is_some()) {
            paths.extend(unit.directories.iter().cloned());
            if unit.is_realistic() {
                paths.extend(unit.files.iter().cloned());
            }
        }
        Coverage { paths }
    }

    fn replaces(&self, target: &Target) -> bool {
        match (target.kind, target.units.first()) {
            (TargetKind::Kustomization | TargetKind::Unreached, Some(unit)) if !unit.builds.is_empty() => {
                self.paths.contains(&target.path)
            }
            (TargetKind::Chart, Some(unit)) if !is_chart_test(target) => {
                self.paths.contains(&target.path) && unit.files.iter().all(|file| self.paths.contains(file))
            }
            _ => false,
        }
    }
}
