//! Opens the project as it was at a git revision, with that revision's own config and lock.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use super::project::{self, Flags, Opened};
use super::{Console, Failure};
use crate::app::git::Git;
use crate::app::report::printable;
use crate::base::config::{self, Config};
use crate::base::lock::{self, Fetched, Lock};
use crate::base::source::{Files, Item, Revision, Store};
use crate::base::walk;
use crate::base::workspace::Workspace;
use crate::project::{Options, Project};

pub struct Earlier {
    pub commit: String,
    pub opened: Opened,
}

/// `now` is the work tree.
pub fn open(now: &Files, revision: &str, flags: &Flags, console: &mut Console) -> Result<Earlier, Failure> {
    let git = Git::at(now.root());
    let commit = git.commit(revision).map_err(Failure::Message)?;
    let (items, ignored) = rayon::join(|| git.items(&commit), || git.ignored());
    let mut items = items.map_err(Failure::Message)?;
    let ignored = ignored.map_err(Failure::Message)?;
    let named = flags.charts.iter().map(|directory| project::existing(directory)).collect::<Result<Vec<_>, _>>()?;
    let cache = project::cache_directory(now, &Config::load(now).unwrap_or_default(), flags)?;
    let in_cache = cache.iter().flat_map(|cache| now.list(cache).unwrap_or_default()).map(|entry| entry.path);
    let in_cache: Vec<PathBuf> = in_cache.filter(|it| lock::is_in_cache(crate::base::source::path::name(it))).collect();

    let files_of = |items: BTreeMap<PathBuf, Item>| {
        let root = now.root().to_path_buf();
        let disk = Store::Confined(std::iter::once(root.clone()).chain(named.clone()).collect());
        let mut revision = Revision { root: root.clone(), items, disk };
        // These are no part of any revision, and both sides need them.
        for path in [root.join(".git")].iter().chain(&named).chain(&in_cache) {
            revision.add(path.clone(), Item::Same);
        }
        for path in &ignored {
            let is_hidden = walk::is_ignored(now, &if now.is_directory(path) { path.join("-") } else { path.clone() });
            revision.add(path.clone(), if is_hidden { Item::Ignored } else { Item::Same });
        }
        Files::new(root, Store::Revision(Box::new(revision)))
    };
    let mut files = files_of(items.clone());
    let config = match Config::load(&files) {
        Ok(config) => config,
        // The change may well be the one that repairs it.
        Err(finding) => {
            let name = config::FILE_NAME;
            let reason = &finding.message;
            let warning = format!("warning: {name} of {revision} cannot be used, so the work tree's is: {reason}");
            writeln!(console.err, "{}", printable(&warning))?;
            items.insert(now.root().join(name), Item::Same);
            files = files_of(items);
            Config::load(&files).unwrap_or_default()
        }
    };

    // What the revision did not pin yet is taken to be what is pinned now, so that adding a lock changes nothing.
    let pins = [now, &files].into_iter().filter_map(|side| Lock::load(side).ok().flatten()).flat_map(|lock| lock.pins);
    let lock = Lock { pins: pins.collect() };
    let chart_directories = named.iter().cloned().chain(config.chart_directories(&files).unwrap_or_default()).collect();
    let own_cache = project::cache_directory(&files, &config, flags).ok().flatten().filter(|_| config.vendor.is_some());
    let mut workspace = Workspace::new(files);
    if let Some(cache) = own_cache.or(cache) {
        workspace.fetched = Fetched::open(&mut workspace.files, &lock, &cache);
    }
    let options = Options { chart_directories, helm_binary: flags.helm_binary.clone(), ..Options::default() };
    Ok(Earlier { commit, opened: Opened { workspace: Arc::new(workspace), config: Arc::new(config), options } })
}

impl Earlier {
    pub fn load(&self, now: &Files) -> Result<Project, Failure> {
        let Opened { workspace, config, options } = &self.opened;
        let project = Project::load(workspace, config, options);
        if options.helm_binary.is_some() {
            let read = project.targets.iter().flat_map(|target| &target.units).filter(|unit| !unit.charts.is_empty());
            if let Some(chart) = read.flat_map(|unit| &unit.files).find(|it| is_other_chart(&workspace.files, now, it))
            {
                return Err(Failure::Message(format!(
                    "helm reads a chart from the disk, and {} has changed; leave out --helm-binary",
                    now.display(chart)
                )));
            }
        }
        Ok(project)
    }
}

fn is_other_chart(then: &Files, now: &Files, chart: &std::path::Path) -> bool {
    fn differs(then: &Files, now: &Files, path: &std::path::Path) -> bool {
        let names = |files: &Files| -> Vec<PathBuf> {
            files.list(path).unwrap_or_default().into_iter().filter(|it| !it.is_link).map(|it| it.path).collect()
        };
        let bytes = |files: &Files| files.read(path).ok().map(|file| file.bytes().to_vec());
        bytes(then) != bytes(now) || names(then) != names(now) || names(then).iter().any(|it| differs(then, now, it))
    }
    let is_chart = then.is_directory(chart) || chart.extension().is_some_and(|extension| extension == "tgz");
    is_chart && then.admitted(chart).is_none() && differs(then, now, chart)
}
