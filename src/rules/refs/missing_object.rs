//! A field names a workload, Gateway, issuer, secret store or database cluster that nothing makes.

use super::missing::{self, Referent};
use crate::analysis::Analysis;
use crate::project::Target;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "refs/missing-object",
    page: include_str!("../../../rules/refs/missing-object.md"),
    check: Check::Target(check),
};

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    missing::check(Referent::Other, analysis.project, target, output);
}
