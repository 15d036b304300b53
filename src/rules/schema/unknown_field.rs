//! An object has a field that its schema does not have.

use crate::model::validate::SchemaErrorKind;
use crate::rules::{Check, Rule};

pub const RULE: Rule = Rule {
    name: "schema/unknown-field",
    page: include_str!("../../../rules/schema/unknown-field.md"),
    check: Check::Schema(SchemaErrorKind::UnknownField),
};
