//! An object lacks a field that its schema requires.

use crate::model::validate::SchemaErrorKind;
use crate::rules::{Check, Rule};

pub const RULE: Rule = Rule {
    name: "schema/missing-field",
    page: include_str!("../../../rules/schema/missing-field.md"),
    check: Check::Schema(SchemaErrorKind::MissingField),
};
