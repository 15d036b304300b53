//! Policies, each of which is a rule of its own, and the cluster's admission policies.

mod denied;
mod invalid;

use super::{Check, Output, Rule};
use crate::analysis::Analysis;
use crate::model::policy::{Policy, View, judge};
use crate::project::Target;

pub const RULES: &[Rule] = &[denied::RULE, invalid::RULE];

pub fn rule(policy: &Policy) -> Rule<'_> {
    Rule { name: &policy.name, page: policy.page(), check: Check::Policy }
}

pub fn check(name: &str, analysis: &Analysis, target: &Target, output: &mut Output) {
    let project = analysis.project;
    let view = View::new(&project.workspace.files, &project.config, &target.name, &target.index, &target.policy_inputs);
    for policy in project.policies().list.iter().filter(|policy| policy.name == name) {
        let verdict = judge(policy, &view);
        for finding in verdict.findings {
            output.add(finding);
        }
        output.unchecked.extend(verdict.unchecked);
    }
}
