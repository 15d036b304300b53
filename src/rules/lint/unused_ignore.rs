//! A suppression matches no finding.

use crate::rules::{Check, Rule};

pub const RULE: Rule = Rule {
    name: "lint/unused-ignore",
    page: include_str!("../../../rules/lint/unused-ignore.md"),
    check: Check::Afterwards,
};
