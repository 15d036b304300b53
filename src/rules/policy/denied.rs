//! Admission objects to an object of the target, or to the pods that it makes.

use crate::analysis::Analysis;
use crate::project::Target;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule =
    Rule { name: "policy/denied", page: include_str!("../../../rules/policy/denied.md"), check: Check::Target(check) };

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    let verdict = analysis.with_admission(target, |pipeline| pipeline.admit());
    for finding in verdict.findings {
        output.add(finding);
    }
    output.unchecked.extend(verdict.unchecked);
}
