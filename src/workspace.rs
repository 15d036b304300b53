//! The files of a run together with their YAML, which is parsed once.

use std::path::Path;
use std::sync::Arc;

use crate::lock::Fetched;
use crate::memo::Memo;
use crate::source::{File, FileId, Files, ReadError};
use crate::timings::Timings;
use crate::yaml::{self, Parsed};

#[derive(Debug)]
pub struct Workspace {
    pub files: Files,
    pub fetched: Fetched,
    pub timings: Timings,
    parsed: Memo<FileId, Arc<Parsed>>,
}

impl Workspace {
    pub fn new(files: Files) -> Workspace {
        Workspace { files, fetched: Fetched::default(), timings: Timings::default(), parsed: Memo::default() }
    }

    pub fn parse(&self, file: &File) -> Arc<Parsed> {
        self.parsed.get_or_wait(&file.id, || Arc::new(yaml::parse(file)))
    }

    pub fn yaml(&self, path: &Path) -> Result<Arc<Parsed>, ReadError> {
        Ok(self.parse(&*self.files.read(path)?))
    }
}
