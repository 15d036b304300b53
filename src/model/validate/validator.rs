//! Walks an object and its schema side by side. The checks of each keyword are in sibling files.
//!
//! For a custom object, the order of the steps is that of Kubernetes 1.34's
//! apiextensions-apiserver/pkg/registry/customresource/strategy.go.

use std::fmt::Write as _;

use super::defaults::apply_defaults;
use super::error::ShownValue;
use super::{SchemaError, Violation, is_unknown};
use crate::base::diagnostic::Severity;
use crate::base::source::{Files, Span};
use crate::base::typo;
use crate::base::yaml::{Entry, Node, Value};
use crate::kube::placeholder::{is_filled_by_deployer, is_placeholder};
use crate::kube::schema::{Dialect, Others, Schema};

const MAX_VIOLATIONS: usize = 100;
/// A message does not repeat a longer value.
const MAX_SHOWN_BYTES: usize = 80;

/// An object to validate, with what depends on who applies it.
pub struct Input<'a> {
    pub files: &'a Files,
    pub object: &'a Node,
    /// The schema of every object's `metadata`.
    pub metadata: &'a Schema,
    /// Whether a Secret's value has gone into a scalar.
    pub holds_secret: &'a dyn Fn(&Node) -> bool,
    /// The object may be a patch, or made from values that are not all known. So no field is
    /// reported as missing.
    pub is_fragment: bool,
    /// Server-side apply refuses a null that `kubectl apply` would drop.
    pub is_applied_server_side: bool,
    /// The cluster is newer than the schema, and may know more fields.
    pub is_cluster_newer: bool,
}

impl Input<'_> {
    pub(super) fn is_secret(&self) -> bool {
        self.object["kind"].text() == "Secret"
    }
}

#[derive(Default)]
pub struct Verdict {
    pub violations: Vec<Violation>,
    pub skipped: Vec<SkippedCheck>,
    pub blanks: Vec<Blank>,
}

/// A value that is invalid as it stands. It is not reported, since it looks as if someone were to fill it in.
#[derive(Clone, Debug)]
pub struct Blank {
    /// Such as `spec.replicas`.
    pub path: String,
    pub span: Span,
}

/// A check that could not be made.
#[derive(Clone, Debug)]
pub struct SkippedCheck {
    pub span: Span,
    pub reason: String,
}

/// How a node is reached from its parent.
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

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    Reporting,
    /// A branch of `anyOf`, `oneOf` or `not` is being tried, so nothing is reported.
    TryingBranch {
        has_failed: bool,
    },
}

pub(super) struct Validator<'a> {
    pub input: &'a Input<'a>,
    /// From the object down to the current node.
    pub stack: Vec<Frame<'a>>,
    pub verdict: Verdict,
    pub mode: Mode,
    pub branches_tried: usize,
    pub branch_depth: usize,
    /// Before the server drops a status, it looks only for unknown fields in it.
    is_in_dropped_status: bool,
    /// The paths of fields that some unknown field was meant to be. They are not missing too.
    pub intended_paths: Vec<String>,
    /// Each missing field with its path. They are reported last, when `intended_paths` is complete.
    pub missing_fields: Vec<(String, Violation)>,
    /// The stack at each node that has CEL rules.
    pub nodes_with_rules: Vec<Vec<Frame<'a>>>,
    /// The object has an error after which the server runs no CEL rule.
    pub blocks_cel_rules: bool,
}

/// `drops_status` is for a custom kind whose status is a subresource.
pub fn check(input: &Input, schema: &Schema, drops_status: bool) -> Verdict {
    let root = as_validated(input, schema, drops_status);
    let mut validator = Validator::new(input);
    validator.descend(Step::Root, &root, schema);
    validator.report_missing_fields();
    if drops_status
        && let Some(status) = input.object.entry("status")
        && let Some(status_schema) = schema.child("status")
    {
        validator.is_in_dropped_status = true;
        validator.stack.push(Frame { step: Step::Root, node: &root, schema });
        validator.descend(Step::Key(status), &status.value, status_schema);
        validator.is_in_dropped_status = false;
    }
    validator.run_cel_rules();
    validator.verdict
}

/// For a kind without a schema, whose `metadata` is that of every other kind. It may be a tool's config with fields
/// of its own, so an unknown field counts only if it is a typo.
pub fn check_metadata(input: &Input) -> Verdict {
    let mut validator = Validator::new(input);
    if let Some(metadata) = input.object.entry("metadata") {
        validator.stack.push(Frame { step: Step::Root, node: input.object, schema: input.metadata });
        validator.descend(Step::Key(metadata), &metadata.value, input.metadata);
    }
    validator.verdict.violations.retain(|violation| match &violation.error {
        SchemaError::UnknownField(field) => {
            let mut known = ["annotations", "finalizers", "labels", "name", "namespace"].into_iter();
            known.any(|name| typo::is_typo(name, &field.name))
        }
        other => matches!(other, SchemaError::WrongType(_)),
    });
    validator.verdict
}

/// The object as it reaches validation: decrypted, without a dropped status, and with defaults.
fn as_validated(input: &Input, schema: &Schema, drops_status: bool) -> Node {
    let mut root = input.object.clone();
    // An operator that decrypts its own kind has SOPS' data in its schema.
    if root["sops"].get("mac").is_some() && schema.field("sops").is_none() {
        root.make_map(&[], Span::NONE).remove("sops");
    }
    if drops_status && root.get("status").is_some() {
        root.make_map(&[], Span::NONE).remove("status");
    }
    if schema.dialect == Dialect::Go {
        return root;
    }
    apply_defaults(&root, schema, input.is_applied_server_side).unwrap_or(root)
}

impl<'a> Validator<'a> {
    fn new(input: &'a Input<'a>) -> Validator<'a> {
        Validator {
            input,
            stack: Vec::with_capacity(16),
            verdict: Verdict::default(),
            mode: Mode::Reporting,
            branches_tried: 0,
            branch_depth: 0,
            is_in_dropped_status: false,
            intended_paths: Vec::new(),
            missing_fields: Vec::new(),
            nodes_with_rules: Vec::new(),
            blocks_cel_rules: false,
        }
    }

    pub fn current(&self) -> Frame<'a> {
        self.stack[self.stack.len() - 1]
    }

    pub fn is_trying_branch(&self) -> bool {
        self.mode != Mode::Reporting
    }

    /// Notes that the current node is invalid. `describe` is only called if that is reported.
    pub fn report(&mut self, describe: impl FnOnce(&mut Self) -> Violation) {
        if !self.is_in_dropped_status || self.is_trying_branch() {
            self.report_even_in_status(describe);
        }
    }

    /// Like [`Validator::report`], for an error that counts in a dropped status too.
    pub fn report_even_in_status(&mut self, describe: impl FnOnce(&mut Self) -> Violation) {
        if self.is_trying_branch() {
            self.mode = Mode::TryingBranch { has_failed: true };
        } else if self.verdict.violations.len() < MAX_VIOLATIONS {
            let violation = describe(self);
            let is_structural = !matches!(violation.error, SchemaError::InvalidValue(_));
            self.blocks_cel_rules |= is_structural && violation.severity == Severity::Error;
            self.verdict.violations.push(violation);
        }
    }

    /// Notes that the current node would be invalid, but for a placeholder. What a deployer fills in is no guess.
    pub fn pass_over(&mut self, node: &Node, span: Span) {
        let mut is_guess = false;
        node.walk(&mut |part| is_guess |= is_unknown(part) && !is_filled_by_deployer(part.text()));
        if is_guess && !self.is_in_dropped_status && self.verdict.blanks.len() < MAX_VIOLATIONS {
            self.verdict.blanks.push(Blank { path: self.current_path(), span: span.or(self.current_span()) });
        }
    }

    /// An error of the current node.
    pub fn violation(&self, error: SchemaError) -> Violation {
        self.violation_at(Span::NONE, error)
    }

    /// An error of the current node that points at `span`, unless that is none.
    pub fn violation_at(&self, span: Span, error: SchemaError) -> Violation {
        Violation::new(error, self.current_path(), span.or(self.current_span()))
    }

    pub fn current_path(&self) -> String {
        self.path(self.stack.len())
    }

    /// Such as `spec.ports[0].name`, for the first `depth` frames.
    pub fn path(&self, depth: usize) -> String {
        let mut path = String::new();
        for frame in &self.stack[..depth] {
            // Writing to a string cannot fail.
            let _ = match frame.step {
                Step::Root => Ok(()),
                Step::Index(index) => write!(path, "[{index}]"),
                Step::Key(entry) if entry.key.contains('.') => write!(path, "[{}]", entry.key),
                Step::Key(entry) if path.is_empty() => write!(path, "{}", entry.key),
                Step::Key(entry) => write!(path, ".{}", entry.key),
            };
        }
        path
    }

    /// Where the current node is written. A defaulted value has no span, so its parent's is used.
    pub fn current_span(&self) -> Span {
        let innermost = self.stack.iter().rev().map(Frame::span).find(|span| !span.is_none());
        innermost.unwrap_or_else(|| self.input.object.span_of("kind"))
    }

    /// The scalar's text, if a message may repeat it.
    pub fn showable_text<'n>(&self, node: &'n Node) -> Option<&'n str> {
        let text = node.as_str().filter(|text| text.len() <= MAX_SHOWN_BYTES && !text.contains('\n'))?;
        let top_step = self.stack.get(1).map(|frame| frame.step);
        let is_in_metadata = matches!(top_step, Some(Step::Key(entry)) if entry.key == "metadata");
        let is_secret = (self.input.is_secret() && !is_in_metadata) || (self.input.holds_secret)(node);
        (!is_secret).then_some(text)
    }

    pub fn shown_value(&self, node: &Node) -> ShownValue {
        ShownValue { text: self.showable_text(node).map(str::to_owned), span: node.span }
    }

    fn descend(&mut self, step: Step<'a>, node: &'a Node, schema: &'a Schema) {
        self.stack.push(Frame { step, node, schema });
        self.visit(node, schema);
        self.stack.pop();
    }

    pub fn visit(&mut self, node: &'a Node, schema: &'a Schema) {
        if !self.is_in_dropped_status && !self.check_type(node, schema) {
            self.check_null_against_enum(node, schema);
            return;
        }
        match &node.value {
            Value::Scalar(_) => self.check_format(node, schema),
            Value::Map(_) => self.visit_map(node, schema),
            Value::List(_) => self.visit_list(node, schema),
        }
        let earlier_violations = self.verdict.violations.len();
        for limit in &schema.limits {
            // A wrong scalar is one fault, however many limits it breaks.
            if node.as_scalar().is_none() || self.verdict.violations.len() == earlier_violations {
                self.check_limit(node, schema, limit);
            }
        }
        for choice in &schema.choices {
            self.check_choice(node, choice);
        }
        if !schema.rules.is_empty() && !self.is_trying_branch() && !self.is_in_dropped_status {
            self.nodes_with_rules.push(self.stack.clone());
        }
    }

    fn visit_list(&mut self, list: &'a Node, schema: &'a Schema) {
        if let Some(item_schema) = schema.item() {
            for (index, item) in list.items().iter().enumerate() {
                self.descend(Step::Index(index), item, item_schema);
            }
        }
        self.check_duplicate_items(list, schema);
    }

    fn visit_map(&mut self, map: &'a Node, schema: &'a Schema) {
        for entry in map.entries() {
            let is_type_meta = schema.is_resource && matches!(entry.key.as_str(), "apiVersion" | "kind");
            if schema.is_resource && entry.key == "metadata" {
                self.visit_metadata(entry, schema);
                continue;
            }
            if let Some(child) = schema.child(&entry.key) {
                self.descend(Step::Key(entry), &entry.value, child);
            } else if matches!(schema.others, Others::Refused) && !is_type_meta && !is_placeholder(&entry.key) {
                self.report_unknown_field(entry);
            }
            if is_type_meta && self.stack.len() > 1 && !self.is_trying_branch() {
                self.check_embedded_type_meta(entry);
            }
        }
        self.check_required_fields(map, schema);
    }

    /// Of an object's metadata, a CRD may restrict only `name` and `generateName`.
    fn visit_metadata(&mut self, metadata: &'a Entry, object_schema: &'a Schema) {
        self.descend(Step::Key(metadata), &metadata.value, self.input.metadata);
        let Some(restrictions) = object_schema.child("metadata") else { return };
        for name in ["name", "generateName"] {
            if let Some(entry) = metadata.value.entry(name)
                && let Some(field) = restrictions.field(name)
            {
                self.stack.push(Frame { step: Step::Key(metadata), node: &metadata.value, schema: restrictions });
                self.descend(Step::Key(entry), &entry.value, field.schema.get());
                self.stack.pop();
            }
        }
    }
}

impl Frame<'_> {
    /// One line that stands for the frame's node.
    fn span(&self) -> Span {
        match self.step {
            Step::Root => Span::NONE,
            Step::Key(entry) if entry.value.as_str().is_some() => entry.value.span.or(entry.key_span),
            Step::Key(entry) => entry.key_span.or(entry.value.span),
            Step::Index(_) => self.node.entries().first().map_or(self.node.span, Entry::span),
        }
    }
}

/// `spec.replicas` for `spec` and `replicas`.
pub(super) fn join_path(path: &str, field: &str) -> String {
    if path.is_empty() { field.to_owned() } else { format!("{path}.{field}") }
}
