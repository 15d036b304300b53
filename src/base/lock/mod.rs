//! `seaworthy.lock`, and the cache that holds what it pins. Nothing here connects or writes.

mod fetched;
mod on_demand;
mod remotes;
mod request;

use std::collections::BTreeMap;
use std::fmt;

pub use fetched::{DRAFT_SUFFIX, Fetched, default_cache, is_in_cache};
pub use on_demand::{News, OnDemand};
pub use remotes::{normal_url, remotes};
pub use request::{FetchRequest, Kind, Layer, Request, Select};
use serde::{Deserialize, Serialize, Serializer};
use sha2::{Digest as _, Sha256};

use crate::base::config::FormatVersion;
use crate::base::diagnostic::Finding;
use crate::base::own_file;
use crate::base::source::Files;

pub const FILE_NAME: &str = "seaworthy.lock";
pub const REMEDY: &str = "run `seaworthy fetch`";

/// A SHA-256 sum. It is nothing but hexadecimal digits, so it is safe in a path and a URL.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Digest(String);

impl Digest {
    pub fn of(bytes: &[u8]) -> Digest {
        Digest(data_encoding::HEXLOWER.encode(&Sha256::digest(bytes)))
    }

    pub fn parse(text: &str) -> Option<Digest> {
        Digest::from_hex(text.strip_prefix("sha256:")?)
    }

    pub fn from_hex(hex: &str) -> Option<Digest> {
        (hex.len() == 64 && hex.bytes().all(|byte| byte.is_ascii_hexdigit())).then(|| Digest(hex.to_lowercase()))
    }

    pub fn hex(&self) -> &str {
        &self.0
    }

    /// What content of this kind is called in the cache.
    pub fn file_name(&self, kind: Kind) -> String {
        format!("sha256-{}{}", self.0, if kind.is_directory() { ".tree" } else { "" })
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sha256:{}", self.0)
    }
}

impl TryFrom<String> for Digest {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Digest, &'static str> {
        Digest::parse(&text).ok_or("a digest is `sha256:` and 64 hexadecimal digits")
    }
}

/// What a request came to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pin {
    /// The chart's version, or the tag or branch. Empty if it has none.
    pub version: String,
    /// The git commit, or the digest of the OCI manifest. Empty if it has none.
    pub revision: String,
    /// The position of a chart among the layers of its OCI manifest, and otherwise 0.
    pub layer_index: usize,
    /// Of the content.
    pub digest: Digest,
}

impl Pin {
    /// The version, or else the start of the revision or digest.
    pub fn title(&self) -> &str {
        let id = if self.revision.is_empty() { self.digest.hex() } else { self.revision.trim_start_matches("sha256:") };
        if self.version.is_empty() { id.get(..12).unwrap_or(id) } else { &self.version }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Lock {
    pub pins: BTreeMap<Request, Pin>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Written<Version> {
    version: Version,
    #[serde(default)]
    sources: Vec<WrittenPin>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct WrittenPin {
    kind: Kind,
    url: String,
    #[serde(default, skip_serializing_if = "is_default")]
    name: String,
    #[serde(default, skip_serializing_if = "is_default", serialize_with = "as_text")]
    select: Select,
    #[serde(default, skip_serializing_if = "is_default")]
    filter: String,
    #[serde(default, skip_serializing_if = "is_default")]
    layer: String,
    #[serde(default, skip_serializing_if = "is_default")]
    version: String,
    #[serde(default, skip_serializing_if = "is_default")]
    revision: String,
    #[serde(default, skip_serializing_if = "is_default")]
    layer_index: usize,
    #[serde(serialize_with = "as_text")]
    digest: Digest,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

fn as_text<S: Serializer>(value: &impl fmt::Display, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(value)
}

impl Lock {
    /// None if the project has none.
    pub fn load(files: &Files) -> Result<Option<Lock>, Box<Finding>> {
        let Some(written) = own_file::load::<Written<FormatVersion>>(files, FILE_NAME, unusable)? else {
            return Ok(None);
        };
        let mut lock = Lock::default();
        for source in written.sources {
            let WrittenPin { kind, url, name, select, filter, layer, version, revision, layer_index, digest } = source;
            let request = Request { kind, url, name, select, filter, layer };
            lock.pins.insert(request, Pin { version, revision, layer_index, digest });
        }
        Ok(Some(lock))
    }

    pub fn text(&self) -> Result<String, yaml_serde::Error> {
        let mut sources = Vec::new();
        for (request, pin) in self.pins.clone() {
            let Request { kind, url, name, select, filter, layer } = request;
            let Pin { version, revision, layer_index, digest } = pin;
            sources.push(WrittenPin { kind, url, name, select, filter, layer, version, revision, layer_index, digest });
        }
        let text = yaml_serde::to_string(&Written { version: 1, sources })?;
        Ok(format!("# Written by `seaworthy fetch`.\n{text}"))
    }
}

fn unusable(finding: Finding) -> Finding {
    let message = format!("{FILE_NAME} cannot be used: {}", finding.message);
    Finding { message, ..finding }.help("restore it, or run `seaworthy fetch --update`")
}

/// A double-quoted YAML scalar. YAML refuses or folds many characters that JSON takes, so all but ASCII is escaped.
pub fn quoted(text: &str) -> String {
    let mut out = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => out.extend(['\\', character]),
            ' '..='~' => out.push(character),
            _ => out += &format!("\\U{:08x}", u32::from(character)),
        }
    }
    out + "\""
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::source::Store;

    /// A server or a repository chooses these, and `yaml_serde` quotes by the rules of a later YAML than we read.
    #[test]
    fn any_text_is_read_back_as_it_was_written() {
        let texts = [
            "1.10",
            "1e3",
            "010",
            "0x1f",
            "0b1",
            "1_000",
            "1:30",
            "2024-01-02",
            "yes",
            "n",
            "on",
            "~",
            "null",
            "NULL",
            "<<",
            "=",
            ".inf",
            "*a",
            "a: b",
            "a #b",
            " a",
            "a\nb",
            "a\r\n",
            "a\tb",
            "\u{85}",
            "a\u{2028}b",
            "\u{feff}",
            "\0",
            "😀",
            "---",
        ];
        let mut lock = Lock::default();
        for text in texts {
            let mut request =
                FetchRequest::chart("https://charts.example", text, Select::Tag(text.to_owned())).unwrap().request;
            request.filter = text.to_owned();
            let pin =
                Pin { version: text.to_owned(), revision: text.to_owned(), layer_index: 1, digest: Digest::of(b"") };
            lock.pins.insert(request, pin);
        }
        let directory = tempfile::tempdir().unwrap();
        let root = directory.path().canonicalize().unwrap();
        std::fs::write(root.join(FILE_NAME), lock.text().unwrap()).unwrap();
        assert_eq!(Lock::load(&Files::new(root, Store::Disk)).unwrap(), Some(lock));
    }
}
