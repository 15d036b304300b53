//! What the clusters of a repository say of the directories that they do not reach.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::standing::{Evidence, Reason, Standing};
use super::target::Target;
use crate::base::source::path;

pub struct Neighbours {
    root: PathBuf,
    /// The directories that deployed clusters take, each with the name of the first that does.
    taken: FxHashMap<PathBuf, String>,
    /// The same for the directories that hold one of those.
    parents: FxHashMap<PathBuf, String>,
    /// The same for their paths with the last directory but one left out: `apps/prod` for `apps/web/prod`.
    cousins: FxHashMap<PathBuf, String>,
    /// The same for the directories that hold a file which such a cluster reads.
    holders: FxHashMap<PathBuf, String>,
    /// The directories in which a unit that could not be followed may apply anything.
    open: Vec<(PathBuf, Evidence)>,
}

impl Neighbours {
    pub fn of(root: &Path, clusters: &[Target]) -> Neighbours {
        let mut neighbours = Neighbours {
            root: root.into(),
            taken: FxHashMap::default(),
            parents: FxHashMap::default(),
            cousins: FxHashMap::default(),
            holders: FxHashMap::default(),
            open: Vec::new(),
        };
        for cluster in clusters.iter().filter(|cluster| cluster.standing() == Standing::Deployed) {
            for unit in &cluster.units {
                for directory in &unit.directories {
                    neighbours.add(directory, &cluster.name);
                }
                for directory in unit.files.iter().map(|file| path::parent(file)) {
                    if directory != root && unit.declared_by.is_some() && !neighbours.holders.contains_key(directory) {
                        neighbours.holders.insert(directory.into(), cluster.name.clone());
                    }
                }
                for directory in &unit.may_apply {
                    let span = unit.declared_by.as_ref().map(|object| object.span()).unwrap_or_default();
                    neighbours
                        .open
                        .push((directory.clone(), Evidence { reason: Reason::MayBeAppliedBy(unit.title()), span }));
                }
            }
        }
        neighbours
    }

    /// Whoever pulls an artifact may apply any part of it, unless the cluster that does is described here.
    pub fn add_artifacts(&mut self, artifacts: Vec<(PathBuf, Evidence)>, clusters: &[Target]) {
        for (directory, evidence) in artifacts {
            let mut whole = clusters
                .iter()
                .filter(|cluster| matches!(cluster.evidence.reason, Reason::SyncsItself | Reason::InClustersDirectory));
            if !whole.any(|cluster| cluster.touches(&directory)) {
                self.open.push((directory, evidence));
            }
        }
    }

    /// The project's root does not count: everything lies below it.
    fn add(&mut self, directory: &Path, cluster: &str) {
        if directory == self.root || !directory.starts_with(&self.root) || self.taken.contains_key(directory) {
            return;
        }
        self.taken.insert(directory.into(), cluster.to_owned());
        if let Some(shape) = self.shape(directory) {
            self.cousins.entry(shape).or_insert_with(|| cluster.to_owned());
        }
        if path::parent(directory) != self.root {
            self.parents.entry(path::parent(directory).into()).or_insert_with(|| cluster.to_owned());
        }
    }

    fn shape(&self, directory: &Path) -> Option<PathBuf> {
        let grandparent = directory.ancestors().nth(2).filter(|it| it.starts_with(&self.root) && *it != self.root)?;
        Some(grandparent.join(path::name(directory)))
    }

    /// For a kustomization inside a directory that a cluster takes, at most two steps below one that holds such, or
    /// in the place that such have in other apps.
    pub fn of_directory(&self, directory: &Path) -> Option<Evidence> {
        let sibling = || directory.ancestors().skip(1).take(2).find_map(|parent| self.parents.get(parent));
        let cousin = || self.cousins.get(&self.shape(directory)?);
        self.unless_open(directory, self.cluster_around(directory).or_else(sibling).or_else(cousin))
    }

    /// For a manifest inside a directory that a cluster takes, beside a file that it reads, or in a directory beside
    /// one that it takes. A top-level directory holds all sorts of things, so its children are no such siblings.
    pub fn of_file(&self, file: &Path) -> Option<Evidence> {
        let beside = || self.holders.get(path::parent(file));
        let grandparent = file.ancestors().nth(2).filter(|it| path::parent(it) != self.root);
        let sibling = || self.parents.get(grandparent?);
        self.unless_open(file, self.cluster_around(file).or_else(beside).or_else(sibling))
    }

    /// That `cluster` leaves the path out, unless a unit that could not be followed may apply it.
    fn unless_open(&self, path: &Path, cluster: Option<&String>) -> Option<Evidence> {
        match self.open.iter().find(|(directory, _)| path.starts_with(directory)) {
            Some((_, evidence)) => Some(evidence.clone()),
            None => Some(Reason::LeftOutOf(cluster?.clone()).into()),
        }
    }

    /// A cluster that takes a directory above `path`.
    pub fn cluster_around(&self, path: &Path) -> Option<&String> {
        path.ancestors().skip(1).find_map(|directory| self.taken.get(directory))
    }
}
