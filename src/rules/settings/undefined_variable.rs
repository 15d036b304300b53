//! A variable that nothing fills in: the kubelet's `$(NAME)`, or Flux's `${NAME}`.

mod flux;
mod hook;
mod kubelet;
mod prose;
mod table;
mod unsubstituted;

use crate::analysis::Analysis;
use crate::project::Target;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "settings/undefined-variable",
    page: include_str!("../../../rules/settings/undefined-variable.md"),
    check: Check::Target(check),
};

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    let project = analysis.project;
    kubelet::check(project, target, output);
    flux::check(project, target, output);
    unsubstituted::check(project, target, output);
}
