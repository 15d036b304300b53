//! The files that a script can see: the project's, or those that a pod mounts.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::base::source::{Derivation, EntryKind, File, Files, Quoting};
use crate::base::yaml::Node;

#[derive(Clone, Debug)]
pub enum Disk {
    Project,
    /// The values of ConfigMaps, by their paths in a container.
    Mounted(BTreeMap<PathBuf, Node>),
}

impl Disk {
    pub fn read(&self, files: &Files, path: &Path) -> Option<Arc<File>> {
        match self {
            Disk::Project => files.read(path).ok(),
            Disk::Mounted(mounted) => mounted.get(path).map(|value| derive(files, value.text(), value)),
        }
    }

    /// The files in `directory`, or None if it is not one.
    pub fn list(&self, files: &Files, directory: &Path, is_recursive: bool) -> Option<Vec<PathBuf>> {
        if let Disk::Mounted(mounted) = self {
            let inside = mounted.keys().filter(|file| lies_in(file, directory, is_recursive));
            let found: Vec<PathBuf> = inside.cloned().collect();
            return (!found.is_empty()).then_some(found);
        }
        let mut found = Vec::new();
        for entry in files.list(directory).ok()? {
            match entry.kind {
                EntryKind::File => found.push(entry.path),
                EntryKind::Directory if is_recursive && !entry.is_link => {
                    found.extend(self.list(files, &entry.path, true).unwrap_or_default());
                }
                EntryKind::Directory => {}
            }
        }
        Some(found)
    }
}

fn lies_in(file: &Path, directory: &Path, is_recursive: bool) -> bool {
    file.parent().is_some_and(|parent| parent == directory || (is_recursive && parent.starts_with(directory)))
}

/// `text` as a file whose spans lead back into the YAML string that it was made from.
pub(super) fn derive(files: &Files, text: &str, string: &Node) -> Arc<File> {
    let quoting = string.as_scalar().map_or(Quoting::Plain, |scalar| scalar.quoting);
    files.derive(text, Derivation::Scalar(string.span, quoting))
}
