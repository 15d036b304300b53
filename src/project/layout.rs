//! What includes what, as far as that shows without building anything.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::base::source::{Span, path};
use crate::base::workspace::Workspace;
use crate::deploy::Unit;
use crate::project::scan::Scan;
use crate::render::kustomize::{Kustomization, Strictness};
use crate::render::manifest::Content;

pub struct Layout {
    /// Each kustomization's directory, with the files and directories that it includes.
    includes: BTreeMap<PathBuf, Vec<PathBuf>>,
    components: FxHashSet<PathBuf>,
    included: FxHashSet<PathBuf>,
    /// Files that hold a Flux Kustomization, a FluxInstance or an Application.
    gitops: BTreeSet<PathBuf>,
}

impl Layout {
    pub fn of(workspace: &Workspace, scan: &Scan) -> Layout {
        let read = |directory: &PathBuf| {
            let kustomization = Kustomization::read(workspace, directory, Span::NONE, Strictness::Lenient);
            (directory.clone(), kustomization.includes(workspace), kustomization.is_component())
        };
        let all: Vec<_> = scan.kustomizations.par_iter().map(read).collect();
        Layout {
            components: all
                .iter()
                .filter(|(_, _, is_component)| *is_component)
                .map(|(directory, ..)| directory.clone())
                .collect(),
            included: all.iter().flat_map(|(_, includes, _)| includes).cloned().collect(),
            includes: all.into_iter().map(|(directory, includes, _)| (directory, includes)).collect(),
            gitops: scan
                .manifests
                .iter()
                .filter(|(_, content)| *content == Content::GitOps)
                .map(|(file, _)| file.clone())
                .collect(),
        }
    }

    pub fn is_kustomization(&self, directory: &Path) -> bool {
        self.includes.contains_key(directory)
    }

    pub fn is_component(&self, directory: &Path) -> bool {
        self.components.contains(directory)
    }

    pub fn is_included(&self, path: &Path) -> bool {
        self.included.contains(path)
    }

    /// The kustomizations that no other includes, without components.
    pub fn roots(&self) -> impl Iterator<Item = &Path> {
        self.includes
            .keys()
            .map(PathBuf::as_path)
            .filter(|directory| !self.is_included(directory) && !self.is_component(directory))
    }

    /// The GitOps files that a kustomization includes, directly or not.
    pub fn gitops_files_of<'a>(&'a self, root: &'a Path) -> Vec<&'a Path> {
        let mut waiting = vec![root];
        let mut seen = FxHashSet::default();
        let mut found = Vec::new();
        while let Some(next) = waiting.pop() {
            if seen.insert(next.as_os_str()) {
                found.extend(self.gitops.contains(next).then_some(next));
                waiting.extend(self.includes.get(next).into_iter().flatten().map(PathBuf::as_path));
            }
        }
        found.sort();
        found
    }

    /// The GitOps files that no kustomization includes.
    pub fn loose_gitops_files(&self) -> impl Iterator<Item = &Path> {
        self.gitops.iter().map(PathBuf::as_path).filter(|file| !self.is_included(file))
    }
}

/// The files and directories that some units have used.
#[derive(Clone, Default)]
pub struct Reach {
    /// Real paths are equal if their bytes are, and those are much faster to hash.
    files: FxHashSet<OsString>,
    directories: FxHashSet<OsString>,
}

impl Reach {
    pub fn add<'a>(&mut self, units: impl IntoIterator<Item = &'a Unit>) {
        for unit in units {
            self.files.extend(unit.files.iter().map(Into::into));
            self.directories.extend(unit.directories.iter().map(Into::into));
        }
    }

    pub fn has(&self, path: &Path) -> bool {
        self.files.contains(path.as_os_str()) || self.directories.contains(path.as_os_str())
    }

    /// Whether a directory above `path` is used. The project's root does not count: everything lies below it.
    pub fn surrounds(&self, root: &Path, path: &Path) -> bool {
        path.ancestors()
            .skip(1)
            .take_while(|directory| *directory != root)
            .any(|directory| self.directories.contains(directory.as_os_str()))
    }

    /// The directories that hold a used directory.
    pub fn parents(&self, root: &Path) -> FxHashSet<&Path> {
        self.directories
            .iter()
            .map(|directory| path::parent(Path::new(directory)))
            .filter(|parent| *parent != root && parent.starts_with(root))
            .collect()
    }
}
