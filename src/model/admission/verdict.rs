//! Turns what the engines say into findings and unchecked entries.

use rustc_hash::FxHashSet;

use super::engine::{Judgement, Name, Objection, Ruling};
use super::request::Request;
use super::{Cluster, denial};
use crate::base::diagnostic::{Finding, Severity, Unchecked};
use crate::base::source::Span;

/// How many objections of one rule a message spells out.
const MAX_SHOWN: usize = 3;

#[derive(Default)]
pub struct Verdict {
    pub findings: Vec<Finding>,
    pub unchecked: Vec<Unchecked>,
    /// Where the policies are that did more than skip an object.
    pub(super) tried: FxHashSet<Span>,
}

impl Verdict {
    /// Each reason is given once for a policy, however many objects it holds for.
    pub(super) fn skip(&mut self, policy: &Name, span: Span, reason: String) {
        let span = span.or(policy.span);
        if !self.unchecked.iter().any(|item| item.span == span && item.what == policy.title) {
            let remedy = "`kubectl apply --dry-run=server` asks the cluster itself";
            self.unchecked.push(Unchecked { what: policy.title.clone(), reason, remedy, span });
        }
    }

    /// `severity` is what the config gives the policy's findings.
    pub(super) fn add(
        &mut self,
        cluster: &Cluster,
        policy: &Name,
        request: &Request,
        judgement: Judgement,
        severity: Option<Severity>,
    ) {
        if !matches!(judgement.ruling, Ruling::Skip) {
            self.tried.insert(policy.span);
        }
        let objections = match &judgement.ruling {
            Ruling::Pass | Ruling::Skip | Ruling::Generated(_) => return,
            Ruling::Unknown(reason) => return self.skip(policy, judgement.span, reason.clone()),
            Ruling::Fail(objections) => objections.clone(),
            Ruling::Error(reason) => {
                let doubt = Some("a rule that fails denies the request, unless its `failurePolicy` is `Ignore`");
                vec![Objection { doubt, ..Objection::new(format!("the rule fails: {reason}"), Span::NONE) }]
            }
        };
        let mut finding = denial::with_caveats(finding(policy, request, &judgement, &objections), cluster, request);
        finding.severity = severity.unwrap_or(finding.severity);
        self.findings.push(finding);
    }
}

fn finding(policy: &Name, request: &Request, judgement: &Judgement, objections: &[Objection]) -> Finding {
    let doubt = objections.iter().map(|objection| objection.doubt).min().flatten();
    let (verb, code) = if judgement.is_enforced { ("denies", "denies") } else { ("warns of", "warns") };
    let severity = if judgement.is_enforced && doubt.is_none() { Severity::Error } else { Severity::Warning };
    let mut seen = FxHashSet::default();
    let mut messages = objections.iter().map(|objection| &objection.message).filter(|message| seen.insert(*message));
    let shown = messages.by_ref().take(MAX_SHOWN);
    let mut reasons: Vec<String> =
        shown.map(|message| message.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    let more = messages.count();
    reasons.extend((more > 0).then(|| format!("and {more} more")));
    let message = format!("{} {verb} {}: {}", policy.title, request.title(), reasons.join("; "));
    let mut finding = Finding::new(severity, request.span(objections[0].span), message)
        .about(request.source.subject())
        .key(code, &[&policy.name, &judgement.rule])
        .cause(format!("{} {}", policy.name, judgement.rule));
    if !judgement.span.or(policy.span).is_none() {
        let caption =
            if judgement.rule.is_empty() { "the policy".to_owned() } else { format!("the rule {}", judgement.rule) };
        finding = finding.label(judgement.span.or(policy.span), caption);
    }
    if !judgement.is_enforced || doubt.is_some() {
        finding = finding.grouped_by(format!("{verb} {}", policy.name));
    }
    doubt.into_iter().fold(finding, Finding::note)
}
