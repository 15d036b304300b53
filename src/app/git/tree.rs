//! Lists a commit's files. Only those that differ from the work tree are read from git, so the others
//! have been through the same filters and line endings on both sides.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::{Git, describe};
use crate::base::source::{Item, path};

const LINK: &str = "120000";
const SUBMODULE: &str = "160000";

impl Git {
    /// What `commit` has in the directory.
    pub fn items(&self, commit: &str) -> Result<BTreeMap<PathBuf, Item>, String> {
        let flags = ["diff-index", "-z", "--name-only", "--relative", "--no-renames", "--ignore-submodules=all"];
        let (changed, listed) = rayon::join(
            || self.runner.run(&[&flags[..], &[commit, "--"]].concat(), b""),
            || self.runner.run(&["ls-tree", "-r", "-z", commit], b""),
        );
        let changed = changed.map_err(describe)?;
        let listed = listed.map_err(describe)?;
        let changed: BTreeSet<&[u8]> = records(&changed).collect();
        let mut items = BTreeMap::new();
        let mut wanted = Vec::new();
        for record in records(&listed) {
            let Some(tab) = record.iter().position(|&byte| byte == b'\t') else { continue };
            let header = str::from_utf8(&record[..tab]).unwrap_or("");
            let name = &record[tab + 1..];
            let [mode, _, id] = header.split(' ').collect::<Vec<_>>()[..] else { continue };
            let path = self.path(name);
            match mode {
                // A submodule that is not checked out is empty on both sides.
                SUBMODULE
                    if path.join(".git").exists()
                        && path.starts_with(&self.runner.directory)
                        && path != self.runner.directory =>
                {
                    let Ok(inner) = Git::at(&path).items(id) else {
                        return Err(format!("the submodule {} does not have its commit {id}", path.display()));
                    };
                    items.extend(inner);
                }
                _ if mode == LINK || (mode != SUBMODULE && changed.contains(name)) => wanted.push((path, mode, id)),
                _ => {
                    items.insert(path, Item::Same);
                }
            }
        }
        let blobs = self.blobs(wanted.iter().map(|(.., id)| *id)).ok_or_else(|| {
            format!(
                "this clone does not have all the files of {commit}\n  = help: in a partial clone, \
                 `git diff --stat {commit}` downloads them"
            )
        })?;
        for ((path, mode, _), blob) in wanted.into_iter().zip(blobs) {
            // Where git cannot make links, it checks one out as a file that holds its target.
            let is_link = mode == LINK && (cfg!(unix) || path.is_symlink());
            items.insert(path, if is_link { Item::Link(path_of(&blob)) } else { Item::File(blob) });
        }
        Ok(items)
    }

    /// The files and directories that git ignores, and that a checkout would leave where they are.
    pub fn ignored(&self) -> Result<Vec<PathBuf>, String> {
        let listed = self
            .runner
            .run(&["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"], b"")
            .map_err(describe)?;
        Ok(records(&listed).map(|name| self.path(name)).collect())
    }

    /// The files that git tracks although a `.gitignore` matches them. There are none outside a repository.
    pub fn tracked_despite_ignore(&self) -> Vec<PathBuf> {
        let flags = ["ls-files", "-z", "--cached", "--ignored", "--exclude-per-directory=.gitignore"];
        records(&self.runner.run(&flags, b"").unwrap_or_default()).map(|name| self.path(name)).collect()
    }

    /// The content of each blob. None if one of them is missing.
    fn blobs<'a>(&self, ids: impl Iterator<Item = &'a str>) -> Option<Vec<Vec<u8>>> {
        let input: String = ids.flat_map(|id| [id, "\n"]).collect();
        if input.is_empty() {
            return Some(Vec::new());
        }
        let output = self.runner.run(&["cat-file", "--batch", "--buffer"], input.as_bytes()).ok()?;
        let mut rest = &output[..];
        input.lines().map(|_| take_blob(&mut rest)).collect()
    }

    fn path(&self, name: &[u8]) -> PathBuf {
        path::join(&self.runner.directory, path_of(name))
    }
}

/// Takes one entry off the output of `git cat-file --batch`: a line `ID TYPE SIZE`, the content, and a newline.
fn take_blob(output: &mut &[u8]) -> Option<Vec<u8>> {
    let (header, body) = output.split_at(output.iter().position(|&byte| byte == b'\n')? + 1);
    let size: usize = str::from_utf8(header).ok()?.split_whitespace().nth(2)?.parse().ok()?;
    *output = body.get(size + 1..)?;
    Some(body[..size].to_vec())
}

fn records(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|&byte| byte == 0).filter(|record| !record.is_empty())
}

#[cfg(unix)]
fn path_of(bytes: &[u8]) -> PathBuf {
    <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into()
}

#[cfg(not(unix))]
fn path_of(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}
