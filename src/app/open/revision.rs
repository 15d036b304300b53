//! Opens the project as it was at a git revision, with that revision's own config and lock.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::{Flags, confined_store};
use crate::app::console::{CommandError, Console};
use crate::app::git::Git;
use crate::base::config::{self, Config};
use crate::base::lock::{self, Lock};
use crate::base::source::{Files, Item, Revision, Store, path};
use crate::base::walk;
use crate::project::{Downloads, Host, Inputs, Options, Project};

pub struct EarlierRevision {
    pub commit: String,
    pub host: Host,
}

pub fn open(
    work_tree: &Host,
    name: &str,
    flags: &Flags,
    console: &mut Console,
) -> Result<EarlierRevision, CommandError> {
    let root = work_tree.files().root();
    let git = Git::at(root);
    let commit = git.commit(name).map_err(CommandError::Message)?;
    let (items, ignored) = rayon::join(|| git.items(&commit), || git.ignored());
    let mut items = items.map_err(CommandError::Message)?;
    let ignored = ignored.map_err(CommandError::Message)?;

    let options = flags.options()?;
    let current_downloads = flags.download_directory(work_tree.files(), work_tree.config())?;
    let unversioned = unversioned_items(work_tree.files(), &options, current_downloads.as_deref(), &ignored);
    let store_of = |items: BTreeMap<PathBuf, Item>| {
        let mut revision = Revision { root: root.into(), items, disk: confined_store(root, &options) };
        for (path, item) in &unversioned {
            revision.add(path.clone(), item.clone());
        }
        Store::Revision(Box::new(revision))
    };

    let mut store = store_of(items.clone());
    // The change may well be the one that repairs the config.
    if let Err(finding) = Config::load(&Files::new(root.into(), store.clone())) {
        let file = config::FILE_NAME;
        console.warn(&format!("{file} of {name} cannot be used, so the work tree's is: {}", finding.message))?;
        items.insert(root.join(file), Item::Same);
        store = store_of(items);
    }

    let files = Files::new(root.into(), store.clone());
    let config = Config::load(&files).unwrap_or_default();
    let own_vendor = flags.download_directory(&files, &config).ok().flatten().filter(|_| config.vendor.is_some());
    let lock = merged_lock(work_tree.files(), &files);
    let downloads = own_vendor.or(current_downloads).map(|directory| Downloads { lock, directory });
    let host = Host::new(Inputs::new(root.into(), store, options, downloads))?;
    Ok(EarlierRevision { commit, host })
}

/// What is no part of any revision, and both sides need.
fn unversioned_items(
    work_tree: &Files,
    options: &Options,
    downloads: Option<&Path>,
    ignored: &[PathBuf],
) -> Vec<(PathBuf, Item)> {
    let mut shared = vec![work_tree.root().join(".git")];
    shared.extend(options.chart_directories.iter().cloned());
    if let Some(downloads) = downloads {
        let entries = work_tree.list(downloads).unwrap_or_default().into_iter().map(|entry| entry.path);
        shared.extend(entries.filter(|entry| lock::is_in_cache(path::name(entry))));
    }
    let mut items: Vec<(PathBuf, Item)> = shared.into_iter().map(|path| (path, Item::Same)).collect();
    for path in ignored {
        let file = if work_tree.is_directory(path) { path.join("-") } else { path.clone() };
        let item = if walk::is_ignored(work_tree, &file) { Item::Ignored } else { Item::Same };
        items.push((path.clone(), item));
    }
    items
}

/// What the revision did not pin yet is taken to be what is pinned now, so that adding a lock changes nothing.
fn merged_lock(work_tree: &Files, revision: &Files) -> Lock {
    let locks = [work_tree, revision].into_iter().filter_map(|files| Lock::load(files).ok().flatten());
    Lock { pins: locks.flat_map(|lock| lock.pins).collect() }
}

impl EarlierRevision {
    pub fn project(&self, work_tree: &Host) -> Result<Project, CommandError> {
        let project = self.host.project();
        if self.host.options().helm_binary.is_none() {
            return Ok(project);
        }
        let units = project.targets.iter().flat_map(|target| &target.units);
        let mut read = units.filter(|unit| !unit.charts.is_empty()).flat_map(|unit| &unit.files);
        match read.find(|path| is_changed_chart(self.host.files(), work_tree.files(), path)) {
            Some(chart) => Err(CommandError::Message(format!(
                "helm reads a chart from the disk, and {} has changed; leave out --helm-binary",
                work_tree.files().display(chart)
            ))),
            None => Ok(project),
        }
    }
}

fn is_changed_chart(old: &Files, new: &Files, path: &Path) -> bool {
    let is_chart = old.is_directory(path) || path.extension().is_some_and(|extension| extension == "tgz");
    is_chart && old.admitted(path).is_none() && differs(old, new, path)
}

fn differs(old: &Files, new: &Files, path: &Path) -> bool {
    let bytes = |files: &Files| files.read(path).ok().map(|file| file.bytes().to_vec());
    let old_children = children(old, path);
    bytes(old) != bytes(new)
        || old_children != children(new, path)
        || old_children.iter().any(|child| differs(old, new, child))
}

fn children(files: &Files, directory: &Path) -> Vec<PathBuf> {
    let entries = files.list(directory).unwrap_or_default();
    entries.into_iter().filter(|entry| !entry.is_link).map(|entry| entry.path).collect()
}
