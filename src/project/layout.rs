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
    /// Each kustomization's folder, with the files and folders that it includes.
    includes: BTreeMap<PathBuf, Vec<PathBuf>>,
    components: FxHashSet<PathBuf>,
    included: FxHashSet<PathBuf>,
    /// Files that hold a Flux Kustomization, a FluxInstance or an Application.
    gitops: BTreeSet<PathBuf>,
}

impl Layout {
    pub fn of(workspace: &Workspace, scan: &Scan) -> Layout {
        let read = |folder: &PathBuf| {
            let kustomization = Kustomization::read(workspace, folder, Span::NONE, Strictness::Lenient);
            (folder.clone(), kustomization.includes(workspace), kustomization.is_component())
        };
        let all: Vec<_> = scan.kustomizations.par_iter().map(read).collect();
        Layout {
            components: all
                .iter()
                .filter(|(_, _, is_component)| *is_component)
                .map(|(folder, ..)| folder.clone())
                .collect(),
            included: all.iter().flat_map(|(_, includes, _)| includes).cloned().collect(),
            includes: all.into_iter().map(|(folder, includes, _)| (folder, includes)).collect(),
            gitops: scan
                .manifests
                .iter()
                .filter(|(_, content)| *content == Content::GitOps)
                .map(|(file, _)| file.clone())
                .collect(),
        }
    }

    pub fn is_kustomization(&self, folder: &Path) -> bool {
        self.includes.contains_key(folder)
    }

    pub fn is_component(&self, folder: &Path) -> bool {
        self.components.contains(folder)
    }

    pub fn is_included(&self, path: &Path) -> bool {
        self.included.contains(path)
    }

    /// The kustomizations that no other includes, without components.
    pub fn roots(&self) -> impl Iterator<Item = &Path> {
        self.includes
            .keys()
            .map(PathBuf::as_path)
            .filter(|folder| !self.is_included(folder) && !self.is_component(folder))
    }

    /// The GitOps files that a kustomization includes, directly or not.
    pub fn gitops_files_of<'a>(&'a self, root: &'a Path) -> Vec<&'a Path> {
        let (mut waiting, mut seen) = (vec![root], FxHashSet::default());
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

/// The files and folders that some units have used.
#[derive(Clone, Default)]
pub struct Reach {
    /// Real paths are equal if their bytes are, and those are much faster to hash.
    files: FxHashSet<OsString>,
    folders: FxHashSet<OsString>,
}

impl Reach {
    pub fn add<'a>(&mut self, units: impl IntoIterator<Item = &'a Unit>) {
        for unit in units {
            self.files.extend(unit.files.iter().map(Into::into));
            self.folders.extend(unit.folders.iter().map(Into::into));
        }
    }

    pub fn has(&self, path: &Path) -> bool {
        self.files.contains(path.as_os_str()) || self.folders.contains(path.as_os_str())
    }

    /// Whether a folder above `path` is used. The project's root does not count: everything lies below it.
    pub fn surrounds(&self, root: &Path, path: &Path) -> bool {
        path.ancestors()
            .skip(1)
            .take_while(|folder| *folder != root)
            .any(|folder| self.folders.contains(folder.as_os_str()))
    }

    /// The folders that hold a used folder.
    pub fn parents(&self, root: &Path) -> FxHashSet<&Path> {
        self.folders
            .iter()
            .map(|folder| path::parent(Path::new(folder)))
            .filter(|parent| *parent != root && parent.starts_with(root))
            .collect()
    }
}
