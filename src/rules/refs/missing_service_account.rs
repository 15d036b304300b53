//! A pod runs as a ServiceAccount that nothing makes.

use super::missing::{self, Referent};
use crate::analysis::Analysis;
use crate::project::Target;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "refs/missing-service-account",
    page: include_str!("../../../rules/refs/missing-service-account.md"),
    check: Check::Target(check),
};

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    missing::check(Referent::ServiceAccount, analysis.project, target, output);
}
