//! A value has the right type, but its schema does not allow it.

use crate::model::validate::SchemaErrorKind;
use crate::rules::{Check, Rule};

pub const RULE: Rule = Rule {
    name: "schema/invalid-value",
    page: include_str!("../../../rules/schema/invalid-value.md"),
    check: Check::Schema(SchemaErrorKind::InvalidValue),
};
