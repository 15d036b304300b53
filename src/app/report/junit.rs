//! `--format junit`: a suite for each file, with a failed case for each finding and a skipped one for
//! each unchecked input.

use std::collections::BTreeMap;
use std::io::{self, Write};

use super::{Place, Repository, one_line, printable};
use crate::lint::Report;

struct Case {
    is_skipped: bool,
    xml: String,
}

pub fn write(out: &mut dyn Write, repository: &Repository, report: &Report) -> io::Result<()> {
    let mut suites: BTreeMap<String, Vec<Case>> = BTreeMap::new();
    let mut add = |Place { file, line, column }: Place, name: &str, is_skipped: bool, body: String| {
        let name = attribute(&format!("{name} at {line}:{column}"));
        let shown = attribute(&file);
        let start = format!(r#"<testcase name="{name}" classname="{shown}" file="{shown}" line="{line}">"#);
        suites
            .entry(file)
            .or_default()
            .push(Case { is_skipped, xml: format!("{start}\n      {body}\n    </testcase>") });
    };
    for reported in &report.findings {
        let finding = &reported.finding;
        let text = escape(&printable(&repository.describe(reported)));
        let severity = finding.severity.name();
        let message = attribute(&finding.message);
        let body = format!(r#"<failure type="{severity}" message="{message}">{text}</failure>"#);
        add(repository.locate(finding.span).0, &reported.rule, false, body);
    }
    for item in &report.unchecked {
        let body = format!(r#"<skipped message="{}"/>"#, attribute(&format!("{}; {}", item.reason, item.remedy)));
        add(repository.locate(item.span).0, &item.what, true, body);
    }
    // Some readers take a report in which nothing ran for a failure.
    if report.findings.is_empty() {
        let xml = r#"<testcase name="no findings" classname="seaworthy"/>"#.to_owned();
        suites.entry("seaworthy".to_owned()).or_default().push(Case { is_skipped: false, xml });
    }
    let counts = |cases: Vec<&Case>| {
        let skipped = cases.iter().filter(|case| case.is_skipped).count();
        let failures = if report.findings.is_empty() { 0 } else { cases.len() - skipped };
        format!(r#"tests="{}" failures="{failures}" errors="0" skipped="{skipped}""#, cases.len())
    };
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(out, r#"<testsuites name="seaworthy" {}>"#, counts(suites.values().flatten().collect()))?;
    for (file, cases) in &suites {
        writeln!(out, r#"  <testsuite name="{}" {}>"#, attribute(file), counts(cases.iter().collect()))?;
        cases.iter().try_for_each(|case| writeln!(out, "    {}", case.xml))?;
        writeln!(out, "  </testsuite>")?;
    }
    writeln!(out, "</testsuites>")
}

fn attribute(text: &str) -> String {
    escape(&one_line(text)).replace('"', "&quot;")
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
