//! Recognises other git checkouts inside the project: worktrees, submodules and nested clones.

use std::path::Path;

use crate::base::source::{Files, path};

/// Whether a directory between the project's root and `file` is the top of a checkout.
pub fn is_in_another(files: &Files, file: &Path) -> bool {
    let mut directories = file.ancestors().skip(1).take_while(|directory| *directory != files.root());
    directories.any(|directory| files.locate(&directory.join(".git")).is_ok())
}

/// Whether `git worktree add` made this directory below the project's root.
///
/// Its `.git` is a file that names `worktrees/ID` in the repository (gitrepository-layout(5)). A submodule's names
/// `modules/NAME`, where NAME may look the same, but that directory is a repository with a `config` of its own.
pub fn is_worktree(files: &Files, directory: &Path) -> bool {
    let Ok(pointer) = files.read(&directory.join(".git")) else { return false };
    let Some(written) = pointer.text.strip_prefix("gitdir:") else { return false };
    let git_directory = path::join(directory, written.trim());
    directory != files.root()
        && path::name(path::parent(&git_directory)) == "worktrees"
        && !files.is_file(&git_directory.join("config"))
}
