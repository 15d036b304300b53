//! Turns what the engines say into findings and unchecked entries.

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
    let mut reasons: Vec<String> = objections
        .iter()
        .take(MAX_SHOWN)
        .map(|it| it.message.split_whitespace().collect::<Vec<_>>().join(" "))
        .collect();
    reasons.extend((objections.len() > MAX_SHOWN).then(|| format!("and {} more", objections.len() - MAX_SHOWN)));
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
