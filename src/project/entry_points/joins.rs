//! Joins the entry points that Flux's `dependsOn` shows to be parts of one cluster.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Candidate, Entry, Found, Search, defines, is_conventional};
use crate::base::source::path;
use crate::base::{crash, directories};
use crate::deploy::{self, Applied, Cluster, flux};
use crate::model::Object;

/// A cluster that is rendered anew from several entry points.
struct Join {
    path: PathBuf,
    /// Positions among the entry points.
    parts: Vec<usize>,
}

/// The entry points in their order, with each joined cluster in place of its first part.
pub(super) fn apply(search: &Search, found: Vec<Found>) -> Vec<Entry> {
    let (candidates, clusters): (Vec<Candidate>, Vec<Cluster>) =
        found.into_iter().map(|found| (found.candidate, found.cluster)).unzip();
    let files = &search.engines.workspace.files;
    let may_be_a_part = |position: &usize| {
        let Cluster { adopter, path, .. } = &clusters[*position];
        adopter.is_none() && !is_conventional(search.root, path) && !directories::is_sample(&files.display(path))
    };
    let mut free: Vec<usize> = (0..clusters.len()).filter(may_be_a_part).collect();
    let mut joins: Vec<Join> =
        (0..clusters.len()).filter_map(|position| with_foundations(&candidates, &clusters, position, &free)).collect();
    let mut joined: FxHashSet<usize> = joins.iter().flat_map(|join| join.parts.clone()).collect();
    free.retain(|position| !joined.contains(position));
    joins.extend(of_siblings(&clusters, &free));
    joined.extend(joins.iter().flat_map(|join| join.parts.clone()));

    let by_first_part: FxHashMap<usize, &Join> = joins.iter().map(|join| (join.parts[0], join)).collect();
    let entries =
        clusters.into_par_iter().enumerate().filter_map(|(position, cluster)| match by_first_part.get(&position) {
            Some(join) => Some(render(search, &candidates, join)),
            None if joined.contains(&position) => None,
            None => Some(Entry { cluster, loose_files: candidates[position].loose_files().collect() }),
        });
    entries.collect()
}

/// A cluster with the entry points that have what its own sync waits for, since that must be applied first.
fn with_foundations(candidates: &[Candidate], clusters: &[Cluster], position: usize, free: &[usize]) -> Option<Join> {
    let cluster = &clusters[position];
    let sync = deploy::declaration(cluster.adopter.as_ref()?)?;
    let mut parts = vec![position];
    for awaited in sync.dependencies.iter().filter(|link| !defines(cluster, link)) {
        let foundation = free.iter().find(|other| defines(&clusters[**other], awaited));
        parts.extend(foundation.filter(|other| !parts.contains(other)));
    }
    (parts.len() > 1).then(|| Join { path: candidates[position].directory.into(), parts })
}

/// The entry points that lie side by side, where whatever syncs the directory around them is not in the repository.
fn of_siblings(clusters: &[Cluster], free: &[usize]) -> Vec<Join> {
    let mut by_parent: BTreeMap<&Path, Vec<usize>> = BTreeMap::new();
    for &position in free {
        by_parent.entry(path::parent(&clusters[position].path)).or_default().push(position);
    }
    let groups = by_parent.into_iter().filter(|(_, parts)| parts.len() > 1 && are_one_cluster(clusters, parts));
    groups.map(|(parent, parts)| Join { path: parent.into(), parts }).collect()
}

/// Whether one of them waits for another, and no two have the same Flux Kustomization, as two environments would.
fn are_one_cluster(clusters: &[Cluster], parts: &[usize]) -> bool {
    let kustomizations = || {
        parts.iter().flat_map(|&part| {
            let objects = clusters[part].local.index.of_kind(flux::KUSTOMIZE_GROUP, "Kustomization");
            objects.map(move |object| (part, object))
        })
    };
    let mut owners: FxHashMap<(&str, &str), usize> = FxHashMap::default();
    let is_shared =
        kustomizations().any(|(part, object)| *owners.entry((&object.namespace, &object.name)).or_insert(part) != part);
    let waits_for_another = |(part, object): (usize, &Object)| {
        let dependencies = deploy::declaration(object).map(|unit| unit.dependencies).unwrap_or_default();
        dependencies.iter().any(|link| owners.get(&(link.namespace, link.name)).is_some_and(|owner| *owner != part))
    };
    !is_shared && kustomizations().any(waits_for_another)
}

fn render(search: &Search, candidates: &[Candidate], join: &Join) -> Entry {
    let engines = search.engines;
    let parts = || join.parts.iter().map(|part| &candidates[*part]);
    let cluster = crash::catch(|| {
        let mut entry = Applied::default();
        for part in parts() {
            search.add(part, &mut entry);
        }
        Cluster::render(engines, &join.path, entry)
    });
    let crashed = || Cluster::render(engines, &join.path, Applied::crashed(&engines.workspace, &join.path));
    Entry { cluster: cluster.unwrap_or_else(crashed), loose_files: parts().flat_map(Candidate::loose_files).collect() }
}
