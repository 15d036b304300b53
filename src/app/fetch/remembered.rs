//! Remembers in the cache what a fixed version came to, so that `--fetch` asks for it once, also without a lock.

use std::fs;
use std::path::PathBuf;

use serde_json::json;

use super::{Fetcher, versions};
use crate::base::lock::{Digest, FetchRequest, Pin, Select};

impl Fetcher {
    /// The pin from an earlier download, if the cache still holds its content.
    pub fn recall(&self, want: &FetchRequest) -> Option<Pin> {
        let record = fs::read(self.record_of(want)?).ok()?;
        let (version, revision, layer_index, digest) = serde_json::from_slice(&record).ok()?;
        let pin = Pin { version, revision, layer_index, digest };
        (want.accepts(&pin) && self.cache.holds(want.request.kind, &pin.digest)).then_some(pin)
    }

    pub fn remember(&self, want: &FetchRequest, pin: &Pin) {
        let Some(file) = self.record_of(want) else { return };
        let record = json!([pin.version, pin.revision, pin.layer_index, pin.digest.to_string()]);
        // Without the record, the next run only downloads the source again.
        let _ = self.cache.put_at(&file, record.to_string().as_bytes());
    }

    /// None for a request whose answer moves, such as a range or a branch.
    fn record_of(&self, want: &FetchRequest) -> Option<PathBuf> {
        let request = &want.request;
        let is_fixed = match &request.select {
            Select::Commit(_) | Select::Digest(_) => true,
            Select::Version(text) | Select::Tag(text) => versions::is_one_version(text),
            Select::Revision(text) => {
                versions::is_one_version(text) || (text.len() == 40 && text.bytes().all(|it| it.is_ascii_hexdigit()))
            }
            Select::Default | Select::Branch(_) => false,
        };
        // The mirrors are a part of the name, or one project could say what a URL holds for all that share the cache.
        let name =
            json!([request.kind, request.url, request.name, request.select.to_string(), request.layer, self.mirrors.0]);
        is_fixed.then(|| self.cache.directory().join("pins").join(Digest::of(name.to_string().as_bytes()).hex()))
    }
}
