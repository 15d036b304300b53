//! `--format sarif`: SARIF 2.1.0, as code scanning services read it.

use std::io::{self, Write};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::{Repository, line_hash, printable, write_json};
use crate::base::diagnostic::Unchecked;
use crate::base::lock::Digest;
use crate::base::source::{FileId, Span};
use crate::base::wording;
use crate::lint::{Fingerprint, Report, Reported};
use crate::rules::{Check, OwnedRule, Rule};

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// GitHub refuses a run with more results.
const MAX_RESULTS: usize = 25_000;
/// GitHub shows no more locations of a result, and refuses one with ten times as many.
const MAX_LOCATIONS: usize = 100;

pub fn write(out: &mut dyn Write, repository: &Repository, report: &Report) -> io::Result<()> {
    let rules: Vec<Rule> = report
        .rules
        .iter()
        .map(OwnedRule::as_rule)
        .filter(|rule| report.findings.iter().any(|it| it.rule == rule.name))
        .collect();
    let mut seen: FxHashMap<String, usize> = FxHashMap::default();
    let mut results = Vec::new();
    let mut line_hashes: FxHashMap<FileId, Vec<String>> = FxHashMap::default();
    let kept = most_severe(&report.findings, MAX_RESULTS);
    for (&reported, fingerprint) in kept.iter().zip(Fingerprint::of_each(repository.files, kept.iter().copied())) {
        let digest = digest(fingerprint);
        let count = seen.entry(digest.clone()).or_default();
        *count += 1;
        let mut fingerprints = json!({"seaworthy/v2": format!("{digest}:{count}")});
        let span = reported.finding.span;
        // A hash of a few lines would give a short secret in them away.
        if let Some((file, text)) = repository.files.of(span).zip(reported.masked_text()) {
            let hashes = line_hashes.entry(file.id).or_insert_with(|| line_hash::of_lines(text));
            if let Some(hash) = hashes.get(file.position(span.start as usize).line - 1) {
                fingerprints["primaryLocationLineHash"] = hash.as_str().into();
            }
        }
        let index = rules.iter().position(|rule| rule.name == reported.rule);
        results.push(result(repository, reported, index, fingerprints));
    }
    let mut notifications: Vec<Value> = report.unchecked.iter().map(|item| notification(repository, item)).collect();
    if kept.len() < report.findings.len() {
        let left_out = wording::count(report.findings.len() - kept.len(), "finding");
        let text = format!("left out: {left_out}, since code scanning takes {MAX_RESULTS}; `--format json` has all");
        notifications.insert(0, json!({"level": "warning", "message": message(&text)}));
    }
    let driver = json!({
        "name": "seaworthy",
        "version": env!("CARGO_PKG_VERSION"),
        "semanticVersion": env!("CARGO_PKG_VERSION"),
        "rules": rules.iter().map(descriptor).collect::<Vec<_>>(),
    });
    let run = json!({
        "tool": {"driver": driver},
        "columnKind": "unicodeCodePoints",
        "invocations": [{"executionSuccessful": true, "toolExecutionNotifications": notifications}],
        "results": results,
    });
    write_json(out, &json!({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}))
}

/// At most `count` findings, in their order.
fn most_severe(findings: &[Reported], count: usize) -> Vec<&Reported> {
    let mut kept: Vec<(usize, &Reported)> = findings.iter().enumerate().collect();
    kept.sort_by_key(|(_, reported)| std::cmp::Reverse(reported.finding.severity));
    kept.truncate(count);
    kept.sort_by_key(|(position, _)| *position);
    kept.into_iter().map(|(_, reported)| reported).collect()
}

/// Other services than GitHub follow an alert by this, so what goes into it must not change.
fn digest(Fingerprint { file, rule, subject, key, context }: Fingerprint) -> String {
    let parts = [file, rule, subject.unwrap_or_default(), key, context];
    Digest::of(parts.join("\0").as_bytes()).hex()[..32].to_owned()
}

fn notification(repository: &Repository, Unchecked { what, reason, remedy, span }: &Unchecked) -> Value {
    let text = format!("unchecked: {what}: {reason}\nhelp: {remedy}");
    json!({"level": "note", "message": message(&text), "locations": [location(repository, *span)]})
}

fn descriptor(rule: &Rule) -> Value {
    let mut help = message(rule.page);
    // A policy's page may come from the repository.
    if !matches!(rule.check, Check::Policy) {
        help["markdown"] = without_placeholders(rule.page).into();
    }
    json!({
        "id": rule.name,
        "shortDescription": message(rule.summary()),
        "fullDescription": message(rule.summary()),
        "help": help,
        "defaultConfiguration": {"level": rule.severity()},
        "properties": {"tags": [rule.family()]},
    })
}

fn result(repository: &Repository, reported: &Reported, index: Option<usize>, fingerprints: Value) -> Value {
    let Reported { rule, finding, targets, .. } = reported;
    let related = (1..MAX_LOCATIONS).zip(&finding.labels).map(|(id, label)| {
        let mut related = location(repository, label.span);
        related["id"] = id.into();
        related["message"] = message(&label.message);
        related
    });
    let mut lines: Vec<String> =
        [super::one_line(&finding.message)].into_iter().chain(super::advice(finding)).collect();
    if finding.labels.len() >= MAX_LOCATIONS {
        lines.push(format!("not listed: {}", wording::count(finding.labels.len() + 1 - MAX_LOCATIONS, "more place")));
    }
    json!({
        "ruleId": rule,
        "ruleIndex": index,
        "level": finding.severity,
        "message": message(&lines.join("\n")),
        "locations": [location(repository, finding.span)],
        "relatedLocations": related.collect::<Vec<_>>(),
        "partialFingerprints": fingerprints,
        "properties": {"targets": targets},
    })
}

const ESCAPED_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b'/');

fn location(repository: &Repository, span: Span) -> Value {
    let (place, end) = repository.locate(span);
    let uri = utf8_percent_encode(&place.file, ESCAPED_IN_PATH).to_string();
    json!({"physicalLocation": {
        "artifactLocation": {"uri": uri, "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": place.line, "startColumn": place.column, "endLine": place.line, "endColumn": end},
    }})
}

/// Even in plain text, SARIF reads `[text](target)` as a link.
fn message(text: &str) -> Value {
    let text = without_placeholders(&printable(text));
    let has_link = text.contains("](");
    json!({"text": if has_link { text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]") } else { text }})
}

fn without_placeholders(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}")
}

#[cfg(test)]
mod tests {
    use crate::analysis::Analysis;
    use crate::testing::with_project;

    #[test]
    fn a_report_that_is_cut_keeps_its_errors() {
        let project = "#- a/kustomization.yaml\n# seaworthy: ignore[no/such, nor/such]\nresources: [gone.yaml]\n";
        with_project(project, |project| {
            let report = crate::lint::lint(&Analysis::new(project));
            let kept: Vec<&str> = super::most_severe(&report.findings, 2).iter().map(|it| it.rule.as_str()).collect();
            assert_eq!((report.findings.len(), kept), (3, vec!["lint/invalid-ignore", "build/missing-file"]));
        });
    }
}
