//! An object fits its schema, and the API server's own validation refuses it.

use super::wording::of_violation;
use crate::analysis::Analysis;
use crate::base::diagnostic::{Finding, Label};
use crate::model::Object;
use crate::model::validate::error::{Rejection, RejectionKind};
use crate::model::validate::{SchemaError, Violation};
use crate::project::Target;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "schema/rejected",
    page: include_str!("../../../rules/schema/rejected.md"),
    check: Check::Local(check),
};

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    for (object, violation) in analysis.violations(target) {
        if let SchemaError::Rejected(rejection) = &violation.error {
            output.add(finding(object, violation, rejection));
        }
    }
}

pub(super) fn finding(object: &Object, violation: &Violation, rejection: &Rejection) -> Finding {
    // The path to a pod's spec is long, and says nothing.
    let path = violation.path.split_once("template.spec.").map_or(violation.path.as_str(), |(_, rest)| rest);
    let field = path.rsplit('.').next().unwrap_or(path);
    let reason = &rejection.reason;
    let finding = of_violation(violation, format!("{}: `{path}` {reason}", object.title()))
        .about(object.subject())
        .key(code(rejection.kind), &[path])
        .caption("the API server rejects this")
        .cause(format!("{field} {reason}"))
        .maybe_help(rejection.help.clone())
        .fix(rejection.fix.clone());
    let finding = Finding { is_mendable: matches!(rejection.kind, RejectionKind::Missing), ..finding };
    match &rejection.other {
        Some(Label { span, message }) => finding.label(*span, message),
        None => finding,
    }
}

fn code(kind: RejectionKind) -> &'static str {
    match kind {
        RejectionKind::InvalidValue => "invalid",
        RejectionKind::InvalidByDefault => "invalid-by-default",
        RejectionKind::InvalidKey => "invalid-key",
        RejectionKind::Forbidden => "forbidden",
        RejectionKind::Conflict => "conflict",
        RejectionKind::Duplicate => "duplicate",
        RejectionKind::Missing => "missing",
        RejectionKind::Undefined => "undefined",
    }
}
