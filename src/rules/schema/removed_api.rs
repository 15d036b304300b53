//! An object uses an API version that is no longer served.

use crate::model::validate::SchemaErrorKind;
use crate::rules::{Check, Rule};

pub const RULE: Rule = Rule {
    name: "schema/removed-api",
    page: include_str!("../../../rules/schema/removed-api.md"),
    check: Check::Schema(SchemaErrorKind::RemovedApi),
};
