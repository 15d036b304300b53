//! `seaworthy.baseline`: the findings that a repository has accepted for now.

#[cfg(test)]
mod tests;
pub mod v1;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::matching::{self, Matches};
use super::{Fingerprint, Report};
pub use crate::base::diagnostic::BASELINE_FILE_NAME as FILE_NAME;
use crate::base::diagnostic::Finding;
use crate::base::source::{File, Files, ReadError, Span};
use crate::base::yaml;

const HEADER: &str =
    "# Findings that `seaworthy lint` does not report. `seaworthy lint --write-baseline` writes this file.\n";

pub enum Baseline {
    /// Version 1 holds messages. It is read, and never written.
    V1(Vec<v1::Entry>),
    V2(Vec<Fingerprint>),
}

impl Default for Baseline {
    fn default() -> Baseline {
        Baseline::V2(Vec::new())
    }
}

impl Baseline {
    pub fn is_empty(&self) -> bool {
        match self {
            Baseline::V1(entries) => entries.is_empty(),
            Baseline::V2(entries) => entries.is_empty(),
        }
    }

    /// Pairs the entries with the findings of `report`, whose fingerprints are `current`.
    pub(super) fn matches(&self, files: &Files, report: &Report, current: &[Fingerprint]) -> Matches {
        match self {
            Baseline::V1(entries) => v1::matches(files, entries, &report.findings),
            Baseline::V2(entries) => {
                let of_findings: Vec<Fingerprint> =
                    entries.iter().filter(|it| !it.is_of_unchecked()).cloned().collect();
                matching::by_fingerprint(files, &of_findings, current, &report.findings)
            }
        }
    }
}

/// The file as it is written. `E` is the entry of its version.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Document<E> {
    version: Version,
    /// The entries by the file that their findings are in.
    findings: BTreeMap<String, Vec<E>>,
}

/// The part of the file that says how to read the rest.
#[derive(Deserialize)]
struct Versioned {
    version: Version,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(try_from = "String", into = "u32")]
enum Version {
    V1 = 1,
    V2 = 2,
}

impl TryFrom<String> for Version {
    type Error = String;

    fn try_from(text: String) -> Result<Version, String> {
        match text.as_str() {
            "1" | "1.0" | "v1" => Ok(Version::V1),
            "2" => Ok(Version::V2),
            _ => Err(format!("this seaworthy reads format versions 1 and 2, not {text}")),
        }
    }
}

impl From<Version> for u32 {
    fn from(version: Version) -> u32 {
        version as u32
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    rule: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    subject: Option<String>,
    key: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    context: String,
}

/// Reads the project's baseline, which is empty if there is no such file.
pub fn load(files: &Files) -> Result<Baseline, Box<Finding>> {
    let file = match files.read(&files.root().join(FILE_NAME)) {
        Ok(file) => file,
        Err(ReadError::NotFound) => return Ok(Baseline::default()),
        Err(error) => return Err(Box::new(Finding::error(Span::NONE, format!("{FILE_NAME} {error}")))),
    };
    parse(&file).map_err(|finding| {
        let finding = Finding { span: finding.span.or(file.span(0..0)), ..*finding };
        Box::new(finding.note("`seaworthy lint --write-baseline` writes this file anew"))
    })
}

fn parse(file: &File) -> Result<Baseline, Box<Finding>> {
    let root = yaml::own_file(file)?;
    let Versioned { version } = yaml::deserialize(&root)?;
    match version {
        Version::V1 => {
            let document: Document<v1::WrittenEntry> = yaml::deserialize(&root)?;
            Ok(Baseline::V1(v1::migrate(document.findings)))
        }
        Version::V2 => {
            let document: Document<Entry> = yaml::deserialize(&root)?;
            let mut fingerprints = Vec::new();
            for (file, entries) in document.findings {
                for Entry { rule, subject, key, context } in entries {
                    fingerprints.push(Fingerprint { file: file.clone(), rule, subject, key, context });
                }
            }
            Ok(Baseline::V2(fingerprints))
        }
    }
}

/// The text of a baseline. It is sorted, and has neither line numbers nor messages, so that it
/// changes only where a finding comes or goes.
pub fn text(mut fingerprints: Vec<Fingerprint>) -> String {
    fingerprints.sort();
    let mut findings: BTreeMap<String, Vec<Entry>> = BTreeMap::new();
    for Fingerprint { file, rule, subject, key, context } in fingerprints {
        findings.entry(file).or_default().push(Entry { rule, subject, key, context });
    }
    let document = Document { version: Version::V2, findings };
    HEADER.to_owned() + &yaml_serde::to_string(&document).expect("maps and lists of strings are valid YAML")
}
