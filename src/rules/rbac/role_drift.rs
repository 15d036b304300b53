//! An operator's markers, its generated role and its chart's role do not agree.

mod deployments;

use std::collections::{BTreeMap, BTreeSet};

use crate::analysis::Analysis;
use crate::analysis::operators::{self, Operator};
use crate::base::diagnostic::{Finding, Unchecked};
use crate::base::source::{Files, Span};
use crate::base::wording;
use crate::base::yaml::Node;
use crate::model::rbac::{Fit, Request};
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "rbac/role-drift",
    page: include_str!("../../../rules/rbac/role-drift.md"),
    check: Check::Project(check),
};

/// Two sets of rights are copies of each other if one has this share of the other.
const LEAST_SHARE: f64 = 0.6;

/// The operator's requests, each with the marker or the rule that asks for it.
type Asked = BTreeMap<Request, Span>;

fn check(analysis: &Analysis, output: &mut Output) {
    let project = analysis.project;
    for operator in operators::find(project) {
        let marked =
            operator.markers.iter().flat_map(|it| it.requests.iter().map(|request| (request.clone(), it.span)));
        let marked: Asked = marked.collect();
        let generated: Asked = operator.rules().flat_map(requests_at_verbs).collect();
        let is_generated = share(&generated, |request| is_marked(&marked, request)) >= LEAST_SHARE;
        if is_generated {
            compare_with_role(&operator, &marked, output);
            output.unchecked.extend(asked_only_below(&project.workspace.files, &operator, &marked, &generated));
        }
        let asked = if is_generated { generated } else { marked };
        deployments::compare(analysis, &operator, &asked, is_generated, output);
    }
}

fn requests_at_verbs(rule: &Node) -> impl Iterator<Item = (Request, Span)> {
    let requests = operators::requests_of(rule).into_iter().filter(|request| !request.is_url());
    requests.map(|request| (request, rule.span_of("verbs")))
}

fn share(asked: &Asked, is_granted: impl Fn(&Request) -> bool) -> f64 {
    asked.keys().filter(|request| is_granted(request)).count() as f64 / asked.len().max(1) as f64
}

fn is_marked(marked: &Asked, request: &Request) -> bool {
    marked.contains_key(request) || marked.contains_key(&Request { verb: "*".into(), ..request.clone() })
}

fn compare_with_role(operator: &Operator, marked: &Asked, output: &mut Output) {
    let role_span = operator.roles[0].span_of("kind");
    for marker in &operator.markers {
        let is_granted = |request: &&Request| operator.rules().any(|rule| request.fit(rule) == Fit::ALL);
        let missing: Vec<&Request> = marker.requests.iter().filter(|request| !is_granted(request)).collect();
        if !missing.is_empty() {
            let listed = listed(&missing);
            let finding = Finding::warning(
                marker.span,
                format!("the generated role cannot {listed}, which this marker asks for"),
            )
            .key("not-generated", &[&listed])
            .label(role_span, "the generated role")
            .help("run controller-gen again, as `make manifests` does");
            output.add(finding);
        }
    }
    for rule in operator.rules() {
        let requests: Vec<Request> = requests_at_verbs(rule).map(|(request, _)| request).collect();
        let is_asked_for = |request: &Request| is_marked(marked, request) || operator.asked_below.contains(request);
        let unmarked: Vec<&Request> = requests.iter().filter(|request| !is_asked_for(request)).collect();
        if !unmarked.is_empty() {
            let listed = listed(&unmarked);
            let message = format!("no marker asks to {listed}, so controller-gen will take that out of this role");
            let finding = Finding::warning(rule.span_of("verbs"), message)
                .key("not-marked", &[&listed])
                .help("add a `+kubebuilder:rbac` marker for it, or generate the role again");
            output.add(finding);
        }
    }
}

/// Lists the role's rights that only the markers of a nested operator ask for. Whether controller-gen reads those is
/// a guess.
fn asked_only_below(files: &Files, operator: &Operator, marked: &Asked, generated: &Asked) -> Option<Unchecked> {
    let unmarked = generated.keys().filter(|request| !is_marked(marked, request));
    let requests: Vec<&Request> = unmarked.filter(|request| operator.asked_below.contains(request)).collect();
    let span = generated[*requests.first()?];
    Some(Unchecked {
        what: format!("the rights of nested operators in {}", files.display(&files.of(span)?.path)),
        reason: format!("only markers in a directory with a role of its own ask to {}", listed(&requests)),
        remedy: "run controller-gen again, as `make manifests` does, and see whether the role keeps them",
        span,
    })
}

/// "list or watch pods, get leases (coordination.k8s.io)".
fn listed(requests: &[&Request]) -> String {
    let mut verbs_by_resource: BTreeMap<String, BTreeSet<&str>> = BTreeMap::new();
    for request in requests {
        verbs_by_resource.entry(request.what()).or_default().insert(&request.verb);
    }
    let parts =
        verbs_by_resource.into_iter().map(|(what, verbs)| format!("{} {what}", Vec::from_iter(verbs).join(" or ")));
    wording::list(parts)
}
