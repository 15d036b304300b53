//! A policy that cannot be read, does not compile, or can match nothing.

use crate::analysis::Analysis;
use crate::base::diagnostic::Finding;
use crate::kube::kinds;
use crate::model::admission;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "policy/invalid",
    page: include_str!("../../../rules/policy/invalid.md"),
    check: Check::Project(check),
};

fn check(analysis: &Analysis, output: &mut Output) {
    let project = analysis.project;
    let policies = project.policies();
    for finding in policies.problems.iter() {
        output.add(finding.clone());
    }
    for target in &project.targets {
        let problems = admission::problems(&project.workspace.files, &target.index);
        problems.into_iter().for_each(|finding| output.add_in(target, finding));
    }
    for kind in policies.list.iter().flat_map(|policy| &policy.matches).flat_map(|matches| matches.kinds.iter()) {
        let name = kind.value.kind.as_str();
        let is_typo = |known: &&kinds::Kind| {
            known.plural.eq_ignore_ascii_case(name)
                || strsim::osa_distance(&known.kind.to_lowercase(), &name.to_lowercase()) <= usize::from(name.len() > 5)
        };
        let exists = kinds::all().iter().any(|known| known.kind == name)
            || project.targets.iter().any(|target| target.index.of_any_group(name).next().is_some());
        if !exists && let Some(meant) = kinds::all().iter().find(is_typo) {
            let finding = Finding::warning(kind.span, format!("there is no kind `{name}`, so this matches nothing"));
            output.add(finding.help(format!("did you mean `{}`?", meant.kind)));
        }
    }
}
