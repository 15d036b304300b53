//! Objects that the API server refuses.

mod broken_template;
mod deprecated_api;
mod duplicate_key;
mod invalid_value;
mod missing_field;
mod no_namespace;
mod rejected;
mod removed_api;
mod unknown_field;
mod unknown_kind;
mod wording;
mod wrong_type;

use crate::rules::Rule;

pub const RULES: &[Rule] = &[
    broken_template::RULE,
    deprecated_api::RULE,
    duplicate_key::RULE,
    invalid_value::RULE,
    missing_field::RULE,
    no_namespace::RULE,
    rejected::RULE,
    removed_api::RULE,
    unknown_field::RULE,
    unknown_kind::RULE,
    wrong_type::RULE,
];
