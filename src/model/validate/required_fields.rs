//! Fields that the schema requires.

use super::SchemaError;
use super::error::{AllowedValues, MissingField};
use super::validator::{Mode, Validator, join_path};
use crate::base::source::Span;
use crate::base::yaml::{Entry, Node};
use crate::kube::is_placeholder;
use crate::kube::schema::{Dialect, Schema, Type};

impl Validator<'_> {
    pub(super) fn check_required_fields(&mut self, map: &Node, schema: &Schema) {
        let is_embedded_object = schema.is_resource && self.stack.len() > 1;
        if (schema.required.is_empty() && !is_embedded_object) || map.keys().any(is_placeholder) {
            return;
        }
        for name in &schema.required {
            self.require(map, schema, name.text(), name.span);
        }
        // An embedded object needs these, whatever its schema says. See Kubernetes 1.34's
        // apiextensions-apiserver/pkg/apiserver/schema/objectmeta/validation.go.
        for name in ["apiVersion", "kind"] {
            if is_embedded_object && schema.required.iter().all(|listed| listed.text() != name) {
                self.require(map, schema, name, Span::NONE);
            }
        }
    }

    fn require(&mut self, map: &Node, schema: &Schema, name: &str, required_at: Span) {
        if map.get(name).is_some_and(|value| is_set(value, schema.dialect)) {
            return;
        }
        if self.is_trying_branch() {
            self.mode = Mode::TryingBranch { has_failed: true };
        } else if !self.input.is_fragment {
            let values = schema.child(name).map_or(AllowedValues::Other, allowed_values);
            let error = SchemaError::MissingField(MissingField::Required { name: name.into(), required_at, values });
            let violation = self.violation_at(map.entry(name).map_or(Span::NONE, Entry::span), error);
            self.missing_fields.push((join_path(&violation.path, name), violation));
        }
    }

    /// Reports the missing fields that no misspelt or misplaced field explains.
    pub(super) fn report_missing_fields(&mut self) {
        for (path, violation) in std::mem::take(&mut self.missing_fields) {
            if !self.intended_paths.iter().any(|intended| intended.starts_with(&path)) {
                self.report(|_| violation);
            }
        }
    }
}

fn is_set(value: &Node, dialect: Dialect) -> bool {
    match dialect {
        // Go cannot tell an empty field from one that is not there.
        Dialect::Go => value.as_map().is_some() || !value.items().is_empty() || value.non_empty().is_some(),
        Dialect::Structural | Dialect::Json => true,
    }
}

fn allowed_values(schema: &Schema) -> AllowedValues {
    match schema.limits.iter().find(|limit| limit.key == "enum") {
        Some(limit) => AllowedValues::Enum(limit.value.clone()),
        None if schema.types == [Type::Boolean] => AllowedValues::Boolean,
        None => AllowedValues::Other,
    }
}
