//! Objects that the API server refuses.

mod broken_template;
mod cannot_start;
mod deprecated_api;
mod duplicate_key;
mod durations;
mod invalid_value;
mod missing_field;
mod no_namespace;
mod refused_update;
mod rejected;
mod removed_api;
mod unknown_field;
mod unknown_kind;
mod wording;
mod wrong_type;

use crate::base::diagnostic::Finding;
use crate::model::Object;
use crate::model::validate::{SchemaError, Violation};
use crate::rules::Rule;

pub const RULES: &[Rule] = &[
    broken_template::RULE,
    cannot_start::RULE,
    deprecated_api::RULE,
    duplicate_key::RULE,
    invalid_value::RULE,
    missing_field::RULE,
    no_namespace::RULE,
    refused_update::RULE,
    rejected::RULE,
    removed_api::RULE,
    unknown_field::RULE,
    unknown_kind::RULE,
    wrong_type::RULE,
];

/// What this family says of a field or a value, for rules that validate objects of their own.
pub(super) fn describe(object: &Object, violation: &Violation) -> Option<Finding> {
    match &violation.error {
        SchemaError::UnknownField(field) => Some(unknown_field::finding(object, violation, field)),
        SchemaError::WrongType(error) => Some(wrong_type::finding(object, violation, error)),
        SchemaError::InvalidValue(error) => Some(invalid_value::finding(object, violation, error)),
        SchemaError::Rejected(rejection) => Some(rejected::finding(object, violation, rejection)),
        SchemaError::MissingField(field) => Some(missing_field::finding(object, violation, field)),
        SchemaError::RemovedApi(reason, _) => Some(removed_api::finding(object, violation, reason)),
        SchemaError::UnknownKind(reason, meant) => {
            Some(unknown_kind::finding(object, violation, reason, meant.as_ref()))
        }
        SchemaError::DeprecatedApi(..) => None,
    }
}
