//! Findings for people: an excerpt of each place, and one line to end on.

use std::collections::BTreeMap;
use std::io;
use std::time::Duration;

use codespan_reporting::diagnostic::{self, Diagnostic, Label};
use codespan_reporting::files::{self, SimpleFiles};
use codespan_reporting::term::{self, termcolor::WriteColor};
use rustc_hash::FxHashMap;

use super::{Place, Secrets, one_line, printable};
use crate::base::diagnostic::{Finding, Safety, Severity};
use crate::base::source::{FileId, Files, Span};
use crate::base::wording;
use crate::lint::{Folded, Report, Reported};

/// A longer line, as in minified JSON, is named and not shown.
const MAX_LINE: usize = 1000;
/// In a result with more findings than this, those of one rule are grouped.
const LARGE: usize = 20;
/// How many of a group are shown in full, and how many more get a line.
const EXCERPTS: usize = 3;
const REPEATS_LISTED: usize = 25;

#[derive(Clone, Copy, Default)]
pub struct Style {
    /// Prints only what decides the exit status, or was asked for.
    pub is_quiet: bool,
    pub lists_unchecked: bool,
    pub fails_on_unchecked: bool,
    pub groups_repeats: bool,
}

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
        style: Style,
        time: Duration,
    ) -> io::Result<()> {
        let mut alike: BTreeMap<(&str, Severity), Vec<&Reported>> = BTreeMap::new();
        for it in report.findings.iter() {
            alike.entry((it.rule.as_str(), it.finding.severity)).or_default().push(it);
        }
        alike.retain(|_, all| style.groups_repeats && report.findings.len() > LARGE && all.len() > 3 * EXCERPTS);
        for reported in &report.findings {
            match alike.get(&(reported.rule.as_str(), reported.finding.severity)) {
                None => self.reported(out, report, reported)?,
                Some(all) if std::ptr::eq(all[0], reported) => {
                    all[..EXCERPTS].iter().try_for_each(|reported| self.reported(out, report, reported))?;
                    self.repeats(out, &all[EXCERPTS..])?;
                }
                Some(_) => {}
            }
        }
        if !style.is_quiet || style.lists_unchecked || style.fails_on_unchecked {
            super::unchecked::write(out, self.files, &report.unchecked, &report.hidden, style.lists_unchecked)?;
        }
        if style.is_quiet {
            return Ok(());
        }
        let fixes = report.findings.iter().filter_map(|reported| reported.finding.fix.as_ref());
        let safe = fixes.clone().filter(|fix| fix.safety == Safety::Safe).count();
        let all = fixes.count();
        match (safe, all - safe) {
            (0, 0) => {}
            (safe, 0) => writeln!(out, "--fix can fix {safe} of these.")?,
            (0, more) => writeln!(out, "--fix --unsafe-fixes can fix {more} of these.")?,
            (safe, more) => writeln!(out, "--fix can fix {safe} of these, and {more} more with --unsafe-fixes.")?,
        }
        if report.left_out.outdated > 0 {
            let gone = wording::count(report.left_out.outdated, "finding");
            writeln!(
                out,
                "The baseline holds {gone} that this run did not find: --write-baseline brings it up to date."
            )?;
        }
        for line in report.coverage.iter().flat_map(super::coverage_lines) {
            writeln!(out, "{line}")?;
        }
        writeln!(out, "{} in {} ms", super::totals(report), time.as_millis())
    }

    fn reported(&mut self, out: &mut dyn WriteColor, report: &Report, reported: &Reported) -> io::Result<()> {
        let mut finding = reported.finding.clone();
        if let Some(Folded { count, own_labels }) = reported.folded {
            finding.labels.truncate(own_labels + count.min(EXCERPTS));
            if count > EXCERPTS {
                finding.notes.push(format!("--no-group shows {}", wording::count(count - EXCERPTS, "more place")));
            }
        }
        if report.targets > 1 && !reported.targets.is_empty() {
            finding.notes.push(format!("in {}", wording::list(&reported.targets)));
        }
        self.finding(out, Some(&reported.rule), &finding)
    }

    /// Findings of one rule, with a line for each message.
    fn repeats(&self, out: &mut dyn WriteColor, repeats: &[&Reported]) -> io::Result<()> {
        let mut lines = Vec::<(&Finding, usize)>::new();
        let mut positions = FxHashMap::default();
        for Reported { finding, .. } in repeats {
            let at = *positions.entry(&finding.message).or_insert(lines.len());
            lines.extend((at == lines.len()).then_some((finding, 0)));
            lines[at].1 += 1;
        }
        let severity = repeats[0].finding.severity.name();
        let rule = repeats[0].rule.as_str();
        writeln!(out, "{severity}[{rule}]: {} more, which --no-group shows in full", repeats.len())?;
        for (finding, count) in lines.iter().take(REPEATS_LISTED) {
            let Place { file, line, column } = Place::of(self.files, finding.span);
            let others = if *count > 1 {
                format!(" (and at {})", wording::count(count - 1, "more place"))
            } else {
                String::new()
            };
            writeln!(out, "  {}{others}", one_line(&format!("{file}:{line}:{column}: {}", finding.message)))?;
        }
        match lines.iter().skip(REPEATS_LISTED).map(|(_, count)| count).sum::<usize>() {
            0 => writeln!(out),
            rest => writeln!(out, "  and {rest} more\n"),
        }
    }

    pub fn finding(&mut self, out: &mut dyn WriteColor, rule: Option<&str>, finding: &Finding) -> io::Result<()> {
        let mut diagnostic = Diagnostic::new(match finding.severity {
            Severity::Error => diagnostic::Severity::Error,
            Severity::Warning => diagnostic::Severity::Warning,
            Severity::Note => diagnostic::Severity::Note,
        });
        diagnostic.message = one_line(&finding.message);
        diagnostic.code = rule.map(str::to_owned);
        let labels = finding.labels.iter().map(|label| (diagnostic::LabelStyle::Secondary, label.span, &label.message));
        for (style, span, message) in
            std::iter::once((diagnostic::LabelStyle::Primary, finding.span, &finding.caption)).chain(labels)
        {
            let span = self.files.origin(span).span;
            match self.excerpt(span) {
                Some((id, range)) => {
                    diagnostic.labels.push(Label::new(style, id, range).with_message(one_line(message)))
                }
                None if span.is_none() => {}
                None => {
                    let Place { file, line, column } = Place::of(self.files, span);
                    diagnostic.notes.push(one_line(format!("at {file}:{line}:{column} {message}").trim_end()));
                }
            }
        }
        diagnostic.notes.extend(super::advice(finding).map(|note| printable(&note)));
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
        let line = file.line_at(start);
        if line.len() >= MAX_LINE {
            return None;
        }
        let line_end = text[start..].find(['\r', '\n']).map_or(text.len(), |at| start + at);
        let id = *self.ids.entry(file.id).or_insert_with(|| {
            self.shown.add(one_line(&self.files.display(&file.path)), printable(&self.secrets.mask(&file)))
        });
        Some((id, start..text.ceil_char_boundary((span.end as usize).clamp(start, line_end))))
    }
}
