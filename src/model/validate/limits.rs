//! `enum`, `pattern`, and the bounds of numbers and sizes.
//!
//! Follows kube-openapi's pkg/validation/validate/values.go, as Kubernetes 1.34 uses it.

use super::error::{Constraint, InvalidValue, SizeUnit};
use super::validator::Validator;
use super::{SchemaError, holds_unknown};
use crate::base::source::Span;
use crate::base::yaml::{Entry, Node, Scalar};
use crate::kube::schema::{Dialect, Schema};
use crate::lang::go::regex;

impl Validator<'_> {
    pub(super) fn check_limit(&mut self, node: &Node, schema: &Schema, limit: &Entry) {
        let Some(constraint) = broken_constraint(node, schema, limit) else { return };
        match constraint {
            Constraint::MinSize(_, SizeUnit::Items | SizeUnit::Fields) if self.input.is_fragment => return,
            Constraint::MinSize(_, SizeUnit::Items | SizeUnit::Fields)
            | Constraint::MaxSize(_, SizeUnit::Items | SizeUnit::Fields) => {}
            _ if holds_unknown(node) => return self.pass_over(node, Span::NONE),
            _ => {}
        }
        self.report(|validator| {
            // The server relies on these limits to bound the cost of CEL rules.
            validator.blocks_cel_rules |= matches!(constraint, Constraint::Enum(_) | Constraint::MaxSize(..));
            let value = validator.shown_value(node);
            let error = InvalidValue::Constraint { value, constraint, schema: limit.span() };
            validator.violation(SchemaError::InvalidValue(error))
        });
    }

    /// `nullable` does not add null to an `enum`.
    pub(super) fn check_null_against_enum(&mut self, node: &Node, schema: &Schema) {
        if node.is_null()
            && schema.nullable
            && !self.input.is_fragment
            && let Some(values) = schema.limits.iter().find(|limit| limit.key == "enum")
        {
            self.check_limit(node, schema, values);
        }
    }
}

/// None if the node meets the limit. A limit for another type is always met.
fn broken_constraint(node: &Node, schema: &Schema, limit: &Entry) -> Option<Constraint> {
    let argument = &limit.value;
    match limit.key.as_str() {
        // To Go, an empty string is one that is not set.
        "enum" if schema.dialect == Dialect::Go && node.text().is_empty() => None,
        "enum" if argument.items().is_empty() || argument.items().contains(node) => None,
        "enum" => Some(Constraint::Enum(argument.clone())),
        "const" => (argument != node).then(|| Constraint::Const(argument.clone())),
        "pattern" => {
            let text = as_string(node)?.canonical();
            let matches = regex::compile(argument.text())?.is_match(&text);
            (!matches).then(|| Constraint::Pattern(argument.clone()))
        }
        "multipleOf" | "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" => {
            broken_number_constraint(as_number(node)?, schema, limit)
        }
        _ => broken_size_constraint(node, limit),
    }
}

fn broken_number_constraint(number: f64, schema: &Schema, limit: &Entry) -> Option<Constraint> {
    let bound = as_number(&limit.value)?;
    // OpenAPI 3.0 has these as flags beside `minimum` and `maximum`. JSON Schema has numbers.
    let (is_met, constraint): (bool, fn(Node) -> Constraint) = match limit.key.as_str() {
        "multipleOf" if bound > 0.0 => (is_multiple(number, bound), Constraint::MultipleOf),
        "minimum" if !schema.written["exclusiveMinimum"].is_true() => (number >= bound, Constraint::Minimum),
        "maximum" if !schema.written["exclusiveMaximum"].is_true() => (number <= bound, Constraint::Maximum),
        "minimum" | "exclusiveMinimum" => (number > bound, Constraint::ExclusiveMinimum),
        "maximum" | "exclusiveMaximum" => (number < bound, Constraint::ExclusiveMaximum),
        _ => return None,
    };
    (!is_met).then(|| constraint(limit.value.clone()))
}

fn broken_size_constraint(node: &Node, limit: &Entry) -> Option<Constraint> {
    let (size, unit) = match limit.key.as_str() {
        "minLength" | "maxLength" => (as_string(node)?.canonical().chars().count(), SizeUnit::Characters),
        "minItems" | "maxItems" => (node.as_list()?.len(), SizeUnit::Items),
        _ => (node.as_map()?.0.len(), SizeUnit::Fields),
    };
    let bound = as_number(&limit.value)? as usize;
    if limit.key.starts_with("min") {
        (size < bound).then_some(Constraint::MinSize(bound, unit))
    } else {
        (size > bound).then_some(Constraint::MaxSize(bound, unit))
    }
}

/// Allows for the rounding of floats, so that 0.3 is a multiple of 0.1.
fn is_multiple(number: f64, factor: f64) -> bool {
    let times = number / factor;
    (times - times.round()).abs() <= 1e-14 * times.abs().max(1e5)
}

fn as_number(node: &Node) -> Option<f64> {
    node.as_scalar().and_then(Scalar::as_float)
}

fn as_string(node: &Node) -> Option<&Scalar> {
    node.as_scalar().filter(|scalar| scalar.is_text())
}
