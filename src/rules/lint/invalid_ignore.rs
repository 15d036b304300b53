//! A suppression names no rule, or one that does not exist.

use crate::rules::{Check, Rule};

pub const RULE: Rule = Rule {
    name: "lint/invalid-ignore",
    page: include_str!("../../../rules/lint/invalid-ignore.md"),
    check: Check::Afterwards,
};
