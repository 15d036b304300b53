//! Writes the cache. Everything is drafted under another name and then renamed, so an
//! interrupted run leaves nothing that a lint would read.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, SystemTime};

use walkdir::WalkDir;

use crate::base::lock::{self, DRAFT_SUFFIX, Digest, Kind, Lock, Pin};
use crate::base::source::path;

/// No run that is still going has a draft this old.
const ABANDONED_AFTER: Duration = Duration::from_secs(24 * 60 * 60);

pub struct Cache {
    /// The cache's path, with links resolved.
    directory: PathBuf,
}

/// A temporary path in the cache. Whatever lies there is removed when the draft is dropped.
pub struct Draft {
    pub path: PathBuf,
}

impl Draft {
    fn new(directory: &Path) -> Draft {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        // Containers that share a cache have the same process numbers.
        let time = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        let process = std::process::id();
        let count = COUNT.fetch_add(1, Ordering::Relaxed);
        Draft { path: directory.join(format!("sha256-{process}-{time}-{count}{DRAFT_SUFFIX}")) }
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        remove(&self.path);
    }
}

/// Removes a file or a directory. A link is removed, not followed.
fn remove(path: &Path) {
    let _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
}

/// Readers see the old file or the new one, whole.
fn replace(file: &Path, bytes: &[u8]) -> io::Result<()> {
    let draft = Draft::new(path::parent(file));
    let mut written = fs::File::create_new(&draft.path)?;
    written.write_all(bytes).and_then(|()| written.sync_all())?;
    fs::rename(&draft.path, file)
}

impl Cache {
    /// The directory is made when something is first put in it.
    pub fn at(directory: &Path) -> Cache {
        let real = directory
            .ancestors()
            .find_map(|part| Some(part.canonicalize().ok()?.join(directory.strip_prefix(part).ok()?)));
        Cache { directory: real.unwrap_or_else(|| directory.into()).components().collect() }
    }

    pub fn directory(&self) -> &Path {
        &self.directory
    }

    pub fn draft(&self) -> Draft {
        Draft::new(&self.directory)
    }

    pub fn unwritable(&self, error: &io::Error) -> String {
        format!("cannot write in {}: {error}", self.directory.display())
    }

    /// Whether the content is there, and is what its name says.
    pub fn holds(&self, kind: Kind, digest: &Digest) -> bool {
        let place = self.directory.join(digest.file_name(kind));
        let found = match place.symlink_metadata() {
            Ok(metadata) if metadata.is_dir() && kind.is_directory() => sum_directory(&place).ok(),
            Ok(metadata) if metadata.is_file() && !kind.is_directory() => {
                fs::read(&place).ok().map(|bytes| Digest::of(&bytes))
            }
            _ => None,
        };
        found.as_ref() == Some(digest)
    }

    pub fn put_file(&self, pinned: Option<&Pin>, bytes: &[u8]) -> Result<Digest, String> {
        let digest = as_pinned(Digest::of(bytes), pinned)?;
        let place = self.directory.join(digest.file_name(Kind::File));
        let _ = fs::remove_dir_all(&place);
        fs::create_dir_all(&self.directory)
            .and_then(|()| replace(&place, bytes))
            .map_err(|error| self.unwritable(&error))?;
        Ok(digest)
    }

    /// Writes a file that is not named after its content. `file` lies in the cache.
    pub fn put_at(&self, file: &Path, bytes: &[u8]) -> Result<(), String> {
        fs::create_dir_all(path::parent(file))
            .and_then(|()| replace(file, bytes))
            .map_err(|error| self.unwritable(&error))
    }

    /// Adds a directory to the cache. `fill` is given an empty directory to write its content in.
    pub fn put_directory(
        &self,
        pinned: Option<&Pin>,
        fill: impl FnOnce(&Path) -> Result<(), String>,
    ) -> Result<Digest, String> {
        let draft = self.draft();
        fs::create_dir_all(&draft.path).map_err(|error| self.unwritable(&error))?;
        fill(&draft.path)?;
        let digest = as_pinned(sum_directory(&draft.path).map_err(|error| self.unwritable(&error))?, pinned)?;
        if !self.holds(Kind::Git, &digest) {
            let place = self.directory.join(digest.file_name(Kind::Git));
            let damaged = self.draft();
            let _ = fs::rename(&place, &damaged.path);
            // Another run may just have put the same there.
            if let Some(error) = fs::rename(&draft.path, &place).err().filter(|_| !self.holds(Kind::Git, &digest)) {
                return Err(self.unwritable(&error));
            }
        }
        Ok(digest)
    }

    /// The sorted names of the charts, files and directories in the cache that `lock` does not pin.
    pub fn unpinned(&self, lock: &Lock) -> Vec<String> {
        let pinned: BTreeSet<String> =
            lock.pins.iter().map(|(request, pin)| pin.digest.file_name(request.kind)).collect();
        self.names().into_iter().filter(|name| !name.ends_with(DRAFT_SUFFIX) && !pinned.contains(name)).collect()
    }

    pub fn discard(&self, name: &str) -> io::Result<()> {
        // Half of a directory must not be left under its real name.
        fs::rename(self.directory.join(name), &self.draft().path)
    }

    /// Removes what interrupted runs have left.
    pub fn remove_abandoned_drafts(&self) {
        for name in self.names().iter().filter(|name| name.ends_with(DRAFT_SUFFIX)) {
            let draft = self.directory.join(name);
            let modified = draft.symlink_metadata().and_then(|metadata| metadata.modified());
            if modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > ABANDONED_AFTER)) {
                remove(&draft);
            }
        }
    }

    /// The names of the entries that `fetch` made.
    fn names(&self) -> BTreeSet<String> {
        let entries = fs::read_dir(&self.directory).into_iter().flatten().flatten();
        entries
            .filter_map(|entry| entry.file_name().into_string().ok())
            .filter(|name| lock::is_in_cache(name))
            .collect()
    }
}

fn as_pinned(digest: Digest, pinned: Option<&Pin>) -> Result<Digest, String> {
    match pinned.filter(|pin| pin.digest != digest) {
        None => Ok(digest),
        Some(pin) => Err(format!(
            "it has changed since it was pinned: {} has {}, and the server gives {digest}; `--update` accepts that",
            lock::FILE_NAME,
            pin.digest
        )),
    }
}

/// The digest of a sorted list of each file's path and digest. Links, times and modes play no part,
/// so every platform and every checkout of a vendor directory gives the same.
fn sum_directory(root: &Path) -> io::Result<Digest> {
    let mut lines = Vec::new();
    for entry in WalkDir::new(root) {
        let entry = entry?;
        if entry.file_type().is_file() {
            let digest = Digest::of(&fs::read(entry.path())?);
            lines.push(format!("{}\0{digest}\n", path::relative(root, entry.path())));
        }
    }
    lines.sort();
    Ok(Digest::of(lines.concat().as_bytes()))
}
