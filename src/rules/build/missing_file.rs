//! A kustomization, a Flux object or an Argo CD Application names a file or directory that does
//! not exist.

use crate::base::diagnostic::BuildErrorKind;
use crate::rules::{Check, Rule};

pub const RULE: Rule = Rule {
    name: "build/missing-file",
    page: include_str!("../../../rules/build/missing-file.md"),
    check: Check::Problems(BuildErrorKind::MissingFile),
};
