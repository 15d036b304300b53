//! A chart refuses its values, through its `values.schema.json`, `required` or `fail`.

use crate::base::diagnostic::BuildErrorKind;
use crate::rules::{Check, Rule};

pub const RULE: Rule = Rule {
    name: "settings/invalid-value",
    page: include_str!("../../../rules/settings/invalid-value.md"),
    check: Check::Problems(BuildErrorKind::InvalidValue),
};
