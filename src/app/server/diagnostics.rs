//! Turns findings into the protocol's diagnostics.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use lsp_types::{Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, Location, NumberOrString, Range};
use rustc_hash::FxHashMap;

use super::documents::Documents;
use super::positions::Lines;
use super::run::Snapshot;
use crate::app::report::{self, printable};
use crate::base::diagnostic::{Finding, Severity, Unchecked};
use crate::base::source::{File, FileId, Files, Span};

pub type ByFile = BTreeMap<PathBuf, Vec<Diagnostic>>;

pub struct Converter<'a> {
    files: &'a Files,
    documents: &'a Documents,
    lines: FxHashMap<FileId, Lines>,
}

/// What belongs to no line, such as a crash, is left out.
pub fn of_snapshot(snapshot: &Snapshot, documents: &Documents) -> ByFile {
    let mut converter = Converter::new(&snapshot.project.workspace.files, documents);
    let of_rules = snapshot.report.findings.iter().map(|reported| (Some(reported.rule.as_str()), &reported.finding));
    let mut by_file = converter.by_file(of_rules.chain(snapshot.own_errors.iter().map(|finding| (None, finding))));
    // Silence is accounted for in the files that are open. In all the others it would bury the findings.
    for entry in &snapshot.report.unchecked {
        if let Some((file, diagnostic)) =
            converter.unchecked(entry).filter(|(file, _)| documents.open.contains_key(&file.path))
        {
            by_file.entry(file.path.clone()).or_default().push(diagnostic);
        }
    }
    by_file
}

impl<'a> Converter<'a> {
    pub fn new(files: &'a Files, documents: &'a Documents) -> Converter<'a> {
        Converter { files, documents, lines: FxHashMap::default() }
    }

    /// Each finding comes with the name of its rule, if it has one.
    pub fn by_file<'f>(&mut self, findings: impl IntoIterator<Item = (Option<&'f str>, &'f Finding)>) -> ByFile {
        let mut by_file = ByFile::new();
        for (file, diagnostic) in findings.into_iter().filter_map(|(rule, finding)| self.finding(rule, finding)) {
            by_file.entry(file.path.clone()).or_default().push(diagnostic);
        }
        by_file
    }

    pub fn range(&mut self, span: Span) -> Option<(Arc<File>, Range)> {
        let file = self.files.of(span)?;
        let range = self.lines.entry(file.id).or_insert_with(|| Lines::of(file.text.clone())).range(span.range());
        Some((file, range))
    }

    /// Only the first line of a span is marked, as in the terminal.
    fn first_line(&mut self, span: Span) -> Option<(Arc<File>, Range)> {
        let length = self.files.of(span)?.slice(span).lines().next().map_or(0, str::len);
        self.range(Span { end: span.start + length as u32, ..span })
    }

    pub fn finding(&mut self, rule: Option<&str>, finding: &Finding) -> Option<(Arc<File>, Diagnostic)> {
        let (file, range) = self.first_line(finding.span)?;
        let related = finding.labels.iter().filter_map(|label| {
            let (file, range) =
                self.first_line(label.span).filter(|(file, _)| self.files.admitted(&file.path).is_none())?;
            let location = Location::new(self.documents.uri_of(&file.path)?, range);
            Some(DiagnosticRelatedInformation { location, message: printable(&label.message) })
        });
        let related: Vec<_> = related.collect();
        let lines: Vec<String> = std::iter::once(finding.message.clone()).chain(report::advice(finding)).collect();
        let diagnostic = Diagnostic {
            severity: Some(match finding.severity {
                Severity::Error => DiagnosticSeverity::ERROR,
                Severity::Warning => DiagnosticSeverity::WARNING,
                Severity::Note => DiagnosticSeverity::INFORMATION,
            }),
            code: rule.map(|rule| NumberOrString::String(rule.to_owned())),
            related_information: (!related.is_empty()).then_some(related),
            ..ours(range, &lines.join("\n"))
        };
        Some((file, diagnostic))
    }

    fn unchecked(&mut self, Unchecked { what, reason, remedy, span }: &Unchecked) -> Option<(Arc<File>, Diagnostic)> {
        let (file, range) = self.first_line(*span)?;
        let diagnostic = Diagnostic {
            severity: Some(DiagnosticSeverity::HINT),
            code: Some(NumberOrString::String("unchecked".to_owned())),
            ..ours(range, &format!("unchecked: {what}: {reason}\nhelp: {remedy}"))
        };
        Some((file, diagnostic))
    }
}

fn ours(range: Range, message: &str) -> Diagnostic {
    Diagnostic { source: Some("seaworthy".to_owned()), ..Diagnostic::new_simple(range, printable(message)) }
}
