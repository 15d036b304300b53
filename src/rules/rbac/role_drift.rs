//! An operator's markers, its generated role and its chart's role do not agree.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::analysis::Analysis;
use crate::analysis::operators::{self, Operator};
use crate::base::diagnostic::Finding;
use crate::base::source::Span;
use crate::base::wording;
use crate::base::yaml::Node;
use crate::kube::kinds;
use crate::model::Object;
use crate::model::rbac::{self, Answer, Fit, Request, Rights, Subject};
use crate::project::{Target, TargetKind};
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
        }
        let asked = if is_generated { generated } else { marked };
        let charts = project.targets.iter().filter(|target| target.kind == TargetKind::Chart && target.is_in_use());
        let mut by_chart: BTreeMap<&Path, Vec<&Target>> = BTreeMap::new();
        for target in charts {
            by_chart.entry(&target.path).or_default().push(target);
        }
        // Values may narrow a chart's role on purpose, so it must fall short with the defaults, or else with all.
        for targets in by_chart.into_values() {
            let with_defaults = targets.iter().copied().find(|target| has_default_values(target));
            let targets = with_defaults.map_or(targets, |target| vec![target]);
            let findings: Option<Vec<Finding>> = targets.iter().map(|it| compare_with_chart(analysis, it, &asked)).collect();
            output.add_all(findings.into_iter().flatten().min_by_key(|finding| finding.message.len()));
        }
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
        let unmarked: Vec<&Request> = requests.iter().filter(|request| !is_marked(marked, request)).collect();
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

fn has_default_values(target: &Target) -> bool {
    target.units.first().is_some_and(|unit| unit.charts.iter().any(|chart| chart.is_bare))
}

fn compare_with_chart(analysis: &Analysis, target: &Target, asked: &Asked) -> Option<Finding> {
    let (workload, subject, rights) = operator_in(target, asked)?;
    let chart = analysis.chart_in(&target.path)?;
    let texts: Vec<&str> = chart.printable_texts().filter(|text| text.contains("apiGroups")).collect();
    let is_behind_a_toggle = |request: &Request| {
        !rights.grants.iter().any(|grant| names_resource(request, grant.rule))
            && texts.iter().any(|text| has_word(text, &request.resource) && has_word(text, &request.group))
    };
    let is_denied = |request: &&Request| matches!(rights.answer(request), Answer::Denied) && request.verb != "*";
    let missing: Vec<&Request> = asked.keys().filter(is_denied).filter(|it| !is_behind_a_toggle(it)).collect();
    let grant = rights.nearest(missing.first()?)?;
    let span = match names_resource(missing[0], grant.rule) {
        true => grant.rule.span_of("verbs"),
        false => grant.role.node.span_of("rules"),
    };
    let listed = listed(&missing);
    let least = wording::list(rbac::least_rules(missing.iter().copied()));
    let finding = Finding::warning(span, format!("the chart's operator cannot {listed}, which its source asks for"))
        .about(subject.for_finding())
        .key("chart-lacks", &[&listed])
        .label(asked[missing[0]], "asked for here")
        .label(workload.span(), format!("{} runs as {subject}", workload.title()))
        .help(format!("add to {}: {least}", grant.role.title()));
    Some(finding)
}

/// The workload whose account has the most of what is asked. It must have some of the operator's own kinds.
fn operator_in<'a>(target: &'a Target, asked: &Asked) -> Option<(&'a Object, Subject, Rights<'a>)> {
    let is_custom = |request: &&Request| kinds::all().iter().all(|kind| kind.group != request.group);
    let candidates = target.index.pods().filter(|(object, _)| !object.is_hook).filter_map(|(object, pod)| {
        let subject = Subject::account(&object.namespace, pod.service_account()?.text());
        let rights = Rights::of(&target.index, &subject);
        let mut custom = asked.keys().filter(is_custom).peekable();
        let has_own_kinds = custom.peek().is_none() || custom.any(|request| rights.allows(request));
        let share = share(asked, |request| rights.allows(request));
        (has_own_kinds && share >= LEAST_SHARE).then_some((share, (object, subject, rights)))
    });
    candidates.max_by(|first, second| first.0.total_cmp(&second.0)).map(|(_, found)| found)
}

fn names_resource(request: &Request, rule: &Node) -> bool {
    let fit = request.fit(rule);
    fit.group && fit.resource
}

/// Whether `word` stands in the text as a whole item. The core group has no name, and always does.
fn has_word(text: &str, word: &str) -> bool {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "./-".contains(c);
    word.is_empty()
        || text.match_indices(word).any(|(start, _)| {
            !text[..start].ends_with(is_in_name) && !text[start + word.len()..].starts_with(is_in_name)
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
