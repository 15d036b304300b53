//! Values of the wrong type, and how YAML or a tool on the way made them so.

use super::error::{ExpectedType, FoundType, TypeHint, UnquotedOrigin, WrongType};
use super::formats::{self, integer};
use super::validator::{Step, Validator};
use super::{SchemaError, Violation, is_unknown};
use crate::base::diagnostic::Severity;
use crate::base::placeholder;
use crate::base::source::{Derivation, Quoting, Span};
use crate::base::yaml::{Kind, Node, Scalar, Value};
use crate::kube::schema::{Dialect, Schema, Type};

/// Whether the node has one of the schema's types.
pub(super) fn admits(schema: &Schema, node: &Node) -> bool {
    schema.types.is_empty() || schema.types.iter().any(|wanted| has_type(node, *wanted, schema))
}

fn has_type(node: &Node, wanted: Type, schema: &Schema) -> bool {
    match (&node.value, wanted) {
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
    }
}

/// A value as it stands in its file.
#[derive(Default)]
struct SourceText {
    text: String,
    /// A person wrote it in this very field: no template, alias or replacement put it there.
    is_in_place: bool,
}

impl Validator<'_> {
    /// Returns whether there is more to check in the node.
    pub(super) fn check_type(&mut self, node: &Node, schema: &Schema) -> bool {
        if node.is_null() {
            let is_allowed = schema.nullable || schema.types.is_empty() || self.input.is_fragment;
            if !is_allowed && !self.is_trying_branch() {
                self.report(|validator| validator.wrong_type(node, schema));
            }
            return false;
        }
        let fits = admits(schema, node);
        if !fits && is_unknown(node) {
            self.pass_over(node, Span::NONE);
        } else if !fits {
            self.report(|validator| validator.wrong_type(node, schema));
        }
        fits
    }

    fn wrong_type(&self, node: &Node, schema: &Schema) -> Violation {
        let hint = self.type_hint(node, schema);
        let may_be_accepted = matches!(hint, Some(TypeHint::NullField | TypeHint::ListForFormattedString));
        let span = match (&hint, self.current().step) {
            // The value's own span is at the anchor, where it may be right.
            (Some(TypeHint::UnquotedAlias { .. }), Step::Key(entry)) => entry.key_span,
            _ => Span::NONE,
        };
        let error = WrongType { expected: expected_type(schema), found: found_type(node, schema), hint };
        let mut violation = self.violation_at(span, SchemaError::WrongType(error));
        if may_be_accepted {
            violation.limit_severity(Severity::Warning);
        }
        violation
    }

    fn type_hint(&self, node: &Node, schema: &Schema) -> Option<TypeHint> {
        let step = self.current().step;
        Some(match &node.value {
            _ if node.is_null() && matches!(step, Step::Key(_)) => TypeHint::NullField,
            _ if node.is_null() => TypeHint::NullItem,
            Value::Scalar(scalar) => return self.scalar_hint(node, scalar, schema),
            Value::List(_) if schema.dialect != Dialect::Go && formats::is_known(&schema.format) => {
                TypeHint::ListForFormattedString
            }
            Value::Map(_) if is_word_in_braces(node) => TypeHint::WordInBraces,
            Value::Map(_) if wants(schema, Type::List) && lists_named_values(schema) && node.get("name").is_none() => {
                TypeHint::MapForNamedValues
            }
            Value::Map(_) if wants(schema, Type::List) => TypeHint::MapForList,
            Value::Map(_) if wants(schema, Type::String) && matches!(step, Step::Index(_)) => {
                TypeHint::MapForStringItem
            }
            Value::Map(_) | Value::List(_) if wants(schema, Type::String) && schema.format.is_empty() => {
                TypeHint::CollectionForString
            }
            Value::List(_) if wants(schema, Type::Map) => TypeHint::ListForMap,
            Value::Map(_) if node.entries().is_empty() => TypeHint::EmptyMap,
            Value::Map(_) | Value::List(_) => return None,
        })
    }

    fn scalar_hint(&self, node: &Node, scalar: &Scalar, schema: &Schema) -> Option<TypeHint> {
        let without_quotes = Node::scalar(Scalar::plain(scalar.text.clone()), node.span);
        if wants(schema, Type::String) && !wants(schema, Type::Integer) && !wants(schema, Type::Number) {
            Some(self.missing_quotes(node, scalar))
        } else if scalar.is_text() && admits(schema, &without_quotes) {
            Some(self.excess_quotes(node, scalar))
        } else if wants(schema, Type::Boolean) && scalar.is_text() && scalar.looks_typed() {
            Some(TypeHint::WordForBoolean)
        } else if scalar.is_text() && placeholder::is_upper_snake_case(&scalar.text) {
            Some(TypeHint::NameInCapitals)
        } else if wants(schema, Type::List) {
            Some(TypeHint::ScalarForList)
        } else if wants(schema, Type::Map) && scalar.text.contains([':', '=']) && !scalar.text.contains('\n') {
            Some(TypeHint::TextForMap)
        } else {
            None
        }
    }

    fn missing_quotes(&self, node: &Node, scalar: &Scalar) -> TypeHint {
        let source = self.source_text(node.span);
        if let Step::Key(entry) = self.current().step
            && source.text.starts_with('&')
            && entry.key_span.start > node.span.start
        {
            return TypeHint::UnquotedAlias { anchor: node.span };
        }
        if source.text.contains("${") {
            return TypeHint::UnquotedVariable;
        }
        let is_bare =
            source.text == scalar.text || (scalar.kind == Kind::Bool && source.text.chars().all(char::is_alphabetic));
        let origin = if self.input.files.origin(node.span).template.is_some() {
            UnquotedOrigin::Template
        } else if is_bare && source.is_in_place {
            UnquotedOrigin::InPlace(node.span)
        } else {
            UnquotedOrigin::Elsewhere
        };
        let is_showable = is_bare && self.showable_text(node).is_some();
        TypeHint::Unquoted { written: is_showable.then_some(source.text), origin }
    }

    fn excess_quotes(&self, node: &Node, scalar: &Scalar) -> TypeHint {
        let source = self.source_text(node.span);
        let is_quoted = ['"', '\''].iter().any(|quote| source.text == format!("{quote}{}{quote}", scalar.text));
        if !is_quoted {
            return TypeHint::QuotedElsewhere;
        }
        // Without its quotes, `010` would be eight.
        let keeps_its_value = Scalar::plain(scalar.text.clone()).canonical() == scalar.text.as_str();
        let text = self.showable_text(node).filter(|_| source.is_in_place && keeps_its_value);
        TypeHint::Quoted { unquoted: text.map(|text| (node.span, text.to_owned())) }
    }

    fn source_text(&self, span: Span) -> SourceText {
        let Some(file) = self.input.files.of(span) else { return SourceText::default() };
        // A value that an alias or a replacement copies here may be right where it is written.
        let before = file.text.get(..span.start as usize).unwrap_or("").trim_end();
        let follows_its_key = match self.current().step {
            Step::Key(entry) => {
                entry.key_span.file == span.file && before.len().abs_diff(entry.key_span.end as usize) < 2
            }
            Step::Root | Step::Index(_) => before.ends_with(['-', '[', ',']),
        };
        let is_hand_written = matches!(file.derivation, None | Some(Derivation::Scalar(_, Quoting::Block)));
        SourceText { text: file.slice(span).to_owned(), is_in_place: is_hand_written && follows_its_key }
    }
}

fn expected_type(schema: &Schema) -> ExpectedType {
    if schema.dialect == Dialect::Go && schema.format == "quantity" {
        ExpectedType::Quantity
    } else {
        ExpectedType::AnyOf(schema.types.clone())
    }
}

fn found_type(node: &Node, schema: &Schema) -> FoundType {
    let number = node.as_scalar().and_then(Scalar::as_float);
    match number.filter(|_| schema.types.contains(&Type::Integer)) {
        Some(number) if number.fract() == 0.0 => FoundType::HugeNumber,
        Some(_) => FoundType::Fraction,
        None => FoundType::Named(node.type_name()),
    }
}

/// YAML reads `{volume-id}` as a map of one key with no value.
fn is_word_in_braces(node: &Node) -> bool {
    matches!(node.entries(), [only] if node.span.start < only.key_span.start && node.span.end == only.key_span.end + 1)
}

/// Whether the schema is that of a list like a container's `env`.
fn lists_named_values(schema: &Schema) -> bool {
    schema.item().is_some_and(|item| item.field("name").is_some() && item.field("value").is_some())
}

fn wants(schema: &Schema, wanted: Type) -> bool {
    schema.types.contains(&wanted)
}
