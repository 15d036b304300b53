//! `seaworthy.lock`, and the cache that holds what it pins. Nothing here connects or writes.

mod fetched;
mod own;
mod request;

use std::collections::BTreeMap;
use std::fmt::{self, Write};

pub use fetched::{DRAFT_SUFFIX, Fetched, default_cache, is_in_cache};
pub use own::{normal_url, remotes};
pub use request::{Kind, Request, Select, Want};
use serde::Deserialize;
use sha2::{Digest as _, Sha256};

use crate::config::FormatVersion;
use crate::finding::Finding;
use crate::source::{Files, ReadError, Span};
use crate::yaml;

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
        format!("sha256-{}{}", self.0, if kind.is_folder() { ".tree" } else { "" })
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

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    #[serde(rename = "version")]
    _version: FormatVersion,
    #[serde(default)]
    sources: Vec<WrittenPin>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenPin {
    kind: Kind,
    url: String,
    #[serde(default)]
    name: String,
    #[serde(default)]
    select: Select,
    #[serde(default)]
    filter: String,
    #[serde(default)]
    layer: String,
    #[serde(default)]
    version: String,
    #[serde(default)]
    revision: String,
    digest: Digest,
}

impl Lock {
    /// None if the project has none.
    pub fn load(files: &Files) -> Result<Option<Lock>, Box<Finding>> {
        let read = match files.read(&files.root().join(FILE_NAME)) {
            Ok(file) => yaml::own_file(&file).and_then(|root| yaml::deserialize::<Written>(&root)),
            Err(ReadError::NotFound) => return Ok(None),
            Err(error) => return Err(Box::new(Finding::error(Span::NONE, format!("{FILE_NAME} {error}")))),
        };
        let written = read.map_err(|finding| {
            let message = format!("{FILE_NAME} cannot be used: {}", finding.message);
            Box::new(Finding { message, ..*finding }.help("restore it, or run `seaworthy fetch --update`"))
        })?;
        let pin = |WrittenPin { kind, url, name, select, filter, layer, version, revision, digest }| {
            (Request { kind, url, name, select, filter, layer }, Pin { version, revision, digest })
        };
        Ok(Some(Lock { pins: written.sources.into_iter().map(pin).collect() }))
    }

    pub fn text(&self) -> String {
        let mut text = "# Written by `seaworthy fetch`.\nversion: 1\n".to_owned();
        text.push_str(if self.pins.is_empty() { "sources: []\n" } else { "sources:\n" });
        for (request, pin) in &self.pins {
            let _ = writeln!(text, "  - kind: {}", request.kind.name());
            let fields = [
                ("url", &request.url),
                ("name", &request.name),
                ("select", &request.select.to_string()),
                ("filter", &request.filter),
                ("layer", &request.layer),
                ("version", &pin.version),
                ("revision", &pin.revision),
                ("digest", &pin.digest.to_string()),
            ];
            for (key, value) in fields.into_iter().filter(|(_, value)| !value.is_empty()) {
                let _ = writeln!(text, "    {key}: {}", quoted(value));
            }
        }
        text
    }
}

/// A server chooses some of the text, and YAML refuses or folds many characters that JSON takes.
pub fn quoted(text: &str) -> String {
    let spell = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        ' '..='~' => c.to_string(),
        _ => format!("\\U{:08x}", u32::from(c)),
    };
    format!("\"{}\"", text.chars().map(spell).collect::<String>())
}
