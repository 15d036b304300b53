//! A manifest, kustomization or patch is not YAML that its tool accepts.

use crate::base::diagnostic::BuildErrorKind;
use crate::rules::{Check, Rule};

pub const RULE: Rule = Rule {
    name: "build/invalid-yaml",
    page: include_str!("../../../rules/build/invalid-yaml.md"),
    check: Check::Problems(BuildErrorKind::Syntax),
};
