//! A pod needs the API server, and does not get its ServiceAccount's token.

use rustc_hash::FxHashSet;

use crate::analysis::Analysis;
use crate::analysis::requests::{Planner, tokens};
use crate::base::diagnostic::{Finding, Severity};
use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::kube::pods::Pod;
use crate::model::Object;
use crate::model::rbac::{PolicyRule, Rights, Subject};
use crate::project::Target;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "rbac/missing-token",
    page: include_str!("../../../rules/rbac/missing-token.md"),
    check: Check::Target(check),
};

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    let index = &target.index;
    let mut without_token = Vec::new();
    let mut used_accounts = FxHashSet::default();
    for (object, pod) in index.pods() {
        match tokens::switched_off(index, object, pod) {
            Some(switch) => without_token.push((object, pod, switch)),
            None => drop(used_accounts.insert(account_of(object, pod))),
        }
    }
    let planner = Planner::new(analysis.project, index);
    for (object, pod, switch) in without_token {
        let (namespace, name) = account_of(object, pod);
        let subject = Subject::account(namespace, name);
        let actions = planner.without_token(object);
        if let Some(action) = actions.iter().find(|action| !action.needs.is_empty()) {
            let is_certain = action.excuse.is_none() && action.needs.iter().any(|need| need.only.is_none());
            let severity = if is_certain { Severity::Error } else { Severity::Warning };
            let consequence = format!("{} cannot reach the API server", action.what);
            let finding = finding(severity, object, switch, &consequence).key("needed", &[]);
            output.add(finding.label(action.span, "this needs the token"));
        } else if pod.service_account().is_some()
            && !used_accounts.contains(&(namespace, name))
            && !super::is_foreign(analysis.project, switch)
            && let Some(binding) = binding_for_requests(&Rights::of(index, &subject))
        {
            let consequence = format!("it cannot use the rights of {subject}");
            let finding = finding(Severity::Warning, object, switch, &consequence).key("bound", &[]);
            output.add(finding.label(binding, "the account is bound here"));
        }
    }
}

fn account_of<'a>(object: &'a Object, pod: Pod<'a>) -> (&'a str, &'a str) {
    (&object.namespace, pod.service_account().map_or("default", Node::text))
}

/// A binding of the subject's own that lets it read objects. Admission and other programs use an account's other
/// rights, such as `use`, without the pod's help.
fn binding_for_requests(rights: &Rights) -> Option<Span> {
    let mut own =
        rights.grants.iter().filter(|grant| rights.bindings.iter().any(|it| std::ptr::eq(*it, grant.binding)));
    let is_for_reading =
        |rule: &Node| PolicyRule(rule).verbs().any(|verb| matches!(verb, "get" | "list" | "watch" | "*"));
    own.find(|grant| is_for_reading(grant.rule)).map(|grant| grant.binding.span())
}

fn finding(severity: Severity, object: &Object, switch: Span, consequence: &str) -> Finding {
    let message = format!("{} has `automountServiceAccountToken: false`, so {consequence}", object.title());
    Finding::new(severity, switch, message)
        .about(object.subject())
        .mendable()
        .help("set it to true in the pod, or mount a projected `serviceAccountToken`")
}
