//! All the files of one run. Each is read once, by whichever thread asks first.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError, RwLock};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::{Derivation, Entry, EntryKind, File, FileId, ReadError, Span, Store, path};
use crate::base::memo::Memo;

#[derive(Debug)]
pub struct Files {
    root: PathBuf,
    store: Store,
    /// Fetched files and directories, with the names that reports give them.
    admitted: BTreeMap<PathBuf, String>,
    /// Files that an editor has and the store does not.
    unsaved: Vec<PathBuf>,
    located: Memo<OsString, Result<(PathBuf, EntryKind), ReadError>>,
    /// The directories of which `located` has every file.
    listed: Memo<OsString, ()>,
    read: Memo<OsString, Result<Arc<File>, ReadError>>,
    gitignores: Memo<OsString, Option<Arc<Gitignore>>>,
    by_id: RwLock<Vec<Arc<File>>>,
}

/// Every path given to these methods is absolute and clean, as [`path::join`] makes them.
impl Files {
    /// `root` is the canonical directory that paths are shown relative to.
    pub fn new(root: PathBuf, store: Store) -> Files {
        Files {
            root,
            store,
            admitted: BTreeMap::new(),
            unsaved: Vec::new(),
            located: Memo::default(),
            listed: Memo::default(),
            read: Memo::default(),
            gitignores: Memo::default(),
            by_id: RwLock::default(),
        }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The patterns of a directory's own `.gitignore`.
    pub fn gitignore(&self, directory: &Path) -> Option<Arc<Gitignore>> {
        self.gitignores.get_or_race(directory.as_os_str(), || {
            let file = self.read(&directory.join(".gitignore")).ok()?;
            let mut builder = GitignoreBuilder::new(directory);
            for line in file.text.lines() {
                // Git skips a line that is no valid pattern, too.
                let _ = builder.add_line(None, line);
            }
            builder.build().ok().map(Arc::new)
        })
    }

    /// Lets a fetched file or directory be read, and shows it as `name` in place of its path in the cache.
    pub fn admit(&mut self, path: PathBuf, name: String) {
        self.store.allow(&path);
        self.admitted.entry(path).or_insert(name);
    }

    /// Makes a git checkout readable that lies beside the project. Nothing else outside it can be admitted this way,
    /// since the project's config asks for it, and that may come from a stranger.
    pub fn admit_sibling(&mut self, name: &str) {
        let Some(directory) = self.root.parent().map(|parent| parent.join(name)) else { return };
        let mut probe = self.store.clone();
        probe.allow(&directory);
        let git = directory.join(".git");
        if !name.starts_with('.')
            && directory != self.root
            && probe.locate(&git, None).is_ok_and(|(real, _)| real == git)
        {
            self.admit(directory, format!("../{name}"));
        }
    }

    /// The fetched file or directory that `path` is or lies in, and its name.
    pub fn admitted(&self, path: &Path) -> Option<(&Path, &str)> {
        let (content, name) = self.admitted.range::<Path, _>((Bound::Unbounded, Bound::Included(path))).next_back()?;
        path.starts_with(content).then_some((content, name))
    }

    /// The path as reports show it.
    pub fn display(&self, path: &Path) -> String {
        if let Some((content, name)) = self.admitted(path) {
            return if path == content { name.to_owned() } else { format!("{name}/{}", path::relative(content, path)) };
        }
        if path.is_absolute() { path::relative(&self.root, path) } else { path.to_string_lossy().into_owned() }
    }

    /// The real path, with links followed, and what is there.
    pub fn locate(&self, path: &Path) -> Result<(PathBuf, EntryKind), ReadError> {
        self.located.get_or_race(path.as_os_str(), || {
            // Going through the parent costs one system call a path, not one a component.
            match path.parent().map(|parent| self.locate(parent)) {
                Some(Ok((real, _))) => self.store.locate(path, Some(&real)),
                Some(Err(ReadError::NotFound)) if matches!(self.store, Store::Confined(_)) => Err(ReadError::NotFound),
                _ => self.store.locate(path, None),
            }
        })
    }

    /// Whether it is no part of the revision that is read, and only there because the work tree ignores it.
    pub fn is_left_over(&self, path: &Path) -> bool {
        matches!(&self.store, Store::Revision(revision) if revision.is_ignored(path))
    }

    pub fn is_file(&self, path: &Path) -> bool {
        let is_listed = || self.listed.get(path::parent(path).as_os_str()).is_some();
        let located = self.located.get(path.as_os_str()).or_else(|| (!is_listed()).then(|| self.locate(path)));
        matches!(located, Some(Ok((_, EntryKind::File))))
    }

    pub fn is_directory(&self, path: &Path) -> bool {
        matches!(self.locate(path), Ok((_, EntryKind::Directory)))
    }

    /// What a directory holds, sorted by name, under the directory's real path.
    pub fn list(&self, directory: &Path) -> Result<Vec<Entry>, ReadError> {
        let directory = self.locate(directory)?.0;
        let mut entries = self.store.list(&directory)?;
        for path in self.unsaved.iter().filter(|file| path::parent(file) == directory) {
            let position = entries.partition_point(|entry| entry.path.as_os_str() < path.as_os_str());
            entries.insert(position, Entry { path: path.clone(), kind: EntryKind::File, is_link: false });
        }
        // The listing has told what they are, which saves a system call for each.
        for entry in entries.iter().filter(|entry| !entry.is_link && matches!(self.store, Store::Confined(_))) {
            let _ = self.located.get_or_race(entry.path.as_os_str(), || Ok((entry.path.clone(), entry.kind)));
        }
        // Elsewhere, a file may also answer to its name in another case.
        if cfg!(target_os = "linux")
            && matches!(self.store, Store::Confined(_))
            && entries.iter().all(|entry| !entry.is_link)
        {
            self.listed.get_or_race(directory.as_os_str(), || ());
        }
        Ok(entries)
    }

    pub fn read(&self, path: &Path) -> Result<Arc<File>, ReadError> {
        // Most files are asked for many times, and by their real paths.
        if let Some(known) = self.read.get(path.as_os_str()) {
            return known;
        }
        match self.locate(path)? {
            (_, EntryKind::Directory) => Err(ReadError::IsDirectory),
            (real, EntryKind::File) => {
                self.read.get_or_wait(real.as_os_str(), || Ok(self.add(real.clone(), self.store.read(&real)?)))
            }
        }
    }

    /// Has the file at the real path `path` read as `bytes`, unless it has been read already. It need not exist.
    pub fn set_overlay(&mut self, path: &Path, bytes: Vec<u8>) {
        if self.store.locate(path, None) == Err(ReadError::NotFound) {
            self.unsaved.push(path.into());
            let _ = self.located.get_or_race(path.as_os_str(), || Ok((path.into(), EntryKind::File)));
        }
        let _ = self.read.get_or_wait(path.as_os_str(), || Ok(self.add(path.into(), bytes)));
    }

    /// Adds a file that is not in the store: standard input, a flag's text, a member of an archive.
    /// A relative `path` is shown as it is.
    pub fn add(&self, path: PathBuf, bytes: Vec<u8>) -> Arc<File> {
        self.register(File::decode(path, bytes))
    }

    /// Adds text that was made from other text. Spans in it are traced back by [`Files::origin`].
    pub fn derive(&self, text: impl Into<Arc<str>>, derivation: Derivation) -> Arc<File> {
        self.register(File::new(PathBuf::new(), text.into(), Some(derivation)))
    }

    /// The file of a span, unless it is [`Span::NONE`].
    pub fn of(&self, span: Span) -> Option<Arc<File>> {
        self.by_id.read().unwrap_or_else(PoisonError::into_inner).get(span.file.0 as usize).cloned()
    }

    fn register(&self, mut file: File) -> Arc<File> {
        let mut by_id = self.by_id.write().unwrap_or_else(PoisonError::into_inner);
        file.id = FileId(by_id.len() as u32);
        let file = Arc::new(file);
        by_id.push(file.clone());
        file
    }
}
