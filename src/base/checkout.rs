//! Finds a checkout's git directory, and recognises worktrees, submodules and nested clones.
//!
//! The reference is gitrepository-layout(5) of git 2.47.

use std::path::{Path, PathBuf};

use crate::base::source::{Files, path};

/// Whether a directory between the project's root and `file` is the top of a checkout.
pub fn is_in_another(files: &Files, file: &Path) -> bool {
    let mut directories = file.ancestors().skip(1).take_while(|directory| *directory != files.root());
    directories.any(|directory| files.locate(&directory.join(".git")).is_ok())
}

/// Whether `git worktree add` made this directory below the project's root.
///
/// A worktree's `.git` is a file that names `worktrees/ID` in the repository. A submodule's names
/// `modules/NAME`, where NAME may look the same, but that directory has a `config` of its own.
pub fn is_worktree(files: &Files, directory: &Path) -> bool {
    let Some(git_directory) = linked_git_directory(files, directory) else { return false };
    directory != files.root()
        && path::name(path::parent(&git_directory)) == "worktrees"
        && !files.is_file(&git_directory.join("config"))
}

/// Where the git config of the project is. It may lie outside the project, where `files` does not read.
pub(super) fn config_path(files: &Files) -> PathBuf {
    let git_directory = linked_git_directory(files, files.root()).unwrap_or_else(|| files.root().join(".git"));
    // A worktree shares the config of the repository that its `commondir` file names.
    match files.read(&git_directory.join("commondir")) {
        Ok(common) => path::join(&git_directory, common.text.trim()).join("config"),
        Err(_) => git_directory.join("config"),
    }
}

/// The directory that `directory/.git` names, if that is a file.
fn linked_git_directory(files: &Files, directory: &Path) -> Option<PathBuf> {
    let pointer = files.read(&directory.join(".git")).ok()?;
    Some(path::join(directory, pointer.text.strip_prefix("gitdir:")?.trim()))
}
