//! Where bytes come from: the disk, confined to some directories, a git revision, or memory.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use super::Revision;

/// Spans count bytes in 32 bits, and no manifest comes near this.
pub(super) const MAX_FILE_BYTES: u64 = 256 << 20;

#[derive(Clone, Debug)]
pub enum Store {
    /// The whole disk.
    Disk,
    /// Only what lies in these directories once links are followed. The directories must be canonical.
    Confined(Vec<PathBuf>),
    Revision(Box<Revision>),
    /// Files by absolute path. Directories are implied.
    #[cfg_attr(not(test), expect(dead_code))]
    Memory(BTreeMap<PathBuf, Vec<u8>>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryKind {
    File,
    Directory,
}

/// One name in a directory.
#[derive(Clone, Debug)]
pub struct Entry {
    pub path: PathBuf,
    /// For a link, the kind of what it leads to.
    pub kind: EntryKind,
    pub is_link: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ReadError {
    NotFound,
    /// It lies, or a link leads, outside the directories that may be read.
    Outside,
    IsDirectory,
    Other(String),
}

impl fmt::Display for ReadError {
    /// Reads on from the name of the file.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            ReadError::NotFound => f.write_str("does not exist"),
            ReadError::Outside => f.write_str("lies outside the project"),
            ReadError::IsDirectory => f.write_str("is a directory, not a file"),
            ReadError::Other(reason) => write!(f, "cannot be read: {reason}"),
        }
    }
}

impl From<io::Error> for ReadError {
    fn from(error: io::Error) -> ReadError {
        match error.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => ReadError::NotFound,
            _ => ReadError::Other(error.to_string()),
        }
    }
}

pub(super) fn too_large() -> ReadError {
    ReadError::Other(format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20))
}

impl Store {
    pub(super) fn allow(&mut self, path: &Path) {
        match self {
            Store::Confined(directories) => directories.push(path.into()),
            Store::Revision(revision) => {
                revision.disk.allow(path);
                // The cache may lie in the project, and is no part of any revision.
                revision.add(path.into(), super::Item::Same);
            }
            Store::Disk | Store::Memory(_) => {}
        }
    }

    fn allows(&self, path: &Path) -> bool {
        match self {
            Store::Confined(directories) => directories.iter().any(|directory| super::path::is_within(path, directory)),
            Store::Disk | Store::Revision(_) | Store::Memory(_) => true,
        }
    }

    /// Follows links. `real_parent` is the real path of the directory that holds `path`, if known.
    pub(super) fn locate(&self, path: &Path, real_parent: Option<&Path>) -> Result<(PathBuf, EntryKind), ReadError> {
        if let Store::Revision(revision) = self {
            return revision.locate(path);
        }
        if let Store::Memory(files) = self {
            return match files.range(path.to_path_buf()..).next() {
                Some((found, _)) if found == path => Ok((found.clone(), EntryKind::File)),
                Some((found, _)) if found.starts_with(path) => Ok((path.to_path_buf(), EntryKind::Directory)),
                _ => Err(ReadError::NotFound),
            };
        }
        // Whether something exists outside the project is not the project's business either.
        let hide = |error: io::Error| if self.allows(path) { error.into() } else { ReadError::Outside };
        let mut real = match (real_parent, path.file_name()) {
            (Some(parent), Some(name)) => parent.join(name),
            _ => fs::canonicalize(path).map_err(hide)?,
        };
        let mut metadata = fs::symlink_metadata(&real).map_err(hide)?;
        if metadata.is_symlink() {
            real = fs::canonicalize(&real).map_err(hide)?;
            metadata = fs::metadata(&real).map_err(hide)?;
        }
        if !self.allows(&real) {
            Err(ReadError::Outside)
        } else if metadata.is_dir() {
            Ok((real, EntryKind::Directory))
        } else if metadata.is_file() {
            Ok((real, EntryKind::File))
        } else {
            // Reading a pipe or a device might never end.
            Err(ReadError::Other("it is not a regular file".to_owned()))
        }
    }

    /// `real` must come from [`Store::locate`].
    pub(super) fn read(&self, real: &Path) -> Result<Vec<u8>, ReadError> {
        if let Store::Revision(revision) = self {
            return revision.read(real);
        }
        if let Store::Memory(files) = self {
            return files.get(real).cloned().ok_or(ReadError::NotFound);
        }
        let file = fs::File::open(real)?;
        let size = file.metadata()?.len();
        if size > MAX_FILE_BYTES {
            return Err(too_large());
        }
        let mut bytes = Vec::with_capacity(size as usize);
        // Stopping at the size spares the call that finds the end. Some file systems give no size.
        file.take(if size > 0 { size } else { MAX_FILE_BYTES }).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// Sorted by name. Links that lead nowhere or outside are left out.
    pub(super) fn list(&self, real: &Path) -> Result<Vec<Entry>, ReadError> {
        if let Store::Revision(revision) = self {
            return revision.list(real);
        }
        let mut entries: Vec<Entry> = Vec::new();
        if let Store::Memory(files) = self {
            let below = files.range(real.to_path_buf()..).map_while(|(path, _)| path.strip_prefix(real).ok());
            for mut parts in below.map(Path::components) {
                let Some(first) = parts.next() else { continue };
                let kind = if parts.next().is_some() { EntryKind::Directory } else { EntryKind::File };
                entries.push(Entry { path: real.join(first), kind, is_link: false });
            }
            entries.dedup_by(|a, b| a.path == b.path);
            return Ok(entries);
        }
        for entry in fs::read_dir(real)? {
            let entry = entry?;
            let path = entry.path();
            let file_type = entry.file_type()?;
            let kind = if file_type.is_dir() {
                EntryKind::Directory
            } else if file_type.is_file() {
                EntryKind::File
            } else if let Ok((_, kind)) = self.locate(&path, Some(real)) {
                kind
            } else {
                continue;
            };
            entries.push(Entry { path, kind, is_link: file_type.is_symlink() });
        }
        entries.sort_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
        Ok(entries)
    }
}
