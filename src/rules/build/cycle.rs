//! Kustomizations include each other.

use crate::base::diagnostic::BuildErrorKind;
use crate::rules::{Check, Rule};

pub const RULE: Rule = Rule {
    name: "build/cycle",
    page: include_str!("../../../rules/build/cycle.md"),
    check: Check::Problems(BuildErrorKind::Cycle),
};
