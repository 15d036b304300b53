//! The output formats. Each writes what it is given, and judges nothing.

pub mod diff;
pub mod edits;
pub mod github;
pub mod graph;
pub mod json;
pub mod junit;
mod line_hash;
pub mod objects;
mod safe;
pub mod sarif;
pub mod test_results;
pub mod text;
pub mod timings;
mod unchecked;

pub use crate::analysis::secrets::Secrets;
pub use safe::{code, one_line, printable, write_json};

use std::path::Path;

use crate::analysis::coverage::{Coverage, NextStep};
use crate::base::diagnostic::{Finding, Severity};
use crate::base::source::{Files, Place, Span, path};
use crate::base::wording;
use crate::lint::{LeftOut, Report, Reported};

/// The files as a code host names them: from the top of the git repository, which may lie above the project.
pub struct Repository<'a> {
    pub files: &'a Files,
    pub root: &'a Path,
}

impl Repository<'_> {
    /// The start of a span, and the column after its first line.
    fn locate(&self, span: Span) -> (Place, usize) {
        let mut place = Place::of(self.files, span);
        let Some(file) = self.files.of(span) else { return (place, 1) };
        if file.path.starts_with(self.root) && self.files.admitted(&file.path).is_none() {
            place.file = path::relative(self.root, &file.path);
        }
        let end = place.column + file.slice(span).lines().next().unwrap_or("").chars().count();
        (place, end)
    }

    /// All that a finding says, without excerpts.
    fn describe(&self, Reported { finding, .. }: &Reported) -> String {
        let mut lines = vec![self.located(finding.span, &finding.message)];
        lines.extend(finding.labels.iter().map(|label| self.located(label.span, &label.message)));
        lines.extend(advice(finding));
        lines.join("\n")
    }

    /// "file:line:column: text".
    fn located(&self, span: Span, text: &str) -> String {
        let (Place { file, line, column }, _) = self.locate(span);
        one_line(&format!("{file}:{line}:{column}: {text}"))
    }
}

/// A finding's notes and its help.
pub fn advice(finding: &Finding) -> impl Iterator<Item = String> {
    finding.notes.iter().cloned().chain(finding.help.iter().map(|help| format!("help: {help}")))
}

/// "2 targets, 552 objects: 1 error, 0 warnings, 3 unchecked".
pub fn totals(report: &Report) -> String {
    let notes = report.count(Severity::Note);
    let LeftOut { ignored, in_baseline, accepted, .. } = report.left_out;
    let parts = [
        Some(wording::count(report.count(Severity::Error), "error")),
        Some(wording::count(report.count(Severity::Warning), "warning")),
        (notes > 0).then(|| wording::count(notes, "note")),
        (ignored > 0).then(|| format!("{ignored} ignored")),
        (in_baseline > 0).then(|| format!("{in_baseline} in the baseline")),
        Some(format!("{} unchecked", report.unchecked.len())),
        (accepted > 0).then(|| format!("{accepted} accepted as unchecked")),
    ];
    let targets = wording::count(report.targets, "target");
    let objects = wording::count(report.objects, "object");
    format!("{targets}, {objects}: {}", wording::list(parts.into_iter().flatten()))
}

/// A line on how much was checked, and one on what would raise that most.
fn coverage_lines(coverage: &Coverage) -> Vec<String> {
    let units = wording::count(coverage.units, "unit");
    let objects = wording::count(coverage.objects, "object");
    let mut reach = format!(
        "Rendered {} of {units} in full, and validated {} of {objects}.",
        coverage.rendered, coverage.validated
    );
    if coverage.not_deployed > 0 {
        reach += &format!(" Not deployed: {}.", wording::count(coverage.not_deployed, "more unit"));
    }
    let advice = coverage.next_step().map(|step| match step {
        NextStep::FetchSources(units) => {
            format!("`seaworthy fetch` would download what is missing for {}.", wording::count(units, "unit"))
        }
        NextStep::FetchSchemas(objects) => {
            format!("`seaworthy fetch` would ask the catalogs for the schemas of {}.", wording::count(objects, "object"))
        }
        NextStep::ExportCrds(objects) => format!(
            "The output of `kubectl get crds -o yaml`, in a directory under `schemas` in .seaworthy.yaml, would validate {}.",
            wording::count(objects, "more object")
        ),
    });
    std::iter::once(reach).chain(advice).collect()
}
