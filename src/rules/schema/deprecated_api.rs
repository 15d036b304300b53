//! An object uses an API version that is still served, but has been replaced.

use crate::model::validate::SchemaErrorKind;
use crate::rules::{Check, Rule};

pub const RULE: Rule = Rule {
    name: "schema/deprecated-api",
    page: include_str!("../../../rules/schema/deprecated-api.md"),
    check: Check::Schema(SchemaErrorKind::DeprecatedApi),
};
