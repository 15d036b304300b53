//! Policies, each of which is a rule of its own, and the cluster's admission policies.

mod denied;
mod invalid;

use std::sync::LazyLock;

use super::{Check, Output, Rule};
use crate::analysis::Analysis;
use crate::base::memo::Memo;
use crate::model::policy::{Policy, View, judge};
use crate::project::Target;

pub const RULES: &[Rule] = &[denied::RULE, invalid::RULE];

/// Like the other rules it lasts as long as the program, so each is made once.
pub fn rule(policy: &Policy) -> &'static Rule {
    static MADE: LazyLock<Memo<String, &Rule>> = LazyLock::new(Memo::default);
    let page = policy.page();
    let make = || Rule { name: policy.name.clone().leak(), page: page.clone().leak(), check: Check::Policy };
    MADE.get_or_wait(&page, || Box::leak(Box::new(make())))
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
