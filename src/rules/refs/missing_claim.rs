//! A pod names a PersistentVolumeClaim that nothing makes.

use super::missing::{self, Referent};
use crate::analysis::Analysis;
use crate::project::Target;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "refs/missing-claim",
    page: include_str!("../../../rules/refs/missing-claim.md"),
    check: Check::Target(check),
};

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    missing::check(Referent::Claim, analysis.project, target, output);
}
