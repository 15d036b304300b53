//! Finds the directories or files that a pattern of Argo CD names.

use std::path::{Path, PathBuf};

use globset::GlobBuilder;

use crate::base::source::{EntryKind, Files, path};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    Directories,
    Files,
}

/// The directories of a pattern before its first wildcard or parameter.
pub fn fixed_part(pattern: &str) -> &str {
    pattern.find(['*', '?', '[', '{']).map_or(pattern, |wild| &pattern[..pattern[..wild].rfind('/').unwrap_or(0)])
}

/// What fits `pattern` under `root`, sorted. For files, Argo CD asks git, whose `*` also takes slashes.
pub fn matching(files: &Files, root: &Path, pattern: &str, wanted: Wanted) -> Vec<PathBuf> {
    let pattern = pattern.trim_start_matches("./").trim_matches('/');
    let wants_directories = wanted == Wanted::Directories;
    let Ok(glob) = GlobBuilder::new(pattern).literal_separator(wants_directories).build() else { return Vec::new() };
    let glob = glob.compile_matcher();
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
        if is_wanted_kind && current != root && glob.is_match(path::relative(root, &current)) {
            found.push(current);
        }
    }
    found.sort();
    found
}
