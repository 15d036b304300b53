//! Judges the value of one setting: its format, its schema and its default.

use crate::analysis::contract::places::Item;
use crate::analysis::contract::{Format, Setting, Violation, field_path, values};
use crate::base::diagnostic::{Finding, Subject};
use crate::base::source::{Files, Span};
use crate::base::yaml::Node;

/// Checks one item of one object against its setting.
pub struct ValueCheck<'a> {
    pub files: &'a Files,
    pub setting: &'a Setting,
    pub holder: &'a Subject,
    pub item: &'a Item,
    pub findings: &'a mut Vec<Finding>,
}

/// How a value breaks the contract.
struct Breach<'a> {
    code: &'static str,
    /// The field at fault, if the value is a document.
    field: Option<&'a str>,
    span: Span,
    /// Reads on from "the key `a` of ConfigMap b".
    description: String,
    /// The line of the contract that is broken.
    demand: Span,
}

impl ValueCheck<'_> {
    /// Returns the value, to be compared with that of other objects. None if it is unknown or unreadable.
    pub fn run(mut self) -> Option<Node> {
        let written = values::known(&self.item.text)?;
        let parsed = self.parse(written)?;
        let value = self.select_inner(parsed)?;
        self.check_schema(&value);
        self.check_default(written, &value);
        Some(value)
    }

    /// Reads the text in the setting's format. A setting that looks inside the text implies YAML.
    fn parse(&mut self, written: &Node) -> Option<Node> {
        let setting = self.setting;
        let is_document =
            setting.inner.is_some() || setting.schema.as_ref().is_some_and(|schema| schema.wants_a_document);
        let (format, demand) = match &setting.format {
            Some(format) => (format.value, format.span),
            None if is_document => (Format::Yaml, setting.key.span),
            None => return Some(written.clone()),
        };
        let (span, reason) = match format.read(self.files, written) {
            Ok(parsed) => return Some(parsed),
            Err(error) => error,
        };
        // The YAML parser's message may quote its input.
        let description = if self.item.text.is_secret && format == Format::Yaml {
            format!("is not {format}")
        } else {
            format!("is not {format}: {reason}")
        };
        self.report(Breach { code: "wrong-format", field: None, span, description, demand });
        None
    }

    fn select_inner(&mut self, document: Node) -> Option<Node> {
        let Some(inner) = &self.setting.inner else { return Some(document) };
        let found = field_path::select(&document, &inner.value).first().copied().cloned();
        if found.is_none() && !self.setting.is_optional {
            self.report(Breach {
                code: "missing-field",
                field: Some(&inner.value),
                span: self.item.text.span,
                description: format!("has no field `{}`", inner.value),
                demand: inner.span,
            });
        }
        found
    }

    fn check_schema(&mut self, value: &Node) {
        let Some(schema) = &self.setting.schema else { return };
        for Violation { span, pointer, message } in schema.violations(value, self.item.text.is_secret) {
            let (code, description) = match &pointer {
                Some(pointer) => ("field-against-schema", format!("does not fit its schema: at {pointer}, {message}")),
                None => ("value-against-schema", format!("does not fit its schema: {message}")),
            };
            self.report(Breach { code, field: pointer.as_deref(), span, description, demand: schema.span });
        }
    }

    fn check_default(&mut self, written: &Node, value: &Node) {
        let Some(default) = &self.setting.default else { return };
        if values::is_same(default, value) || values::is_same(default, written) {
            return;
        }
        let is_secret = self.item.text.is_secret;
        let description = match (values::quoted(value, is_secret), values::quoted(default, is_secret)) {
            (Some(value), Some(default)) => format!("is {value}, but its default is {default}"),
            _ => "differs from its default".to_owned(),
        };
        self.report(Breach { code: "not-default", field: None, span: value.span, description, demand: default.span });
    }

    fn report(&mut self, breach: Breach) {
        let place = self.setting.place.noun();
        let name = self.item.name.as_str();
        let mut key_names = vec![place, name];
        key_names.extend(breach.field);
        let message = format!("the {place} `{name}` of {} {}", self.holder, breach.description);
        let finding = Finding::error(breach.span.or(self.item.text.span), message)
            .about(self.holder.clone())
            .key(breach.code, &key_names)
            .label(breach.demand, format!("required for \"{}\"", self.setting.name))
            .cause(breach.description);
        self.findings.push(finding);
    }
}
