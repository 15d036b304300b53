//! `--format github`: workflow commands that annotate a pull request, and the job's summary.

use std::io::{self, Write};

use super::{Repository, code, printable};
use crate::base::diagnostic::Severity;
use crate::base::wording;
use crate::lint::{Report, Reported};

/// GitHub drops a summary of more than 1 MiB.
const MAX_LISTED: usize = 300;

/// The worst come first, since GitHub shows only so many.
fn worst_first(report: &Report) -> Vec<&Reported> {
    let mut findings: Vec<&Reported> = report.findings.iter().collect();
    findings.sort_by_key(|reported| std::cmp::Reverse(reported.finding.severity));
    findings
}

pub fn annotations(out: &mut dyn Write, repository: &Repository, report: &Report) -> io::Result<()> {
    for reported in worst_first(report) {
        let level = match reported.finding.severity {
            Severity::Note => "notice",
            other => other.name(),
        };
        let (place, end) = repository.locate(reported.finding.span);
        let file = escape_property(&place.file);
        let line = place.line;
        let column = place.column;
        let title = escape_property(&reported.rule);
        // The job's log shows only the text, so that names the place too.
        let text = escape_data(&repository.describe(reported));
        writeln!(
            out,
            "::{level} file={file},line={line},endLine={line},col={column},endColumn={end},title={title}::{text}"
        )?;
    }
    Ok(())
}

/// Escapes the text of a workflow command.
fn escape_data(text: &str) -> String {
    printable(text).replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

/// Escapes the value of a workflow command's property, such as `file`.
fn escape_property(text: &str) -> String {
    escape_data(text).replace(':', "%3A").replace(',', "%2C")
}

/// The job's summary in Markdown. All that comes from the repository stands in code spans.
pub fn summary(repository: &Repository, report: &Report) -> String {
    let mut text = format!("### seaworthy lint\n\n{}\n\n", super::totals(report));

    for Reported { rule, finding, .. } in worst_first(report).into_iter().take(MAX_LISTED) {
        let (place, _) = repository.locate(finding.span);
        let severity = finding.severity.name();
        let place = code(&format!("{}:{}", place.file, place.line));
        text += &format!("- **{severity}** {} at {place}\n  - {}\n", code(rule), code(&finding.message));
        text.extend(finding.help.iter().map(|help| format!("  - help: {}\n", code(help))));
    }
    text += &end_of_list(report.findings.len());
    if !report.unchecked.is_empty() {
        let causes = super::unchecked::causes(&report.unchecked);
        text +=
            &format!("<details><summary>{}</summary>\n\n", wording::count(report.unchecked.len(), "unchecked input"));
        for cause in causes.iter().take(MAX_LISTED) {
            text += &format!("- {}\n", code(&super::unchecked::line(repository.files, &report.hidden, cause)));
        }
        text += &format!("{}</details>\n\n", end_of_list(causes.len()));
    }
    text
}

/// Ends a Markdown list that should have had `count` items.
fn end_of_list(count: usize) -> String {
    match count.saturating_sub(MAX_LISTED) {
        0 => "\n".to_owned(),
        more => format!("\nAnd {more} more.\n\n"),
    }
}
