//! Goes over an object and its schema side by side.

use std::fmt::Write as _;

use super::{SchemaError, SchemaErrorKind, defaults};
use crate::base::diagnostic::{Finding, Severity};
use crate::base::source::{Files, Span};
use crate::base::yaml::{Entry, Node, Value};
use crate::kube::is_placeholder;
use crate::kube::schema::{Dialect, Others, Schema};

const MAX_VIOLATIONS: usize = 100;

/// An object, with what depends on who applies it.
pub struct Subject<'a> {
    pub files: &'a Files,
    pub object: &'a Node,
    pub title: &'a dyn Fn() -> String,
    /// The schema of every object's `metadata`.
    pub metadata: &'a Schema,
    /// Whether a Secret's value has gone into a scalar.
    pub holds_secret: &'a dyn Fn(&Node) -> bool,
    /// It may be a patch, or made from values that are not all known, so nothing is missing from it.
    pub is_fragment: bool,
    /// Server-side apply does not drop a null first.
    pub is_applied_server_side: bool,
    /// The cluster is newer than the schema, and may know more fields.
    pub is_newer: bool,
}

impl Subject<'_> {
    pub(super) fn is_secret(&self) -> bool {
        self.object["kind"].text() == "Secret"
    }
}

#[derive(Default)]
pub struct Verdict {
    pub violations: Vec<SchemaError>,
    /// Each check that could not be made, with the reason.
    pub skipped: Vec<(Span, String)>,
}

#[derive(Clone, Copy)]
pub(super) enum Step<'a> {
    Root,
    Key(&'a Entry),
    Index(usize),
}

#[derive(Clone, Copy)]
pub(super) struct Frame<'a> {
    pub step: Step<'a>,
    pub node: &'a Node,
    pub schema: &'a Schema,
}

pub(super) struct Walk<'a> {
    pub subject: &'a Subject<'a>,
    /// From the object down to the node available.
    pub trail: Vec<Frame<'a>>,
    pub verdict: Verdict,
    /// While a branch is tried, whether it has failed. Nothing is reported then.
    pub trial: Option<bool>,
    pub branches: usize,
    pub branch_depth: usize,
    /// Before it drops a status, the server looks only for unknown fields in it.
    is_in_dropped_status: bool,
    /// Fields that some unknown field was meant to be, and that are therefore not missing too.
    pub meant: Vec<String>,
    /// What is missing, by its path. It is reported last, when `meant` is complete.
    pub missing: Vec<(String, Finding)>,
    /// The nodes that have CEL rules, each with the way to it.
    pub ruled: Vec<Vec<Frame<'a>>>,
    /// The server runs no CEL rule on an object with such a fault.
    pub blocks_rules: bool,
}

/// `drops_status` is for a custom kind whose status is a subresource.
pub fn check(subject: &Subject, schema: &Schema, drops_status: bool) -> Verdict {
    let mut root = subject.object.clone();
    let is_encrypted = root["sops"].get("mac").is_some();
    for (field, _) in [("sops", is_encrypted), ("status", drops_status)].into_iter().filter(|(_, drops)| *drops) {
        if root.get(field).is_some() {
            root.make_map(&[], Span::NONE).remove(field);
        }
    }
    if schema.dialect != Dialect::Go {
        root = defaults::settle(&root, schema, subject.is_applied_server_side).unwrap_or(root);
    }
    let mut walk = Walk {
        subject,
        trail: Vec::with_capacity(16),
        verdict: Verdict::default(),
        trial: None,
        branches: 0,
        branch_depth: 0,
        is_in_dropped_status: false,
        meant: Vec::new(),
        missing: Vec::new(),
        ruled: Vec::new(),
        blocks_rules: false,
    };
    walk.descend(Step::Root, &root, schema);
    for (path, finding) in std::mem::take(&mut walk.missing) {
        if !walk.meant.iter().any(|meant| meant.starts_with(&path)) {
            walk.report(SchemaErrorKind::MissingField, |_| finding);
        }
    }
    if let Some((entry, own)) = subject.object.entry("status").zip(schema.child("status")).filter(|_| drops_status) {
        walk.is_in_dropped_status = true;
        walk.trail.push(Frame { step: Step::Root, node: &root, schema });
        walk.descend(Step::Key(entry), &entry.value, own);
        walk.is_in_dropped_status = false;
    }
    walk.run_rules();
    walk.verdict
}

impl<'a> Walk<'a> {
    pub fn here(&self) -> Frame<'a> {
        self.trail[self.trail.len() - 1]
    }

    pub fn is_trial(&self) -> bool {
        self.trial.is_some()
    }

    pub fn report(&mut self, flaw: SchemaErrorKind, finding: impl FnOnce(&mut Self) -> Finding) {
        if let Some(has_failed) = &mut self.trial {
            *has_failed = true;
        } else if self.verdict.violations.len() < MAX_VIOLATIONS
            && (!self.is_in_dropped_status || flaw == SchemaErrorKind::UnknownField)
        {
            let finding = finding(self);
            self.blocks_rules |= flaw != SchemaErrorKind::InvalidValue && finding.severity == Severity::Error;
            self.verdict.violations.push(SchemaError { flaw, finding });
        }
    }

    /// An error about the node available. `complaint` reads on from its path.
    pub fn error(&self, span: Span, complaint: &str) -> Finding {
        let title = (self.subject.title)();
        let path = self.path(self.trail.len());
        let message =
            if path.is_empty() { format!("{title} {complaint}") } else { format!("{title}: {path} {complaint}") };
        Finding::error(span.or(self.place()), message).cause(complaint)
    }

    /// Such as `spec.ports[0].name`, for the first `depth` frames.
    pub fn path(&self, depth: usize) -> String {
        let mut path = String::new();
        for frame in &self.trail[..depth] {
            let _ = match frame.step {
                Step::Root => Ok(()),
                Step::Index(index) => write!(path, "[{index}]"),
                Step::Key(entry) if entry.key.contains('.') => write!(path, "[{}]", entry.key),
                Step::Key(entry) => write!(path, "{}{}", if path.is_empty() { "" } else { "." }, entry.key),
            };
        }
        path
    }

    /// The line that stands for the node available. A default has none, so that of what holds it does.
    pub fn place(&self) -> Span {
        let own = |frame: &Frame| match frame.step {
            Step::Root => Span::NONE,
            Step::Key(entry) if entry.value.as_str().is_some() => entry.value.span.or(entry.key_span),
            Step::Key(entry) => entry.key_span.or(entry.value.span),
            Step::Index(_) => frame.node.entries().first().map_or(frame.node.span, Entry::span),
        };
        self.trail
            .iter()
            .rev()
            .map(own)
            .find(|span| !span.is_none())
            .unwrap_or_else(|| self.subject.object.span_of("kind"))
    }

    /// The scalar's text, if a message may repeat it.
    pub fn public<'n>(&self, node: &'n Node) -> Option<&'n str> {
        let text = node.as_str().filter(|text| text.len() <= 80 && !text.contains('\n'))?;
        let is_in_metadata =
            matches!(self.trail.get(1), Some(Frame { step: Step::Key(entry), .. }) if entry.key == "metadata");
        let is_secret = (self.subject.is_secret() && !is_in_metadata) || (self.subject.holds_secret)(node);
        (!is_secret).then_some(text)
    }

    fn descend(&mut self, step: Step<'a>, node: &'a Node, schema: &'a Schema) {
        self.trail.push(Frame { step, node, schema });
        self.visit(node, schema);
        self.trail.pop();
    }

    pub fn visit(&mut self, node: &'a Node, schema: &'a Schema) {
        if !self.is_in_dropped_status && !self.check_type(node, schema) {
            // `nullable` does not add null to an `enum`.
            let values = schema.limits.iter().find(|limit| limit.key == "enum");
            if let Some(values) = values.filter(|_| node.is_null() && schema.nullable && !self.subject.is_fragment) {
                self.check_limit(node, schema, values);
            }
            return;
        }
        match &node.value {
            Value::Scalar(_) => self.check_format(node, schema),
            Value::Map(_) => self.visit_map(node, schema),
            Value::List(items) => {
                if let Some(item_schema) = schema.item() {
                    for (index, item) in (0..).zip(items.iter()) {
                        self.descend(Step::Index(index), item, item_schema);
                    }
                }
                self.check_repeats(node, schema);
            }
        }
        for limit in schema.limits.iter() {
            self.check_limit(node, schema, limit);
        }
        for choice in schema.choices.iter() {
            self.check_choice(node, choice);
        }
        if !schema.rules.is_empty() && !self.is_trial() && !self.is_in_dropped_status {
            self.ruled.push(self.trail.clone());
        }
    }

    fn visit_map(&mut self, node: &'a Node, schema: &'a Schema) {
        for entry in node.entries() {
            let is_own = schema.is_resource && matches!(entry.key.as_str(), "apiVersion" | "kind" | "metadata");
            if is_own && entry.key == "metadata" {
                self.descend(Step::Key(entry), &entry.value, self.subject.metadata);
                // This is all that a CRD may restrict of an object's own metadata.
                let own = schema.child("metadata").filter(|_| entry.value.as_map().is_some());
                for field in ["name", "generateName"].iter().filter_map(|name| entry.value.entry(name)) {
                    if let Some((own, limits)) = own.and_then(|own| Some((own, own.field(&field.key)?))) {
                        self.trail.push(Frame { step: Step::Key(entry), node: &entry.value, schema: own });
                        self.descend(Step::Key(field), &field.value, limits.schema.get());
                        self.trail.pop();
                    }
                }
            } else if is_own && self.trail.len() > 1 && !self.is_trial() {
                schema.child(&entry.key).into_iter().for_each(|it| self.descend(Step::Key(entry), &entry.value, it));
                self.check_embedded_type(entry);
            } else if let Some(child) = schema.child(&entry.key) {
                self.descend(Step::Key(entry), &entry.value, child);
            } else if matches!(schema.others, Others::Refused) && !is_own && !is_placeholder(&entry.key) {
                self.unknown_field(entry);
            }
        }
        self.check_required(node, schema);
    }
}
