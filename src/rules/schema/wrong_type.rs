//! A value has another type than its schema demands.

use crate::model::validate::SchemaErrorKind;
use crate::rules::{Check, Rule};

pub const RULE: Rule = Rule {
    name: "schema/wrong-type",
    page: include_str!("../../../rules/schema/wrong-type.md"),
    check: Check::Schema(SchemaErrorKind::WrongType),
};
