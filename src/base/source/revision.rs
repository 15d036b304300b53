//! The project as a checkout of another revision would leave it, laid over the disk.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::path::{Path, PathBuf};

use super::store::{MAX_FILE_BYTES, too_large};
use super::{Entry, EntryKind, ReadError, Store, path};

/// As many links in a row as Linux follows.
const MAX_LINKS: usize = 40;

#[derive(Clone, Debug)]
pub struct Revision {
    /// The project's root. What lies outside it is read from the disk.
    pub root: PathBuf,
    /// The revision's content, by absolute path. Directories are implied.
    pub items: BTreeMap<PathBuf, Item>,
    pub disk: Store,
}

#[derive(Clone, Debug)]
pub enum Item {
    /// A file or a whole directory that is the same on the disk.
    Same,
    /// The same, but only for whoever names it: the work tree ignores it, and the revision may not say so yet.
    Ignored,
    File(Vec<u8>),
    Link(PathBuf),
}

impl Revision {
    /// The item that `path` is or lies in.
    fn holder(&self, path: &Path) -> Option<(&PathBuf, &Item)> {
        let before = self.items.range::<Path, _>((Bound::Unbounded, Bound::Included(path))).next_back();
        before.filter(|(found, _)| path.starts_with(found))
    }

    fn below<'a>(&'a self, directory: &'a Path) -> impl Iterator<Item = &'a Path> {
        let after = self.items.range::<Path, _>((Bound::Excluded(directory), Bound::Unbounded));
        after.map_while(move |(path, _)| path.strip_prefix(directory).ok())
    }

    /// Adds an item, unless the revision has something there, above it or below it.
    pub fn add(&mut self, path: PathBuf, item: Item) {
        let is_inside = path.starts_with(&self.root) && path != self.root;
        if is_inside && self.holder(&path).is_none() && self.below(&path).next().is_none() {
            self.items.insert(path, item);
        }
    }

    pub(super) fn is_ignored(&self, path: &Path) -> bool {
        matches!(self.items.get(path), Some(Item::Ignored))
    }

    pub(super) fn locate(&self, path: &Path) -> Result<(PathBuf, EntryKind), ReadError> {
        let mut path = path.to_path_buf();
        for _ in 0..MAX_LINKS {
            match self.holder(&path) {
                Some((link, Item::Link(target))) => {
                    let rest = path.strip_prefix(link).unwrap_or(Path::new(""));
                    path = path::join(&path::join(path::parent(link), target), rest);
                }
                Some((file, Item::File(_))) if *file == path => return Ok((path, EntryKind::File)),
                Some((_, Item::File(_))) => return Err(ReadError::NotFound),
                None if path == self.root || (path.starts_with(&self.root) && self.below(&path).next().is_some()) => {
                    return Ok((path, EntryKind::Directory));
                }
                None if path.starts_with(&self.root) => return Err(ReadError::NotFound),
                // A link on the disk may lead back into the revision.
                Some((_, Item::Same | Item::Ignored)) | None => match self.disk.locate(&path, None)? {
                    (real, kind) if real == path => return Ok((real, kind)),
                    (real, _) => path = real,
                },
            }
        }
        Err(ReadError::Other("it has too many levels of links".to_owned()))
    }

    pub(super) fn read(&self, real: &Path) -> Result<Vec<u8>, ReadError> {
        match self.items.get(real) {
            Some(Item::File(content)) if content.len() as u64 > MAX_FILE_BYTES => Err(too_large()),
            Some(Item::File(content)) => Ok(content.clone()),
            _ => self.disk.read(real),
        }
    }

    pub(super) fn list(&self, real: &Path) -> Result<Vec<Entry>, ReadError> {
        if !real.starts_with(&self.root) || self.holder(real).is_some() {
            return self.disk.list(real);
        }
        let mut names: Vec<_> = self.below(real).filter_map(|rest| rest.iter().next()).collect();
        names.dedup();
        names.sort_unstable();
        Ok(names.into_iter().filter_map(|name| self.entry(real, real.join(name))).collect())
    }

    /// The entry for `path`, which lies in `directory`. None for a link that leads nowhere or outside.
    fn entry(&self, directory: &Path, path: PathBuf) -> Option<Entry> {
        let (found, kind) = match self.items.get(&path) {
            Some(Item::Same | Item::Ignored) => self.disk.locate(&path, Some(directory)).ok()?,
            _ => self.locate(&path).ok()?,
        };
        Some(Entry { is_link: found != path, path, kind })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::source::Files;

    #[test]
    fn links_are_followed_inside_the_revision_and_confined() {
        let text = |text: &str| Item::File(text.into());
        let items = [
            ("base/a.yaml", text("old")),
            ("base.txt", text("")),
            ("prod/base", Item::Link("../base".into())),
            ("prod/loop", Item::Link("loop".into())),
            ("prod/out", Item::Link("../../elsewhere".into())),
        ];
        let root = std::env::temp_dir().join("seaworthy-no-such-project");
        let items = items.into_iter().map(|(name, item)| (root.join(name), item)).collect();
        let revision = Revision { root: root.clone(), items, disk: Store::Confined(vec![root.clone()]) };
        let files = Files::new(root.clone(), Store::Revision(Box::new(revision)));
        let read = |name: &str| files.read(&root.join(name)).map(|file| (files.display(&file.path), file.text.clone()));
        assert_eq!(read("prod/base/a.yaml"), Ok(("base/a.yaml".to_owned(), "old".into())));
        assert_eq!(read("prod/base/b.yaml"), Err(ReadError::NotFound));
        assert_eq!(read("base/a.yaml/b"), Err(ReadError::NotFound));
        assert_eq!(read("prod/out"), Err(ReadError::Outside));
        assert!(matches!(read("prod/loop"), Err(ReadError::Other(_))));
        let listed = |name: &str| -> Vec<_> {
            files.list(&root.join(name)).unwrap().iter().map(|it| (files.display(&it.path), it.is_link)).collect()
        };
        assert_eq!(listed("prod"), [("prod/base".to_owned(), true)]);
        assert_eq!(listed("").len(), 3);
    }
}
