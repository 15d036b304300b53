//! A configured identity has no binding in the repository.

use crate::analysis::Analysis;
use crate::analysis::requests::{needed_roles, pipelines};
use crate::base::config::Identity;
use crate::base::diagnostic::{Finding, Unchecked};
use crate::base::typo;
use crate::model::rbac::{self, Rights, Subject};
use crate::project::Target;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "rbac/undeclared-identity",
    page: include_str!("../../../rules/rbac/undeclared-identity.md"),
    check: Check::Project(check),
};

fn check(analysis: &Analysis, output: &mut Output) {
    let project = analysis.project;
    // Rendered input is only a part of the project that the config describes.
    if project.scan.files.is_empty() {
        return;
    }
    for identity in &project.config.identities {
        for named in identity.needs.iter().filter(|named| needed_roles::find(project, named).is_empty()) {
            let message =
                format!("`{}` names no role, so the needs of {} are not checked", named.value, identity.subject.value);
            let finding =
                Finding::warning(named.span, message).key("unknown-role", &[&named.value, &identity.subject.value]);
            output.add(finding.help("write `ClusterRole/NAME`, `Role/NAME` or the path of a file with roles"));
        }
        if identity.targets.is_empty() {
            check_in(identity, &pipelines::deployed(project).collect::<Vec<_>>(), None, output);
        }
        for name in &identity.targets {
            if let Some(target) = project.targets.iter().find(|target| target.name == name.value) {
                check_in(identity, &[target], Some(&target.name), output);
                continue;
            }
            let message =
                format!("there is no target `{}`, so {} is not checked in it", name.value, identity.subject.value);
            let names = project.targets.iter().map(|target| target.name.as_str());
            let finding = Finding::warning(name.span, message)
                .key("unknown-target", &[&name.value, &identity.subject.value])
                .help("`seaworthy targets` lists them");
            output.add(finding.maybe_help(typo::did_you_mean(&name.value, names)));
        }
    }
}

/// `target_name` is None if `targets` are all that the repository deploys.
fn check_in(identity: &Identity, targets: &[&Target], target_name: Option<&str>, output: &mut Output) {
    let text = &identity.subject.value;
    let span = identity.subject.span;
    let subject = Subject::parse(text);
    let bindings: Vec<_> = targets.iter().flat_map(|target| rbac::bindings(&target.index)).collect();
    if bindings.iter().any(|binding| rbac::is_meant_for(binding, &subject)) {
        return;
    }
    let mut unknowns = targets.iter().flat_map(|target| Rights::of(&target.index, &subject).unknown);
    if let Some(unknown) = unknowns.find(rbac::UnknownRights::is_about_a_binding) {
        let what = format!("commands of {subject}");
        let reason = format!("its rights are not known: {}", unknown.reason);
        return output.unchecked.push(Unchecked { what, reason, remedy: super::KEEP_RIGHTS_HERE, span });
    }
    let bound: Vec<String> = bindings.into_iter().flat_map(rbac::subjects_of).collect();
    let near = similar_subject(text, &bound);
    let finding = match target_name {
        Some(name) => Finding::warning(span, format!("{text} has no binding in target {name}"))
            .key("unbound-in-target", &[text, name]),
        None => Finding::warning(span, format!("{text} has no binding in the repository")).key("unbound", &[text]),
    };
    let finding = finding
        .about(subject.for_finding())
        .caption("nothing grants it anything")
        .note("its rights live only in the cluster, where nobody reviews them, and its commands are not checked")
        .help(format!("commit its role and binding; `seaworthy can-i --as {text} --minimal-role` prints the role"));
    output.add(finding.maybe_help(near.map(|near| format!("did you mean `{near}`?"))));
}

/// Of the `bound` subjects, the one that `written` was probably meant to be.
fn similar_subject<'a>(written: &str, bound: &'a [String]) -> Option<&'a String> {
    let as_group = format!("Group/{written}");
    let subject = Subject::parse(written);
    bound.iter().find(|other| **other == as_group).or_else(|| {
        bound.iter().find(|other| {
            Subject::parse(other).name() == subject.name()
                || strsim::osa_distance(without_prefix(other), without_prefix(written)) <= 2
        })
    })
}

/// All accounts start alike, so only what follows is compared.
fn without_prefix(subject: &str) -> &str {
    subject.trim_start_matches("system:serviceaccount:")
}
