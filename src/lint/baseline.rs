//! `seaworthy.baseline`: the findings that a repository has accepted for now.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::Fingerprint;
use crate::base::config::FormatVersion;
use crate::base::diagnostic::Finding;
use crate::base::source::{Files, ReadError, Span};
use crate::base::yaml;

pub const FILE_NAME: &str = "seaworthy.baseline";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    #[serde(rename = "version")]
    _version: FormatVersion,
    /// By file.
    findings: BTreeMap<String, Vec<Entry>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    rule: String,
    message: String,
    #[serde(default)]
    context: String,
}

/// Nothing if the project has no baseline.
pub fn load(files: &Files) -> Result<Vec<Fingerprint>, Box<Finding>> {
    let file = match files.read(&files.root().join(FILE_NAME)) {
        Ok(file) => file,
        Err(ReadError::NotFound) => return Ok(Vec::new()),
        Err(error) => return Err(Box::new(Finding::error(Span::NONE, format!("{FILE_NAME} {error}")))),
    };
    let written: Written = yaml::own_file(&file).and_then(|root| yaml::deserialize(&root)).map_err(|finding| {
        let finding = Finding { span: finding.span.or(file.span(0..0)), ..*finding };
        Box::new(finding.note("`seaworthy lint --write-baseline` writes this file anew"))
    })?;
    let entries =
        written.findings.into_iter().flat_map(|(file, all)| all.into_iter().map(move |it| (file.clone(), it)));
    Ok(entries.map(|(file, Entry { rule, message, context })| Fingerprint { file, rule, message, context }).collect())
}

/// Sorted and without line numbers, so that it changes only when a finding comes or goes.
pub fn text(mut findings: Vec<Fingerprint>) -> String {
    findings.sort();
    let mut text =
        "# Findings that `seaworthy lint` does not report. `seaworthy lint --write-baseline` writes this file.\n\
                    version: 1\n"
            .to_owned();
    text += if findings.is_empty() { "findings: {}\n" } else { "findings:\n" };
    for in_file in findings.chunk_by(|a, b| a.file == b.file) {
        text += &format!("  {}:\n", yaml::quoted(&in_file[0].file));
        for Fingerprint { rule, message, context, .. } in in_file {
            text += &format!(
                "    - rule: {rule}\n      message: {}\n      context: \"{context}\"\n",
                yaml::quoted(message)
            );
        }
    }
    text
}
