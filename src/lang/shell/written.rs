//! The files that a script has written.

use std::ffi::{OsStr, OsString};
use std::hash::BuildHasher;
use std::path::Path;
use std::rc::{Rc, Weak};

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::Stream;
use super::touches::Touches;
use crate::base::source::path;

#[derive(Default)]
pub(super) struct WrittenFiles {
    contents: FxHashMap<OsString, Rc<Stream>>,
    names: FxHashSet<NameHash>,
    pub touches: Touches<(OsString, Access)>,
    /// The names that were asked for, and that no file had.
    pub missed_names: Touches<NameHash>,
}

/// Stands for the last part of a path. Two names with one hash only cost a lookup.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct NameHash(u64);

impl NameHash {
    pub fn of(name: &str) -> NameHash {
        NameHash(FxBuildHasher.hash_one(name))
    }
}

#[derive(Clone)]
pub(super) enum Access {
    Read(Version),
    Replace,
    Append,
}

/// Tells what a file held, without keeping that in memory.
#[derive(Clone)]
pub(super) enum Version {
    Unwritten,
    Unknown,
    Known(Weak<Stream>),
}

impl Version {
    pub fn is(&self, content: Option<&Rc<Stream>>) -> bool {
        match (self, Version::of(content)) {
            (Version::Unwritten, Version::Unwritten) | (Version::Unknown, Version::Unknown) => true,
            (Version::Known(own), Version::Known(other)) => own.ptr_eq(&other),
            _ => false,
        }
    }

    fn of(content: Option<&Rc<Stream>>) -> Version {
        match content {
            None => Version::Unwritten,
            Some(stream) if matches!(**stream, Stream::Unknown) => Version::Unknown,
            Some(stream) => Version::Known(Rc::downgrade(stream)),
        }
    }
}

impl WrittenFiles {
    pub fn get(&self, file: &OsStr) -> Option<&Rc<Stream>> {
        let content = self.contents.get(file);
        self.touches.note(|| (file.to_owned(), Access::Read(Version::of(content))));
        content
    }

    pub fn replace(&mut self, file: OsString, content: Rc<Stream>) {
        self.touches.note(|| (file.clone(), Access::Replace));
        self.names.insert(NameHash::of(path::name(Path::new(&file))));
        self.contents.insert(file, content);
    }

    pub fn append(&mut self, file: OsString, more: Stream) {
        let former = self.contents.remove(&file);
        self.touches.note(|| (file.clone(), Access::Append));
        let parts = former.map(Rc::unwrap_or_clone).into_iter().chain([more]);
        self.replace(file, Rc::new(Stream::join(parts.collect())));
    }

    pub fn may_have_name(&self, name: NameHash) -> bool {
        let is_there = self.names.contains(&name);
        if !is_there {
            self.missed_names.note(|| name);
        }
        is_there
    }

    pub fn clear(&mut self) {
        self.contents.clear();
        self.names.clear();
    }
}
