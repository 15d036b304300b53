//! One build has two objects with the same API version, kind, namespace and name.

use crate::base::diagnostic::BuildErrorKind;
use crate::rules::{Check, Rule};

pub const RULE: Rule = Rule {
    name: "build/duplicate-object",
    page: include_str!("../../../rules/build/duplicate-object.md"),
    check: Check::Problems(BuildErrorKind::Duplicate),
};
