//! seaworthy met a bug of its own, and could not check a target or run a rule.

use crate::base::diagnostic::BuildErrorKind;
use crate::rules::{Check, Rule};

pub const RULE: Rule = Rule {
    name: "lint/crash",
    page: include_str!("../../../rules/lint/crash.md"),
    check: Check::Problems(BuildErrorKind::Crash),
};
