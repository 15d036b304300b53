//! A field names a Secret that nothing makes.

use super::missing::{self, Referent};
use super::pull_secrets;
use crate::analysis::Analysis;
use crate::project::Target;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "refs/missing-secret",
    page: include_str!("../../../rules/refs/missing-secret.md"),
    check: Check::Target(check),
};

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    missing::check(Referent::Secret, analysis.project, target, output);
    pull_secrets::check(&target.index, output);
}
