//! Loads the files that seaworthy keeps in a project's root: the config, lock, baseline and snapshot.

use serde::de::DeserializeOwned;

use super::diagnostic::Finding;
use super::source::{Files, ReadError, Span};
use super::yaml;

/// Reads the file `name` in the project's root. None if there is no such file.
///
/// `explain` is given any error in the file's content, and may add what to do about it.
pub fn load<T: DeserializeOwned>(
    files: &Files,
    name: &str,
    explain: impl FnOnce(Finding) -> Finding,
) -> Result<Option<T>, Box<Finding>> {
    let file = match files.read(&files.root().join(name)) {
        Ok(file) => file,
        Err(ReadError::NotFound) => return Ok(None),
        Err(error) => return Err(Box::new(Finding::error(Span::NONE, format!("{name} {error}")))),
    };
    match yaml::own_file(&file).and_then(|root| yaml::deserialize(&root)) {
        Ok(content) => Ok(Some(content)),
        Err(finding) => {
            // An empty file has no node for an error to point at.
            let span = finding.span.or(file.span(0..0));
            Err(Box::new(explain(Finding { span, ..*finding })))
        }
    }
}
