//! `--format json`. Fields may be added, and none is ever renamed or removed.

use std::collections::BTreeSet;
use std::io::{self, Write};

use serde::Serialize;

use super::Place;
use crate::base::diagnostic::{Key, Safety, Severity, Subject};
use crate::base::source::Files;
use crate::lint::{Report, Reported};

#[derive(Serialize)]
struct Document<'a> {
    version: u32,
    findings: Vec<Finding<'a>>,
    unchecked: Vec<Unchecked<'a>>,
    summary: Summary,
}

#[derive(Serialize)]
struct Finding<'a> {
    rule: &'a str,
    severity: Severity,
    subject: Option<&'a Subject>,
    key: Option<&'a Key>,
    message: &'a str,
    help: Option<&'a str>,
    notes: &'a [String],
    assumptions: Vec<Assumption>,
    #[serde(flatten)]
    place: Place,
    targets: &'a BTreeSet<String>,
    labels: Vec<Label<'a>>,
    fix: Option<Fix<'a>>,
}

#[derive(Serialize)]
struct Assumption {
    /// The key of the config that settles it.
    key: &'static str,
    text: String,
}

#[derive(Serialize)]
struct Fix<'a> {
    title: &'a str,
    safety: Safety,
}

#[derive(Serialize)]
struct Label<'a> {
    #[serde(flatten)]
    place: Place,
    message: &'a str,
}

#[derive(Serialize)]
struct Unchecked<'a> {
    what: &'a str,
    reason: &'a str,
    /// What could not be looked up because of it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    hides: Vec<&'a str>,
    help: &'a str,
    #[serde(flatten)]
    place: Place,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Summary {
    targets: usize,
    objects: usize,
    errors: usize,
    warnings: usize,
    unchecked: usize,
    ignored: usize,
    baselined: usize,
    accepted: usize,
    units: usize,
    rendered: usize,
    validated: usize,
    not_deployed: usize,
}

impl<'a> Finding<'a> {
    fn new(files: &Files, Reported { rule, finding, targets, .. }: &'a Reported) -> Finding<'a> {
        let labels =
            finding.labels.iter().map(|label| Label { place: Place::of(files, label.span), message: &label.message });
        let assumptions = finding.assumptions.iter().map(|it| Assumption { key: it.key(), text: it.to_string() });
        Finding {
            rule,
            severity: finding.severity,
            subject: finding.subject.as_ref(),
            key: finding.key.as_ref(),
            message: &finding.message,
            help: finding.help.as_deref(),
            notes: &finding.notes,
            assumptions: assumptions.collect(),
            place: Place::of(files, finding.span),
            targets,
            labels: labels.collect(),
            fix: finding.fix.as_ref().map(|fix| Fix { title: &fix.title, safety: fix.safety }),
        }
    }
}

pub fn write(out: &mut dyn Write, files: &Files, report: &Report) -> io::Result<()> {
    let unchecked = report.unchecked.iter().map(|item| Unchecked {
        what: &item.what,
        reason: &item.reason,
        hides: report.hidden.of(&[item]),
        help: item.remedy,
        place: Place::of(files, item.span),
    });
    let coverage = report.coverage.unwrap_or_default();
    let document = Document {
        version: 1,
        findings: report.findings.iter().map(|reported| Finding::new(files, reported)).collect(),
        unchecked: unchecked.collect(),
        summary: Summary {
            targets: report.targets,
            objects: report.objects,
            errors: report.count(Severity::Error),
            warnings: report.count(Severity::Warning),
            unchecked: report.unchecked.len(),
            ignored: report.left_out.ignored,
            baselined: report.left_out.in_baseline,
            accepted: report.left_out.accepted,
            units: coverage.units,
            rendered: coverage.rendered,
            validated: coverage.validated,
            not_deployed: coverage.not_deployed,
        },
    };
    super::write_json(out, &document)
}
