//! Finds the directories or files that a pattern of Argo CD names.

use std::path::{Path, PathBuf};

use globset::GlobBuilder;

use crate::base::source::{EntryKind, Files, path};
use crate::lang::go::glob::{Glob, Syntax};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    /// For a git generator, by Go's `path.Match` (`filterApps` in applicationset/generators/git.go, 3.6).
    Directories,
    /// For a git generator. Argo CD asks git, whose `*` also takes slashes (`LsFiles` in util/git/client.go, 3.6).
    GreedyFiles,
    /// Only `**` takes slashes: in `valueFiles` (`getResolvedValueFiles` in reposerver/repository/repository.go, 3.6), and
    /// in `LsFiles` under the new globbing.
    Files,
}

/// The directories of a pattern before its first wildcard or parameter.
pub fn fixed_part(pattern: &str) -> &str {
    pattern.find(['*', '?', '[', '{']).map_or(pattern, |wild| &pattern[..pattern[..wild].rfind('/').unwrap_or(0)])
}

/// What fits `pattern` under `root`, sorted.
pub fn matching(files: &Files, root: &Path, pattern: &str, wanted: Wanted) -> Vec<PathBuf> {
    let wants_directories = wanted == Wanted::Directories;
    let pattern = if wants_directories { pattern } else { trimmed(pattern) };
    let Some(is_match) = matcher(pattern, wanted) else { return Vec::new() };
    let mut waiting = Vec::from_iter(files.locate(&path::join(root, fixed_part(pattern))).ok());
    let mut found = Vec::new();
    while let Some((current, kind)) = waiting.pop() {
        for entry in files.list(&current).unwrap_or_default() {
            let is_hidden_directory = entry.kind == EntryKind::Directory && path::name(&entry.path).starts_with('.');
            if !entry.is_link && !is_hidden_directory {
                waiting.push((entry.path, entry.kind));
            }
        }
        let is_wanted_kind = (kind == EntryKind::Directory) == wants_directories;
        if is_wanted_kind && current != root && is_match(&path::relative(root, &current)) {
            found.push(current);
        }
    }
    found.sort();
    found
}

/// The pattern without the `./` and slashes at its ends.
pub fn trimmed(pattern: &str) -> &str {
    pattern.trim_start_matches("./").trim_matches('/')
}

type Matcher = Box<dyn Fn(&str) -> bool>;

fn matcher(pattern: &str, wanted: Wanted) -> Option<Matcher> {
    if wanted == Wanted::Directories {
        let glob = Glob::parse(pattern, Syntax::Shell)?;
        return Some(Box::new(move |name| glob.matches(name)));
    }
    let glob = GlobBuilder::new(pattern).literal_separator(wanted == Wanted::Files).build().ok()?.compile_matcher();
    Some(Box::new(move |name| glob.is_match(name)))
}
