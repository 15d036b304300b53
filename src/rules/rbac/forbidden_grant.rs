//! An identity can do what its `never` list rules out.

use crate::analysis::Analysis;
use crate::analysis::requests::{Planner, pipelines};
use crate::base::config::Forbidden;
use crate::base::diagnostic::{Finding, Severity, Unchecked};
use crate::base::source::Span;
use crate::base::wording;
use crate::lang::shell::UNKNOWN;
use crate::model::rbac::{Answer, Grant, PolicyRule, Request, Rights, RoleRef, Subject, is_open};
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "rbac/forbidden-grant",
    page: include_str!("../../../rules/rbac/forbidden-grant.md"),
    check: Check::Project(check),
};

fn check(analysis: &Analysis, output: &mut Output) {
    let project = analysis.project;
    for identity in project.config.identities.iter().filter(|identity| !identity.never.is_empty()) {
        let subject = Subject::parse(&identity.subject.value);
        // A binding to everyone reaches the subject in targets that do not name it, too.
        for target in pipelines::deployed(project) {
            if !identity.targets.is_empty() && identity.targets.iter().all(|name| name.value != target.name) {
                continue;
            }
            let rights = Rights::of(&target.index, &subject);
            let planner = Planner::new(project, &target.index);
            if rights.unknown.is_empty() && rights.grants.iter().all(Grant::is_built_in) {
                continue;
            }
            for never in &identity.never {
                let requests = ruled_out(&never.value, &planner);
                for grant in rights.grants.iter().filter(|grant| !grant.is_built_in()) {
                    if let Some(request) = requests.iter().find(|request| grant.allows(request)) {
                        output.add_in(target, finding(&subject, grant, request, never.span));
                    }
                }
                let unknown = requests.iter().find_map(|request| match rights.answer(request) {
                    Answer::Unknown(unknown) => Some(unknown),
                    Answer::Allowed(_) | Answer::Denied => None,
                });
                output.unchecked.extend(unknown.map(|unknown| Unchecked {
                    what: format!("what {subject} must never do"),
                    reason: format!("its rights are not known: {}", unknown.reason),
                    remedy: super::KEEP_RIGHTS_HERE,
                    span: never.span,
                }));
            }
        }
    }
}

/// Requests whose unknown parts stand for any value.
fn ruled_out(never: &Forbidden, planner: &Planner) -> Vec<Request> {
    fn or_any(items: &[String]) -> Vec<&str> {
        let is_any = items.is_empty() || items.iter().any(|item| item == "*");
        if is_any { vec![UNKNOWN] } else { items.iter().map(String::as_str).collect() }
    }
    let mut requests = Vec::new();
    for text in or_any(&never.resources) {
        let (name, subresource) = text.split_at(text.find('/').unwrap_or(text.len()));
        let known = planner.resources().named(name).into_iter().next().filter(|known| known.group != UNKNOWN);
        let groups = match &known {
            Some(known) if never.api_groups.is_empty() => vec![known.group.as_str()],
            _ => or_any(&never.api_groups),
        };
        let resource = format!("{}{subresource}", known.as_ref().map_or(name, |known| &known.plural));
        let is_cluster_scoped =
            known.as_ref().is_some_and(|known| known.is_cluster_scoped && known.plural != "namespaces");
        for (group, verb) in
            groups.iter().flat_map(|group| or_any(&never.verbs).into_iter().map(move |verb| (group, verb)))
        {
            requests.extend(or_any(&never.namespaces).into_iter().map(|namespace| Request {
                verb: verb.into(),
                group: (*group).into(),
                resource: resource.as_str().into(),
                namespace: (!is_cluster_scoped).then(|| namespace.replace('*', UNKNOWN).into()),
                name: Some(UNKNOWN.into()),
            }));
        }
    }
    requests
}

fn finding(subject: &Subject, grant: &Grant, request: &Request, never: Span) -> Finding {
    let place = Request { namespace: grant.namespace().map(Into::into), ..request.clone() };
    let place = if grant.namespace() == Some(UNKNOWN) { String::new() } else { place.place() };
    let verbs = forbidden_or_granted(&request.verb, PolicyRule(grant.rule).verbs());
    let resources = forbidden_or_granted(&request.resource, PolicyRule(grant.rule).resources());
    let action = if verbs == "*" { "do anything to" } else { &verbs };
    let message = format!("{subject} can {action} {resources}{place}, which it must never do");
    let namespace = grant.namespace().filter(|_| !place.is_empty());
    let code = match (verbs == "*", namespace) {
        (false, None) => "verbs",
        (false, Some(_)) => "verbs-in-namespace",
        (true, None) => "any-verb",
        (true, Some(_)) => "any-verb-in-namespace",
    };
    let names: Vec<&str> = [verbs.as_str(), &resources].into_iter().chain(namespace).collect();
    // Where the binding ends up is for whoever applies it to choose.
    let is_certain = grant.namespace().is_none_or(|own| !is_open(own)) || request.namespace.as_deref() == Some(UNKNOWN);
    let severity = if is_certain { Severity::Error } else { Severity::Warning };
    let finding = if grant.rule.span.is_none() {
        Finding::new(severity, RoleRef::of(grant.binding).span, message)
            .caption("this built-in role allows it")
            .cause(format!("{subject} {}", never.start))
            .help("bind it to a role of its own instead")
    } else {
        Finding::new(severity, grant.rule.span_of("resources"), message)
            .caption(format!("{} allows it", grant.role.title()))
            .label(grant.binding.span(), "bound here")
            .help("narrow the rule, or give this subject a role without it")
    };
    finding.about(subject.for_finding()).key(code, &names).label(never, "ruled out here")
}

/// What the config rules out, or what the rule grants if the config rules out everything.
fn forbidden_or_granted<'a>(forbidden: &str, granted: impl Iterator<Item = &'a str>) -> String {
    if forbidden == UNKNOWN { wording::list(granted) } else { forbidden.to_owned() }
}
