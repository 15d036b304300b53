//! kustomize, Helm or a deployer refuses its input, for a reason that has no rule of its own.

use crate::base::diagnostic::BuildErrorKind;
use crate::rules::{Check, Rule};

pub const RULE: Rule = Rule {
    name: "build/invalid",
    page: include_str!("../../../rules/build/invalid.md"),
    check: Check::Problems(BuildErrorKind::Invalid),
};
