//! What `seaworthy test` prints.

use std::io;

use codespan_reporting::term::termcolor::WriteColor;
use serde_json::json;

use super::Secrets;
use super::text::Printer;
use crate::analysis::suites::{Outcome, Results, Status};
use crate::base::diagnostic::{Finding, Severity};
use crate::base::source::{Files, Place, Span};
use crate::base::wording;

pub struct Report {
    /// For each policy in CEL, its name and what is wrong with each of its examples.
    pub examples: Vec<(String, Vec<Option<Finding>>)>,
    pub results: Results,
}

impl Report {
    fn failed_examples(&self) -> impl Iterator<Item = &Finding> {
        self.examples.iter().flat_map(|(_, examples)| examples).flatten()
    }

    fn count(&self, is_wanted: impl Fn(&Status) -> bool) -> usize {
        self.results.outcomes.iter().filter(|outcome| is_wanted(&outcome.status)).count()
    }

    fn total(&self) -> usize {
        self.examples.iter().map(|(_, examples)| examples.len()).sum::<usize>() + self.results.outcomes.len()
    }

    fn failed(&self) -> usize {
        self.failed_examples().count() + self.count(|status| matches!(status, Status::Failed(_)))
    }

    fn unchecked(&self) -> usize {
        self.count(|status| matches!(status, Status::Unchecked(_)))
    }

    fn passed(&self) -> usize {
        self.total() - self.failed() - self.unchecked()
    }

    pub fn has_errors(&self) -> bool {
        self.failed() > 0 || !self.results.problems.is_empty()
    }

    pub fn write_text(&self, files: &Files, out: &mut impl WriteColor) -> io::Result<()> {
        let secrets = Secrets::default();
        let mut printer = Printer::new(files, &secrets);
        let others: Vec<Finding> = self.results.outcomes.iter().filter_map(as_finding).collect();
        for finding in self.results.problems.iter().chain(self.failed_examples()).chain(&others) {
            printer.finding(out, None, finding)?;
        }
        let noun = if self.results.outcomes.is_empty() { "example" } else { "expected result" };
        write!(out, "{} of {} passed.", self.passed(), wording::count(self.total(), noun))?;
        if self.unchecked() > 0 {
            write!(out, " {} unchecked.", self.unchecked())?;
        }
        if !self.results.problems.is_empty() {
            write!(out, " {} in the policies.", wording::count(self.results.problems.len(), "error"))?;
        }
        let untested: Vec<_> =
            self.examples.iter().filter(|(_, examples)| examples.is_empty()).map(|(name, _)| name).collect();
        if !untested.is_empty() {
            write!(out, " Without examples: {}.", wording::list(untested))?;
        }
        writeln!(out)
    }

    /// `results` has all that did not pass.
    pub fn write_json(&self, files: &Files, out: &mut impl io::Write) -> io::Result<()> {
        let entry = |status: &str, span: Span, message: &str| {
            let Place { file, line, .. } = Place::of(files, span);
            json!({"status": status, "file": file, "line": line, "message": message})
        };
        let outcomes = self.results.outcomes.iter().filter_map(as_finding);
        let results = self.failed_examples().cloned().chain(outcomes).map(|finding| {
            entry(
                if finding.severity == Severity::Error { "failed" } else { "unchecked" },
                finding.span,
                &finding.message,
            )
        });
        let problems = self.results.problems.iter().map(|problem| entry("error", problem.span, &problem.message));
        let errors = self.results.problems.len();
        let report = json!({
            "summary": {"passed": self.passed(), "failed": self.failed(), "unchecked": self.unchecked(), "errors": errors},
            "results": problems.chain(results).collect::<Vec<_>>(),
        });
        writeln!(out, "{report:#}")
    }
}

fn as_finding(Outcome { span, name, status }: &Outcome) -> Option<Finding> {
    match status {
        Status::Passed => None,
        Status::Failed(reason) => Some(Finding::error(*span, format!("{name} fails: {reason}"))),
        Status::Unchecked(reason) => Some(Finding::warning(*span, format!("{name} is unchecked: {reason}"))),
    }
}
