//! Findings for people: an excerpt of each place, and one line to end on.

use std::collections::BTreeMap;
use std::io;
use std::time::Duration;

use codespan_reporting::diagnostic::{self, Diagnostic, Label};
use codespan_reporting::files::{self, SimpleFiles};
use codespan_reporting::term::{self, termcolor::WriteColor};
use rustc_hash::FxHashMap;

use super::{Place, Secrets, printable};
use crate::finding::{Finding, Severity, Unchecked};
use crate::lint::Report;
use crate::source::{FileId, Files, Span};
use crate::words;

/// A longer line, as in minified JSON, is named and not shown.
const MAX_LINE: usize = 1000;
/// Of the unchecked inputs with one remedy, these many are listed unless all are asked for.
const UNCHECKED_SHOWN: usize = 3;

pub struct Printer<'a> {
    files: &'a Files,
    secrets: &'a Secrets,
    shown: SimpleFiles<String, String>,
    ids: FxHashMap<FileId, usize>,
}

impl<'a> Printer<'a> {
    pub fn new(files: &'a Files, secrets: &'a Secrets) -> Printer<'a> {
        Printer { files, secrets, shown: SimpleFiles::new(), ids: FxHashMap::default() }
    }

    pub fn report(
        &mut self,
        out: &mut dyn WriteColor,
        report: &Report,
        all_unchecked: bool,
        time: Duration,
    ) -> io::Result<()> {
        for reported in &report.findings {
            let mut finding = reported.finding.clone();
            if report.targets > 1 && !reported.targets.is_empty() {
                finding.notes.push(format!("in {}", words::list(&reported.targets)));
            }
            self.finding(out, Some(reported.rule), &finding)?;
        }
        self.unchecked(out, &report.unchecked, all_unchecked)?;
        let [errors, warnings, notes] =
            [Severity::Error, Severity::Warning, Severity::Note].map(|severity| report.count(severity));
        let notes = if notes > 0 { format!(", {}", words::count(notes, "note")) } else { String::new() };
        writeln!(
            out,
            "{}, {}: {}, {}{notes}, {} unchecked in {} ms",
            words::count(report.targets, "target"),
            words::count(report.objects, "object"),
            words::count(errors, "error"),
            words::count(warnings, "warning"),
            report.unchecked.len(),
            time.as_millis(),
        )
    }

    pub fn finding(&mut self, out: &mut dyn WriteColor, rule: Option<&str>, finding: &Finding) -> io::Result<()> {
        let mut diagnostic = Diagnostic::new(match finding.severity {
            Severity::Error => diagnostic::Severity::Error,
            Severity::Warning => diagnostic::Severity::Warning,
            Severity::Note => diagnostic::Severity::Note,
        });
        diagnostic.message = printable(&finding.message);
        diagnostic.code = rule.map(str::to_owned);
        let labels = finding.labels.iter().map(|label| (diagnostic::LabelStyle::Secondary, label.span, &label.message));
        for (style, span, message) in
            std::iter::once((diagnostic::LabelStyle::Primary, finding.span, &finding.caption)).chain(labels)
        {
            let span = self.files.origin(span).span;
            match self.excerpt(span) {
                Some((id, range)) => {
                    diagnostic.labels.push(Label::new(style, id, range).with_message(printable(message)))
                }
                None if span.is_none() => {}
                None => {
                    let Place { file, line, column } = Place::of(self.files, span);
                    diagnostic.notes.push(printable(format!("at {file}:{line}:{column} {message}").trim_end()));
                }
            }
        }
        diagnostic.notes.extend(finding.notes.iter().map(|note| printable(note)));
        diagnostic.notes.extend(finding.help.iter().map(|help| printable(&format!("help: {help}"))));
        term::emit_to_write_style(
            &mut term::StylesWriter::new(out, &term::Styles::default()),
            &term::Config::default(),
            &self.shown,
            &diagnostic,
        )
        .map_err(|error| match error {
            files::Error::Io(error) => error,
            other => io::Error::other(other.to_string()),
        })
    }

    /// The first line of `span`, in a copy of its file that is safe to show.
    fn excerpt(&mut self, span: Span) -> Option<(usize, std::ops::Range<usize>)> {
        let file = self.files.of(span)?;
        let text = &file.text;
        let start = text.floor_char_boundary((span.start as usize).min(text.trim_end_matches(['\r', '\n']).len()));
        let line_end = text[start..].find(['\r', '\n']).map_or(text.len(), |at| start + at);
        if line_end - text[..start].rfind('\n').unwrap_or(0) > MAX_LINE {
            return None;
        }
        let add = || self.shown.add(printable(&self.files.display(&file.path)), printable(&self.secrets.mask(&file)));
        let id = *self.ids.entry(file.id).or_insert_with(add);
        Some((id, start..text.ceil_char_boundary((span.end as usize).clamp(start, line_end))))
    }

    fn unchecked(&self, out: &mut dyn WriteColor, unchecked: &[Unchecked], all: bool) -> io::Result<()> {
        let mut by_remedy: BTreeMap<&str, Vec<&Unchecked>> = BTreeMap::new();
        unchecked.iter().for_each(|item| by_remedy.entry(item.remedy).or_default().push(item));
        for (remedy, items) in by_remedy {
            let shown = if all || items.len() <= UNCHECKED_SHOWN + 1 { items.len() } else { UNCHECKED_SHOWN };
            for item in &items[..shown] {
                let Place { file, line, .. } = Place::of(self.files, item.span);
                writeln!(out, "{}", printable(&format!("unchecked: {}: {} ({file}:{line})", item.what, item.reason)))?;
            }
            if shown < items.len() {
                writeln!(out, "unchecked: {} more like these, which --unchecked lists", items.len() - shown)?;
            }
            writeln!(out, "  = help: {remedy}\n")?;
        }
        Ok(())
    }
}
