//! Lists the project's files.

use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rayon::prelude::*;

use super::checkout;
use crate::base::config::Config;
use crate::base::diagnostic::{BuildError, BuildErrorKind};
use crate::base::source::{Entry, EntryKind, Files, Span, path};

/// Directories in which people keep what they no longer deploy. They are read only if something includes them.
const RETIRED: &[&str] = &["archive", "archived", "attic", "graveyard"];

/// Sorted. Only the project's own `.gitignore` files count, so that every machine sees the same.
/// Links are not followed: what they lead to is either found anyway or outside the project. A link to a Terraform
/// file is listed, because that file belongs to the module that holds the link.
pub fn walk(files: &Files, config: &Config) -> (Vec<PathBuf>, Vec<BuildError>) {
    let mut found = Vec::new();
    let mut problems = Vec::new();
    for result in visit(files, config, files.root(), &[]) {
        match result {
            Ok(file) => found.push(file),
            Err(problem) => problems.push(problem),
        }
    }
    (found, problems)
}

/// `ignores` are the rules of the directories above, innermost last.
fn visit(files: &Files, config: &Config, directory: &Path, ignores: &[&Gitignore]) -> Vec<Result<PathBuf, BuildError>> {
    let entries = match files.list(directory) {
        Ok(entries) => entries,
        Err(error) => {
            let place = files.add(directory.into(), Vec::new());
            return vec![Err(BuildErrorKind::MissingFile
                .at(Span::new(place.id, 0..0), format!("the folder {} {error}", files.display(directory))))];
        }
    };
    let has_git = entries.iter().any(|entry| path::name(&entry.path) == ".git");
    if has_git && checkout::is_worktree(files, directory) {
        return Vec::new();
    }
    let own = entries
        .iter()
        .find(|entry| path::name(&entry.path) == ".gitignore")
        .and_then(|entry| gitignore(files, &entry.path));
    let ignores: Vec<&Gitignore> = ignores.iter().copied().chain(&own).collect();
    let is_hidden = |path: &Path, is_directory: bool| {
        let verdict =
            ignores.iter().rev().map(|ignore| ignore.matched(path, is_directory)).find(|verdict| !verdict.is_none());
        path::name(path) == ".git"
            || (is_directory && is_retired(path))
            || crate::base::lock::is_in_cache(path::name(path))
            || files.is_left_over(path)
            || verdict.is_some_and(|verdict| verdict.is_ignore())
            || (!config.exclude.is_empty() && config.excludes(&files.display(path)))
    };
    let visible = entries
        .into_par_iter()
        .filter(|entry| is_listed(entry) && !is_hidden(&entry.path, entry.kind == EntryKind::Directory));
    visible
        .flat_map_iter(|entry| match entry.kind {
            EntryKind::File => vec![Ok(entry.path)],
            EntryKind::Directory => visit(files, config, &entry.path, &ignores),
        })
        .collect()
}

fn is_listed(entry: &Entry) -> bool {
    !entry.is_link || (entry.kind == EntryKind::File && crate::lang::hcl::is_source(&entry.path))
}

/// Whether the name of this directory says that what it holds is no longer deployed.
pub fn is_retired(directory: &Path) -> bool {
    RETIRED.contains(&path::name(directory).trim_start_matches(['.', '_']))
}

/// Whether git would leave this file out, whether or not it exists.
pub fn is_ignored(files: &Files, file: &Path) -> bool {
    let directories = file.ancestors().skip(1).take_while(|directory| directory.starts_with(files.root()));
    let mut verdicts =
        directories.filter_map(|directory| gitignore(files, &directory.join(".gitignore"))).map(|rules| {
            let verdict = rules.matched_path_or_any_parents(file, false);
            (!verdict.is_none()).then(|| verdict.is_ignore())
        });
    verdicts.find_map(|verdict| verdict).unwrap_or(false)
}

fn gitignore(files: &Files, path: &Path) -> Option<Gitignore> {
    let mut builder = GitignoreBuilder::new(path::parent(path));
    for line in files.read(path).ok()?.text.lines() {
        // Git passes over a line that is no valid pattern, too.
        let _ = builder.add_line(None, line);
    }
    builder.build().ok()
}
