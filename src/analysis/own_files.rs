//! Finds the deployers that take one of seaworthy's own files for a manifest.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::snapshot;
use crate::base::diagnostic::BASELINE_FILE_NAME;
use crate::base::source::{EntryKind, File, Files, path};
use crate::base::{config, lock, walk};
use crate::deploy::{DirectoryScan, argo_refuses};
use crate::model::Object;
use crate::project::{Project, Target};

/// A deployer whose scan of a directory picks up something of seaworthy's.
pub struct Pickup<'a> {
    pub target: &'a Target,
    pub deployer: &'a Object,
    pub scan: &'a DirectoryScan,
    pub picked: Picked,
}

pub enum Picked {
    /// Flux fails on the config.
    ByFlux {
        file: Arc<File>,
        /// The file's path from the root of the Flux source.
        path_in_source: String,
        /// The source has no ignore pattern yet, so Flux's default ones are in force.
        uses_default_ignores: bool,
    },
    /// Argo CD fails on the file.
    ByArgo(Arc<File>),
    /// The deployer applies the manifests in the vendor directory.
    VendorDirectory,
}

pub fn pickups(project: &Project) -> Vec<Pickup<'_>> {
    let workspace = &project.workspace;
    let own_files = own_files(project);
    let vendored = vendored_manifests(project);
    let mut pickups = Vec::new();
    for target in &project.targets {
        for unit in &target.units {
            let Some(deployer) = &unit.declared_by else { continue };
            // A deployer whose source was fetched is meant to read the vendored copy.
            for scan in unit.scans.iter().filter(|scan| workspace.files.admitted(scan.directory()).is_none()) {
                let read = own_files.iter().filter(|file| scan.reads(workspace, &file.path));
                for picked in read.filter_map(|file| refusal(project, scan, file)) {
                    pickups.push(Pickup { target, deployer, scan, picked });
                }
                if vendored.iter().any(|file| scan.reads(workspace, file)) {
                    pickups.push(Pickup { target, deployer, scan, picked: Picked::VendorDirectory });
                }
            }
        }
    }
    pickups
}

/// The lock, the baseline and the snapshot have names that no deployer reads, but each may be a link to a YAML file.
fn own_files(project: &Project) -> Vec<Arc<File>> {
    let files = &project.workspace.files;
    let names = [config::FILE_NAME, lock::FILE_NAME, BASELINE_FILE_NAME, snapshot::FILE_NAME];
    let contracts = project.config.contract_paths(files.root());
    let named = names.into_iter().map(|name| path::join(files.root(), name)).chain(contracts);
    let own_policies = project.policies().list.iter().filter(|policy| policy.pack.is_none());
    let policies = own_policies.filter_map(|policy| Some(files.of(policy.span)?.path.clone()));
    let paths: BTreeSet<PathBuf> = named.chain(policies).collect();
    paths.iter().filter_map(|path| files.read(path).ok()).collect()
}

/// None if the deployer that reads `file` does not fail on it, or if the build reports that.
fn refusal(project: &Project, scan: &DirectoryScan, file: &Arc<File>) -> Option<Picked> {
    let files = &project.workspace.files;
    match scan {
        DirectoryScan::Flux { source, .. } => {
            // The other files are a part of the build, which reports them.
            let is_config =
                files.locate(&files.root().join(config::FILE_NAME)).is_ok_and(|(real, _)| real == file.path);
            let parsed = project.workspace.parse(file);
            let is_empty = parsed.documents.iter().all(|document| document.root.entries().is_empty());
            (is_config && !is_empty).then(|| Picked::ByFlux {
                file: file.clone(),
                path_in_source: path::relative(&source.root, &file.path),
                uses_default_ignores: source.uses_defaults(files),
            })
        }
        DirectoryScan::Argo { .. } => argo_refuses(&file.text).then(|| Picked::ByArgo(file.clone())),
    }
}

/// A manifest's path in each directory of the repositories that `fetch` has unpacked in the vendor directory. One
/// path would not do, because such a repository may bring a `.sourceignore` that includes a part of it again.
fn vendored_manifests(project: &Project) -> Vec<PathBuf> {
    let files = &project.workspace.files;
    let Some(vendor) = &project.config.vendor else { return Vec::new() };
    let mut waiting = subdirectories(files, &path::join(files.root(), &vendor.value));
    waiting.retain(|tree| lock::is_in_cache(path::name(tree)) && !walk::is_ignored(files, &tree.join("-")));
    let mut manifests = Vec::new();
    while let Some(directory) = waiting.pop() {
        manifests.push(directory.join("manifest.yaml"));
        waiting.extend(subdirectories(files, &directory));
    }
    manifests
}

fn subdirectories(files: &Files, directory: &Path) -> Vec<PathBuf> {
    let entries = files.list(directory).unwrap_or_default().into_iter();
    entries.filter(|entry| entry.kind == EntryKind::Directory && !entry.is_link).map(|entry| entry.path).collect()
}
