//! What comes to light while a helmfile or one of its releases is read.

use std::path::PathBuf;

use smol_str::SmolStr;

use crate::base::diagnostic::{BuildError, BuildErrorKind, Finding, Unchecked};
use crate::base::source::Span;

const REMEDY: &str = "pipe `helmfile template` into `seaworthy lint -` to check its output";

#[derive(Clone, Debug, Default)]
pub struct Trace {
    pub problems: Vec<BuildError>,
    /// The real paths of the files that were read.
    pub files: Vec<PathBuf>,
    /// Those of them that a list of values names.
    pub values_files: Vec<PathBuf>,
    /// The single values that stand in the output as placeholders.
    pub unknowns: Vec<Unknown>,
    /// The inputs without which whole keys may be missing or different.
    pub gaps: Vec<Unchecked>,
}

/// A value that is not known offline.
#[derive(Clone, Debug, PartialEq)]
pub struct Unknown {
    /// Such as `${NAME}`.
    pub placeholder: SmolStr,
    /// It is an environment variable that need not be set.
    pub may_be_unset: bool,
    pub entry: Unchecked,
}

pub fn unchecked(what: impl Into<String>, reason: impl Into<String>, span: Span) -> Unchecked {
    Unchecked { what: what.into(), reason: reason.into(), remedy: REMEDY, span }
}

fn add_once<T: PartialEq>(items: &mut Vec<T>, item: T) {
    if !items.contains(&item) {
        items.push(item);
    }
}

impl Trace {
    pub fn fail(&mut self, problem: BuildError) {
        add_once(&mut self.problems, problem);
    }

    /// Records that helmfile refuses its input.
    pub fn refuse(&mut self, finding: Finding) {
        self.fail(BuildErrorKind::Invalid.with(finding));
    }

    pub fn add_file(&mut self, path: PathBuf) {
        add_once(&mut self.files, path);
    }

    pub fn add_unknown(&mut self, unknown: Unknown) {
        add_once(&mut self.unknowns, unknown);
    }

    pub fn add_gap(&mut self, gap: Unchecked) {
        add_once(&mut self.gaps, gap);
    }

    pub fn extend(&mut self, other: Trace) {
        for problem in other.problems {
            self.fail(problem);
        }
        for path in other.files {
            self.add_file(path);
        }
        self.values_files.extend(other.values_files);
        for unknown in other.unknowns {
            self.add_unknown(unknown);
        }
        for gap in other.gaps {
            self.add_gap(gap);
        }
    }

    /// How many inputs could not be read so far.
    pub fn lost_inputs(&self) -> usize {
        self.problems.len() + self.gaps.len()
    }
}
