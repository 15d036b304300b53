//! Lists the project's files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use ignore::gitignore::Gitignore;
use rayon::prelude::*;

use super::config::Config;
use super::diagnostic::{BuildError, BuildErrorKind, Finding};
use super::directories::{self, Meaning};
use super::source::{Entry, EntryKind, Files, ReadError, path};
use super::{checkout, lock};

/// Lists the files below a directory that git tracks although a `.gitignore` matches them.
pub type ListTracked = fn(&Path) -> Vec<PathBuf>;

struct Walk<'a> {
    files: &'a Files,
    config: &'a Config,
    list_tracked: Option<ListTracked>,
    /// What that lists, with the directories above. It is only asked for once a pattern has matched.
    tracked: OnceLock<BTreeSet<PathBuf>>,
}

/// The project's files, sorted, and an error for each directory that cannot be listed.
///
/// Only the project's own `.gitignore` files count, so that every machine sees the same.
pub fn walk(files: &Files, config: &Config, list_tracked: Option<ListTracked>) -> (Vec<PathBuf>, Vec<BuildError>) {
    let mut found = Vec::new();
    let mut errors = Vec::new();
    for result in (Walk { files, config, list_tracked, tracked: OnceLock::new() }).visit(files.root(), &[], false) {
        match result {
            Ok(file) => found.push(file),
            Err(error) => errors.push(error),
        }
    }
    (found, errors)
}

impl Walk<'_> {
    /// `outer_ignores` are the `.gitignore` files of the directories above, innermost last. If one of them matches the
    /// directory, only what git tracks in it counts.
    fn visit(
        &self,
        directory: &Path,
        outer_ignores: &[&Gitignore],
        is_matched: bool,
    ) -> Vec<Result<PathBuf, BuildError>> {
        let files = self.files;
        let entries = match files.list(directory) {
            Ok(entries) => entries,
            Err(error) => return vec![Err(unreadable(files, directory, &error))],
        };
        let named = |name: &str| entries.iter().find(|entry| path::name(&entry.path) == name);
        if named(".git").is_some() && checkout::is_worktree(files, directory) {
            tracing::debug!("skipping {}: it is another git worktree", files.display(directory));
            return Vec::new();
        }
        let own_ignore = named(".gitignore").and_then(|_| files.gitignore(directory));
        let ignores: Vec<&Gitignore> = outer_ignores.iter().copied().chain(own_ignore.as_deref()).collect();
        let kept = entries.into_iter().filter_map(|entry| {
            let is_matched = is_matched || matches_gitignore(&ignores, &entry.path, entry.kind == EntryKind::Directory);
            if let Some(reason) = self.reason_to_skip(&entry, is_matched) {
                tracing::debug!("skipping {}: {reason}", files.display(&entry.path));
                return None;
            }
            Some((entry, is_matched))
        });
        let kept: Vec<(Entry, bool)> = kept.collect();
        // Only a directory is worth handing to another thread.
        let directories: Vec<_> = kept.iter().filter(|(entry, _)| entry.kind == EntryKind::Directory).collect();
        let below =
            directories.into_par_iter().map(|(entry, is_matched)| self.visit(&entry.path, &ignores, *is_matched));
        let mut below = below.collect::<Vec<_>>().into_iter();
        let mut found = Vec::new();
        for (entry, _) in kept {
            match entry.kind {
                EntryKind::File => found.push(Ok(entry.path)),
                EntryKind::Directory => found.extend(below.next().unwrap_or_default()),
            }
        }
        found
    }

    /// Why the walk leaves an entry out, in words for the log. None if it does not.
    fn reason_to_skip(&self, entry: &Entry, is_matched: bool) -> Option<&'static str> {
        let name = path::name(&entry.path);
        // What a link leads to is either found anyway or outside the project. But a link to a
        // Terraform file makes that file a part of the module that holds the link.
        if entry.is_link && (entry.kind == EntryKind::Directory || !path::is_terraform_file(&entry.path)) {
            Some("it is a link")
        } else if name == ".git" {
            Some("it belongs to git")
        } else if lock::is_in_cache(name) {
            Some("`fetch` wrote it")
        } else if self.files.is_left_over(&entry.path) || (is_matched && !self.is_tracked(&entry.path)) {
            Some("git ignores it")
        } else if !self.config.exclude.is_empty() && self.config.excludes(&self.files.display(&entry.path)) {
            Some("the config excludes it")
        } else {
            None
        }
    }

    /// A pattern for a program's binary often matches the directory of its chart too, which git has all the same.
    fn is_tracked(&self, path: &Path) -> bool {
        let tracked = self.tracked.get_or_init(|| {
            let listed = self.list_tracked.map(|list| list(self.files.root())).unwrap_or_default();
            listed.iter().flat_map(|file| file.ancestors()).map(Path::to_owned).collect()
        });
        tracked.contains(path)
    }
}

fn unreadable(files: &Files, directory: &Path, error: &ReadError) -> BuildError {
    let name = files.display(directory);
    // A finding needs a file, so an empty one stands for the directory.
    let span = files.add(directory.into(), Vec::new()).whole();
    let finding = Finding::error(span, format!("the directory {name} {error}")).key("unreadable", &[&name]);
    BuildErrorKind::MissingFile.with(finding)
}

/// The innermost `.gitignore` that has a pattern for `path` decides.
fn matches_gitignore(ignores: &[&Gitignore], path: &Path, is_directory: bool) -> bool {
    let mut verdicts = ignores.iter().rev().map(|ignore| ignore.matched(path, is_directory));
    verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
}

/// Whether the name of `directory`, or of one between it and `root`, says that its content is no longer deployed.
pub fn is_retired(root: &Path, directory: &Path) -> bool {
    let mut names = directory.strip_prefix(root).into_iter().flatten().filter_map(|name| name.to_str());
    names.any(|name| directories::means(&directories::word_of(name), Meaning::Retired))
}

/// Whether git would leave this file out, whether or not it exists.
pub fn is_ignored(files: &Files, file: &Path) -> bool {
    for directory in file.ancestors().skip(1).take_while(|directory| directory.starts_with(files.root())) {
        let Some(ignore) = files.gitignore(directory) else { continue };
        let verdict = ignore.matched_path_or_any_parents(file, false);
        if !verdict.is_none() {
            return verdict.is_ignore();
        }
    }
    false
}
