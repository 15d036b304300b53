//! Lists the project's files.

use std::path::{Path, PathBuf};

use ignore::gitignore::Gitignore;
use rayon::prelude::*;

use super::config::Config;
use super::diagnostic::{BuildError, BuildErrorKind, Finding};
use super::directories::{self, Meaning};
use super::source::{Entry, EntryKind, Files, ReadError, path};
use super::{checkout, lock};

/// The project's files, sorted, and an error for each directory that cannot be listed.
///
/// Only the project's own `.gitignore` files count, so that every machine sees the same.
pub fn walk(files: &Files, config: &Config) -> (Vec<PathBuf>, Vec<BuildError>) {
    let mut found = Vec::new();
    let mut errors = Vec::new();
    for result in visit(files, config, files.root(), &[]) {
        match result {
            Ok(file) => found.push(file),
            Err(error) => errors.push(error),
        }
    }
    (found, errors)
}

/// `outer_ignores` are the `.gitignore` files of the directories above, innermost last.
fn visit(
    files: &Files,
    config: &Config,
    directory: &Path,
    outer_ignores: &[&Gitignore],
) -> Vec<Result<PathBuf, BuildError>> {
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
    entries
        .into_par_iter()
        .flat_map_iter(|entry| {
            if let Some(reason) = reason_to_skip(files, config, &entry, &ignores) {
                tracing::debug!("skipping {}: {reason}", files.display(&entry.path));
                return Vec::new();
            }
            match entry.kind {
                EntryKind::File => vec![Ok(entry.path)],
                EntryKind::Directory => visit(files, config, &entry.path, &ignores),
            }
        })
        .collect()
}

fn unreadable(files: &Files, directory: &Path, error: &ReadError) -> BuildError {
    let name = files.display(directory);
    // A finding needs a file, so an empty one stands for the directory.
    let span = files.add(directory.into(), Vec::new()).whole();
    let finding = Finding::error(span, format!("the folder {name} {error}")).key("unreadable", &[&name]);
    BuildErrorKind::MissingFile.with(finding)
}

/// Why the walk leaves an entry out, in words for the log. None if it does not.
fn reason_to_skip(files: &Files, config: &Config, entry: &Entry, ignores: &[&Gitignore]) -> Option<&'static str> {
    let name = path::name(&entry.path);
    let is_directory = entry.kind == EntryKind::Directory;
    // What a link leads to is either found anyway or outside the project. But a link to a
    // Terraform file makes that file a part of the module that holds the link.
    if entry.is_link && (is_directory || !path::is_terraform_file(&entry.path)) {
        Some("it is a link")
    } else if name == ".git" {
        Some("it belongs to git")
    } else if lock::is_in_cache(name) {
        Some("`fetch` wrote it")
    } else if files.is_left_over(&entry.path) || matches_gitignore(ignores, &entry.path, is_directory) {
        Some("git ignores it")
    } else if !config.exclude.is_empty() && config.excludes(&files.display(&entry.path)) {
        Some("the config excludes it")
    } else {
        None
    }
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
