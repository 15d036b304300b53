//! A change that the API server refuses for an object that it has already.

use crate::analysis::Analysis;
use crate::analysis::diff::refusals::{Doubt, ForbiddenChange, RefusedUpdate};
use crate::base::diagnostic::{Finding, Severity};
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "schema/refused-update",
    page: include_str!("../../../rules/schema/refused-update.md"),
    check: Check::WithFlag(check),
};

fn check(analysis: &Analysis, output: &mut Output) {
    for RefusedUpdate { target, object, change, doubt } in analysis.refused_updates() {
        let ForbiddenChange { field, limit, span } = change;
        let message = format!("{} changes `{field}`, which {limit}", object.title());
        let mut finding = Finding::error(span.or(object.span()), message)
            .about(object.subject())
            .key("forbidden-change", &[&field])
            .caption("the API server refuses this update")
            .help("undo the change, or have the object deleted and made again, as `seaworthy explain` describes");
        if let Some(doubt) = doubt {
            finding.severity = if doubt == Doubt::WasInvalid { Severity::Note } else { Severity::Warning };
            finding.notes.push(describe(doubt).to_owned());
        }
        output.findings.push((Some(target), finding));
    }
}

fn describe(doubt: Doubt) -> &'static str {
    match doubt {
        Doubt::ShortLived => "it passes if the old Job has been deleted by then",
        Doubt::WasInvalid => "the server refuses the old object too, so the cluster cannot have it like that",
        Doubt::HasMoved => "it passes if the unit that applied the object before deletes it first",
    }
}
