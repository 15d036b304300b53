//! The files that the editor has open, and the URIs of all files.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use lsp_types::{TextDocumentContentChangeEvent, Uri};
use tempfile::TempDir;
use url::Url;

use super::positions::Lines;
use crate::base::lock::Digest;
use crate::base::source::{File, path};

pub struct Document {
    /// As the editor spells it, which may lead through a link.
    pub uri: Uri,
    pub version: i32,
    pub text: String,
    /// The root of its project.
    pub root: PathBuf,
}

#[derive(Default)]
pub struct Documents {
    /// By their real paths.
    pub open: BTreeMap<PathBuf, Document>,
    /// Holds copies of the files in chart archives, which an editor could not open. It goes when the server ends.
    copies: Option<TempDir>,
}

/// None for what is no file, such as an unnamed buffer. The file itself need not exist.
pub fn real_path(uri: &Uri) -> Option<PathBuf> {
    let path = Url::parse(uri.as_str()).ok().filter(|url| url.scheme() == "file")?.to_file_path().ok()?;
    path.ancestors().find_map(|part| Some(path::join(&part.canonicalize().ok()?, path.strip_prefix(part).ok()?)))
}

impl Document {
    pub fn apply(&mut self, change: TextDocumentContentChangeEvent) {
        let Some(range) = change.range else { return self.text = change.text };
        let lines = Lines::of(self.text.as_str());
        let start = lines.offset(range.start);
        let end = lines.offset(range.end).max(start);
        self.text.replace_range(start..end, &change.text);
    }
}

impl Documents {
    pub fn buffers_in(&self, root: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
        let own = self.open.iter().filter(|(path, _)| path.starts_with(root));
        own.map(|(path, document)| (path.clone(), document.text.clone().into_bytes())).collect()
    }

    pub fn uri_of(&self, path: &Path) -> Option<Uri> {
        match self.open.get(path) {
            Some(document) => Some(document.uri.clone()),
            // `url` leaves these as they are, and a URI may not have them in its path.
            None => {
                let url = String::from(Url::from_file_path(path).ok()?);
                url.replace('[', "%5B").replace(']', "%5D").replace('|', "%7C").replace('^', "%5E").parse().ok()
            }
        }
    }

    /// Like [`Documents::uri_of`], with a copy for a file that is not on disk.
    pub fn uri_to_open(&mut self, file: &File) -> Option<Uri> {
        if self.open.contains_key(&file.path) || file.path.is_file() {
            return self.uri_of(&file.path);
        }
        if self.copies.is_none() {
            self.copies = TempDir::with_prefix("seaworthy-").ok();
        }
        let directory = self.copies.as_ref()?.path().join(&Digest::of(file.bytes()).hex()[..16]);
        let copy = directory.join(file.path.file_name()?);
        if !copy.exists() {
            fs::create_dir_all(&directory).and_then(|()| fs::write(&copy, file.bytes())).ok()?;
        }
        self.uri_of(&copy)
    }
}
