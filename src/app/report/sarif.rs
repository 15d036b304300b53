//! `--format sarif`: SARIF 2.1.0, as code scanning services read it.

use std::io::{self, Write};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::{Repository, printable, write_json};
use crate::base::diagnostic::Unchecked;
use crate::base::lock::Digest;
use crate::base::source::Span;
use crate::lint::{Fingerprint, Report, Reported};
use crate::rules::{Check, OwnedRule, Rule};

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

pub fn write(out: &mut dyn Write, repository: &Repository, report: &Report) -> io::Result<()> {
    let rules: Vec<Rule> = report
        .rules
        .iter()
        .map(OwnedRule::as_rule)
        .filter(|rule| report.findings.iter().any(|it| it.rule == rule.name))
        .collect();
    let mut seen: FxHashMap<String, usize> = FxHashMap::default();
    let mut results = Vec::new();
    for reported in &report.findings {
        let digest = digest(Fingerprint::of(repository.files, reported));
        let count = seen.entry(digest.clone()).or_default();
        *count += 1;
        let index = rules.iter().position(|rule| rule.name == reported.rule);
        results.push(result(repository, reported, index, &format!("{digest}:{count}")));
    }
    let notifications: Vec<Value> = report.unchecked.iter().map(|item| notification(repository, item)).collect();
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

/// Code scanning follows an alert by this, so what goes into it must not change.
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

fn result(repository: &Repository, reported: &Reported, index: Option<usize>, fingerprint: &str) -> Value {
    let Reported { rule, finding, targets, .. } = reported;
    let related = (1..).zip(&finding.labels).map(|(id, label)| {
        let mut related = location(repository, label.span);
        related["id"] = id.into();
        related["message"] = message(&label.message);
        related
    });
    let lines: Vec<String> = [super::one_line(&finding.message)].into_iter().chain(super::advice(finding)).collect();
    json!({
        "ruleId": rule,
        "ruleIndex": index,
        "level": finding.severity,
        "message": message(&lines.join("\n")),
        "locations": [location(repository, finding.span)],
        "relatedLocations": related.collect::<Vec<_>>(),
        "partialFingerprints": {"seaworthy/v2": fingerprint},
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
