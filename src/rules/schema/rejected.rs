//! An object fits its schema, and the API server's own validation refuses it.

use crate::model::validate::SchemaErrorKind;
use crate::rules::{Check, Rule};

pub const RULE: Rule = Rule {
    name: "schema/rejected",
    page: include_str!("../../../rules/schema/rejected.md"),
    check: Check::Schema(SchemaErrorKind::Rejected),
};
