//! `--format junit`: a suite for each file, with a failed case for each finding and a skipped one for
//! each unchecked input.

use std::collections::BTreeMap;
use std::io::{self, Write};

use super::{Place, Repository, one_line, printable};
use crate::lint::Report;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Passed,
    Failed,
    Skipped,
}

struct Case {
    outcome: Outcome,
    xml: String,
}

/// The cases, by the name of their suite.
type Suites = BTreeMap<String, Vec<Case>>;

pub fn write(out: &mut dyn Write, repository: &Repository, report: &Report) -> io::Result<()> {
    let suites = suites(repository, report);
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(out, r#"<testsuites name="seaworthy" {}>"#, counts(suites.values().flatten()))?;
    for (file, cases) in &suites {
        writeln!(out, r#"  <testsuite name="{}" {}>"#, attribute(file), counts(cases.iter()))?;
        for case in cases {
            writeln!(out, "    {}", case.xml)?;
        }
        writeln!(out, "  </testsuite>")?;
    }
    writeln!(out, "</testsuites>")
}

fn suites(repository: &Repository, report: &Report) -> Suites {
    let mut suites = Suites::new();
    for reported in &report.findings {
        let finding = &reported.finding;
        let text = escape(&printable(&repository.describe(reported)));
        let severity = finding.severity.name();
        let message = attribute(&finding.message);
        let body = format!(r#"<failure type="{severity}" message="{message}">{text}</failure>"#);
        add_case(&mut suites, repository.locate(finding.span).0, &reported.rule, Outcome::Failed, &body);
    }
    for item in &report.unchecked {
        let body = format!(r#"<skipped message="{}"/>"#, attribute(&format!("{}; {}", item.reason, item.remedy)));
        add_case(&mut suites, repository.locate(item.span).0, &item.what, Outcome::Skipped, &body);
    }
    // Some readers take a report in which nothing ran for a failure.
    if report.findings.is_empty() {
        let xml = r#"<testcase name="no findings" classname="seaworthy"/>"#.to_owned();
        suites.entry("seaworthy".to_owned()).or_default().push(Case { outcome: Outcome::Passed, xml });
    }
    suites
}

fn add_case(suites: &mut Suites, Place { file, line, column }: Place, name: &str, outcome: Outcome, body: &str) {
    let name = attribute(&format!("{name} at {line}:{column}"));
    let shown = attribute(&file);
    let start = format!(r#"<testcase name="{name}" classname="{shown}" file="{shown}" line="{line}">"#);
    suites.entry(file).or_default().push(Case { outcome, xml: format!("{start}\n      {body}\n    </testcase>") });
}

/// The attributes that count these cases.
fn counts<'a>(cases: impl Iterator<Item = &'a Case> + Clone) -> String {
    let failures = cases.clone().filter(|case| case.outcome == Outcome::Failed).count();
    let skipped = cases.clone().filter(|case| case.outcome == Outcome::Skipped).count();
    format!(r#"tests="{}" failures="{failures}" errors="0" skipped="{skipped}""#, cases.count())
}

fn attribute(text: &str) -> String {
    escape(&one_line(text)).replace('"', "&quot;")
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
