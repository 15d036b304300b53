//! A Cilium policy that the API server stores, and that Cilium refuses to enforce.

use crate::analysis::Analysis;
use crate::base::diagnostic::Finding;
use crate::model::network::{self, Refusal, RefusalReason};
use crate::project::Target;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "traffic/ignored-policy",
    page: include_str!("../../../rules/traffic/ignored-policy.md"),
    check: Check::Target(check),
};

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    if network::has_policies(&target.index) {
        output.add_all(analysis.network(target).refused.iter().map(finding));
    }
}

fn finding(Refusal { subject, span, reason }: &Refusal) -> Finding {
    let (code, complaint, help) = match reason {
        RefusalReason::NoRules => {
            ("no-rules", "it has no rule".to_owned(), "to deny all, write one empty rule, as in `ingress: [{}]`")
        }
        RefusalReason::MixedPeers(first, second) => {
            ("mixed-peers", format!("one rule has both `{first}` and `{second}`"), "give each its own rule")
        }
    };
    Finding::warning(*span, format!("Cilium does not enforce {subject}, since {complaint}"))
        .about(subject.clone())
        .key(code, &[])
        .cause(code)
        .caption("makes the whole policy invalid")
        .help(help)
}
