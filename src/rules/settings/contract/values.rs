//! Judges the value of one setting: its format, its schema and its default.

use super::places::{self, Item};
use crate::analysis::contract::{Format, Setting, Violation};
use crate::base::diagnostic::{Finding, Subject};
use crate::base::source::{Files, Span};
use crate::base::yaml::Node;
use crate::kube::placeholder::is_filled_by_deployer;
use crate::model::Text;

/// The value, unless it is only known at run time.
pub fn known(text: &Text) -> Option<&Node> {
    // A document may have such marks as data, but a single line is waiting for some tool.
    text.value.as_ref().filter(|value| !is_filled_by_deployer(value.text()) || value.text().trim_end().contains('\n'))
}

/// The result is the value to compare with other objects'.
pub fn check(
    files: &Files,
    setting: &Setting,
    holder: &Subject,
    item: &Item,
    findings: &mut Vec<Finding>,
) -> Option<Node> {
    let written = known(&item.text)?;
    let is_secret = item.text.is_secret;
    let subject = format!("the {} `{}` of {holder}", setting.place, item.name);
    let mut report = |code: &'static str, field: Option<&str>, span: Span, fault: String, rule: Span| {
        let names: Vec<&str> = [setting.place.noun(), &item.name].into_iter().chain(field).collect();
        let finding = Finding::error(span.or(item.text.span), format!("{subject} {fault}"))
            .about(holder.clone())
            .key(code, &names);
        findings.push(finding.label(rule, format!("required for \"{}\"", setting.name)).cause(fault));
    };
    let is_document = setting.inner.is_some() || setting.schema.as_ref().is_some_and(|schema| schema.wants_a_document);
    let stated = setting.format.as_ref().map(|format| (format.value, format.span));
    let mut value = written.clone();
    if let Some((format, rule)) = stated.or(is_document.then_some((Format::Yaml, setting.key.span))) {
        match format.read(files, written) {
            Ok(read) => value = read,
            Err((span, reason)) => {
                // A parser's message may quote its input.
                let reason = if is_secret && format == Format::Yaml { String::new() } else { format!(": {reason}") };
                report("wrong-format", None, span, format!("is not {format}{reason}"), rule);
                return None;
            }
        }
    }
    if let Some(inner) = &setting.inner {
        let Some(found) = places::select(&value, &inner.value).first().map(|found| (*found).clone()) else {
            if !setting.is_optional {
                report(
                    "missing-field",
                    Some(&inner.value),
                    item.text.span,
                    format!("has no field `{}`", inner.value),
                    inner.span,
                );
            }
            return None;
        };
        value = found;
    }
    if let Some(schema) = &setting.schema {
        for Violation { span, pointer, message } in schema.violations(&value, is_secret) {
            let (code, fault) = match &pointer {
                Some(pointer) => ("field-against-schema", format!("does not fit its schema: at {pointer}, {message}")),
                None => ("value-against-schema", format!("does not fit its schema: {message}")),
            };
            report(code, pointer.as_deref(), span, fault, schema.span);
        }
    }
    if let Some(default) = setting.default.as_ref().filter(|it| !is_same(it, &value) && !is_same(it, written)) {
        let fault = match (shown(&value, is_secret), shown(default, is_secret)) {
            (Some(value), Some(default)) => format!("is {value}, but its default is {default}"),
            _ => "differs from its default".to_owned(),
        };
        report("not-default", None, value.span, fault, default.span);
    }
    Some(value)
}

/// `5` and `"5"` are the same, since most places hold only text.
pub fn is_same(a: &Node, b: &Node) -> bool {
    a == b || a.as_str().zip(b.as_str()).is_some_and(|(a, b)| a.trim_end_matches('\n') == b.trim_end_matches('\n'))
}

/// The value in backticks, if it is short and cannot hold a password.
pub fn shown(value: &Node, is_secret: bool) -> Option<String> {
    let is_harmless = |text: &&str| text.len() <= 80 && !text.contains(['\n', '@']) && !text.contains("password");
    value.as_str().filter(|text| !is_secret && is_harmless(text)).map(|text| format!("`{text}`"))
}
