//! Why an artifact does not have a path, and what is said about that.

use std::path::PathBuf;

use crate::base::diagnostic::{Assumption, BuildError, BuildErrorKind, Finding, Severity, Unchecked};
use crate::base::source::{Files, Span};
use crate::deploy::source_ignore::Hidden;

#[derive(Clone, Debug)]
pub enum Omission {
    Hidden(Hidden),
    /// A default pattern matches, and the source's object, which could switch those off, is not in the repository.
    ProbablyHidden {
        pattern: String,
    },
    Link,
    Submodule,
    /// No `copy` of an ArtifactGenerator puts anything there.
    NotCopied,
    /// A `copy` has it under `exclude`.
    Excluded(Option<Assumption>),
    /// An ArtifactGenerator always applies the default patterns.
    DroppedByGenerator {
        pattern: String,
    },
}

/// A part of an artifact whose content is not available.
#[derive(Clone, Debug)]
pub struct Unavailable {
    pub position: PathBuf,
    pub reason: String,
    pub remedy: &'static str,
}

impl Omission {
    /// `written` is the path as it stands at `span`, and `source` the title of the artifact's source.
    pub fn error(&self, files: &Files, source: &str, written: &str, span: Span) -> BuildError {
        let (reason, help) = self.explain(files);
        let mut finding = Finding::error(span, format!("{written} is not in the artifact of {source}: {reason}"))
            .key("not-in-artifact", &[written])
            .grouped_by(format!("{source}: {reason}"))
            .help(help);
        match self {
            Omission::ProbablyHidden { .. } => {
                finding.severity = Severity::Warning;
                finding = finding.note("the source is not in the repository, and an `ignore` in it may keep the file");
            }
            Omission::Excluded(assumption) => finding = finding.assuming(assumption.clone()),
            _ => {}
        }
        BuildErrorKind::MissingFile.with(finding)
    }

    fn explain(&self, files: &Files) -> (String, String) {
        let (reason, help) = match self {
            Omission::Hidden(Hidden::ByDefault { pattern }) | Omission::ProbablyHidden { pattern } => {
                let help = format!(
                    "add `!{pattern}` to .sourceignore; a first pattern also switches Flux's other default ones off"
                );
                return (format!("Flux ignores `{pattern}` by default"), help);
            }
            Omission::Hidden(Hidden::BySpec { pattern }) => {
                (format!("its `ignore` has `{pattern}`"), "bring it back with a later pattern that starts with `!`")
            }
            Omission::Hidden(Hidden::ByFile { pattern, file }) => (
                format!("{} has `{pattern}`", files.display(file)),
                "bring it back with a later pattern that starts with `!`",
            ),
            Omission::Hidden(Hidden::OutsideSparseCheckout) => {
                ("it lies outside `sparseCheckout`".to_owned(), "add its directory to the source's `sparseCheckout`")
            }
            Omission::Link => ("Flux drops symbolic links".to_owned(), "name the path that the link leads to"),
            Omission::Submodule => ("it lies in a submodule".to_owned(), "set `recurseSubmodules: true` in the source"),
            Omission::NotCopied => ("no `copy` puts it there".to_owned(), "add a `copy` to the ArtifactGenerator"),
            Omission::Excluded(_) => ("its `copy` excludes it".to_owned(), "narrow the ArtifactGenerator's `exclude`"),
            Omission::DroppedByGenerator { pattern } => (
                format!("an ArtifactGenerator always drops `{pattern}`"),
                "give the file another name, or build from the source itself",
            ),
        };
        (reason, help.to_owned())
    }
}

impl Unavailable {
    pub fn entry(&self, what: String, span: Span) -> Unchecked {
        Unchecked { what, reason: self.reason.clone(), remedy: self.remedy, span }
    }
}
