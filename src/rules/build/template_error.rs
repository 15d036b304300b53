//! A chart's template does not parse, fails when it runs, or prints something that is not a
//! manifest.

use crate::base::diagnostic::BuildErrorKind;
use crate::rules::{Check, Rule};

pub const RULE: Rule = Rule {
    name: "build/template-error",
    page: include_str!("../../../rules/build/template-error.md"),
    check: Check::Problems(BuildErrorKind::Template),
};
