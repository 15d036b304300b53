//! Values of the wrong type, and how YAML or a tool on the way made them so.

use super::walk::{Step, Walk};
use super::{SchemaErrorKind, formats, is_unknown};
use crate::base::diagnostic::{Edit, Finding, Fix, Safety, Severity};
use crate::base::source::{Derivation, Quoting, Span};
use crate::base::yaml::{Kind, Node, Scalar, Value};
use crate::kube::schema::{Dialect, Schema, Type};

/// A whole number that fits into 64 bits. On its way through JSON, `2.0` becomes one.
pub(super) fn integer(scalar: &Scalar) -> Option<i64> {
    let from_float = || scalar.as_float().filter(|float| float.fract() == 0.0).map(|float| float as i128);
    i64::try_from(scalar.as_int().or_else(from_float)?).ok()
}

pub(super) fn admits(schema: &Schema, node: &Node) -> bool {
    let is_a = |wanted: &Type| match (&node.value, wanted) {
        (Value::Map(_), Type::Map) | (Value::List(_), Type::List) => true,
        // Go also reads bytes from a list of numbers.
        (Value::List(items), Type::String) if schema.dialect == Dialect::Go && schema.format == "byte" => {
            items.iter().all(|item| item.as_scalar().and_then(integer).is_some_and(|int| u8::try_from(int).is_ok()))
        }
        (Value::Scalar(scalar), Type::String) => scalar.is_text(),
        (Value::Scalar(scalar), Type::Integer) => integer(scalar).is_some(),
        (Value::Scalar(scalar), Type::Number) => scalar.as_float().is_some_and(f64::is_finite),
        (Value::Scalar(scalar), Type::Boolean) => scalar.kind == Kind::Bool,
        _ => false,
    };
    schema.types.is_empty() || schema.types.iter().any(is_a)
}

/// The cause of a finding about `{name}`, which may be a blank that someone fills in by hand.
pub const WORD_IN_BRACES: &str = "a word in braces";

/// YAML reads `{volume-id}` as a map of one key with no value.
fn is_word_in_braces(node: &Node) -> bool {
    matches!(node.entries(), [only] if node.span.start < only.key_span.start && node.span.end == only.key_span.end + 1)
}

fn expected(schema: &Schema) -> String {
    if schema.dialect == Dialect::Go && schema.format == "quantity" {
        return "a quantity".to_owned();
    }
    let name = |wanted: &Type| match wanted {
        Type::Map => "a map",
        Type::List => "a list",
        Type::String => "a string",
        Type::Integer => "an integer",
        Type::Number => "a number",
        Type::Boolean => "a boolean",
    };
    schema.types.iter().map(name).collect::<Vec<_>>().join(" or ")
}

impl Walk<'_> {
    /// Says whether there is more to check in the node.
    pub(super) fn check_type(&mut self, node: &Node, schema: &Schema) -> bool {
        if node.is_null() {
            if !schema.nullable && !schema.types.is_empty() && !self.subject.is_fragment && !self.is_trial() {
                self.report(SchemaErrorKind::WrongType, |walk| walk.explain_null(schema));
            }
            return false;
        }
        let fits = admits(schema, node);
        if !fits && !is_unknown(node) {
            self.report(SchemaErrorKind::WrongType, |walk| walk.explain_type(node, schema));
        }
        fits
    }

    fn explain_null(&self, schema: &Schema) -> Finding {
        let finding = self.error(self.place(), &format!("must be {}, not null", expected(schema)));
        match self.here().step {
            Step::Key(_) => Finding { severity: Severity::Warning, ..finding }
                .note("`kubectl apply` drops a null, but server-side apply, which Flux uses, refuses it")
                .help("give it a value, or remove it"),
            Step::Root | Step::Index(_) => finding.help("remove the empty item"),
        }
    }

    fn explain_type(&self, node: &Node, schema: &Schema) -> Finding {
        let wants = |wanted: Type| schema.types.contains(&wanted);
        let found = match node.as_scalar() {
            Some(scalar) if wants(Type::Integer) && scalar.as_float().is_some() => {
                if scalar.as_float().is_some_and(|float| float.fract() == 0.0) {
                    "a number that large"
                } else {
                    "a fraction"
                }
            }
            _ => node.type_name(),
        };
        let finding = self.error(self.place(), &format!("must be {}, not {found}", expected(schema)));
        if node.as_list().is_some() && schema.dialect != Dialect::Go && formats::is_known(&schema.format) {
            let note = "the server lets a list pass where a string has a format, but no controller can read it";
            return Finding { severity: Severity::Warning, ..finding }.note(note);
        }
        if is_word_in_braces(node) {
            let help = "YAML reads `{word}` as a map; fill in the blank, or put it in quotes to keep it as text";
            return finding.help(help).cause(WORD_IN_BRACES);
        }
        let help = match &node.value {
            Value::Scalar(scalar) if wants(Type::String) && !wants(Type::Integer) && !wants(Type::Number) => {
                return self.needs_quotes(finding, node, scalar);
            }
            Value::Scalar(scalar)
                if scalar.is_text() && admits(schema, &Node::scalar(Scalar::plain(scalar.text.clone()), node.span)) =>
            {
                return self.needs_no_quotes(finding, node, scalar);
            }
            Value::Scalar(scalar) if wants(Type::Boolean) && scalar.is_text() && scalar.looks_typed() => {
                "write `true` or `false`; kustomize takes `yes`, `no`, `on` and `off` for strings"
            }
            Value::Scalar(_) if wants(Type::List) => "put it in brackets, or on a line of its own after `- `",
            Value::Scalar(scalar)
                if wants(Type::Map) && scalar.text.contains([':', '=']) && !scalar.text.contains('\n') =>
            {
                "write each entry as `key: value`, with a space after the colon"
            }
            Value::Map(_) if wants(Type::List) => {
                let is_named =
                    schema.item().is_some_and(|item| ["name", "value"].iter().all(|it| item.field(it).is_some()));
                if is_named && node.get("name").is_none() {
                    "write each as `- name: …` with `value: …`"
                } else {
                    "start each item with `- `"
                }
            }
            Value::Map(_) if wants(Type::String) && matches!(self.here().step, Step::Index(_)) => {
                "YAML reads text that holds `: ` as a map; put it in quotes"
            }
            Value::Map(_) | Value::List(_) if wants(Type::String) && schema.format.is_empty() => {
                "to keep it as text, put it in quotes or write `|` after the key"
            }
            Value::List(_) if wants(Type::Map) => "write its entries without `- `",
            _ => return finding,
        };
        finding.help(help)
    }

    /// The text at a span, and whether a person wrote it just so in this field, and not by way of a template.
    fn written(&self, span: Span) -> (String, bool) {
        let Some(file) = self.subject.files.of(span) else { return Default::default() };
        // A value that is copied here, by an alias or a replacement, may be right where it is written.
        let before = file.text.get(..span.start as usize).unwrap_or("").trim_end();
        let is_in_place = match self.here().step {
            Step::Key(entry) => {
                entry.key_span.file == span.file && before.len().abs_diff(entry.key_span.end as usize) < 2
            }
            Step::Root | Step::Index(_) => before.ends_with(['-', '[', ',']),
        };
        let is_plain = matches!(file.derivation, None | Some(Derivation::Scalar(_, Quoting::Block)));
        (file.slice(span).to_owned(), is_plain && is_in_place)
    }

    fn needs_quotes(&self, finding: Finding, node: &Node, scalar: &Scalar) -> Finding {
        let (written, is_direct) = self.written(node.span);
        if let Step::Key(entry) = self.here().step
            && written.starts_with('&')
            && entry.key_span.start > node.span.start
        {
            let finding = Finding { span: entry.key_span, ..finding }.label(node.span, "the alias copies this");
            return finding.help("write the value here in quotes, in place of the alias");
        }
        if written.contains("${") {
            return finding
                .note("Flux drops the quotes around a variable before it substitutes")
                .help("put the quotes into the variable's value, as in `'\"8080\"'`");
        }
        let is_bare = written == scalar.text || (scalar.kind == Kind::Bool && written.chars().all(char::is_alphabetic));
        let shown = if is_bare && self.public(node).is_some() { format!("`{written}`") } else { "this".to_owned() };
        let finding = finding.note(format!("YAML reads {shown} as {} when it has no quotes", node.type_name()));
        if self.subject.files.origin(node.span).template.is_some() {
            return finding
                .help("the template prints it without quotes; it needs `| quote`, or a value with quotes in it");
        }
        let quote = |at: u32| Edit::new(Span { start: at, end: at, ..node.span }, "\"");
        let fix = Fix::new(Safety::Safe, "put the value in quotes", [quote(node.span.start), quote(node.span.end)]);
        finding.help("put it in quotes").fix((is_bare && is_direct).then_some(fix))
    }

    fn needs_no_quotes(&self, finding: Finding, node: &Node, scalar: &Scalar) -> Finding {
        let (written, is_direct) = self.written(node.span);
        // Without its quotes, `010` would be eight.
        let is_same = Scalar::plain(scalar.text.clone()).canonical() == scalar.text.as_str();
        let is_quoted = ['"', '\''].iter().any(|quote| written == format!("{quote}{}{quote}", scalar.text));
        let fix =
            self.public(node).map(|text| Fix::new(Safety::Safe, "remove the quotes", [Edit::new(node.span, text)]));
        let help = if is_quoted {
            "remove the quotes"
        } else {
            "it gets its quotes from a template, or from the value that it replaces; remove them there"
        };
        finding.help(help).fix(fix.filter(|_| is_quoted && is_direct && is_same))
    }
}
