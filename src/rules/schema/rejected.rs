//! An object fits its schema, and the API server's own validation refuses it.

use super::wording::of_violation;
use crate::analysis::Analysis;
use crate::base::diagnostic::{Finding, Label};
use crate::base::source::{Files, Span};
use crate::model::Object;
use crate::model::validate::error::{Rejection, RejectionKind};
use crate::model::validate::{SchemaError, Violation};
use crate::project::{Reason, Target, TargetKind};
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "schema/rejected",
    page: include_str!("../../../rules/schema/rejected.md"),
    check: Check::Local(check),
};

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    for (object, violation) in analysis.violations(target) {
        if let SchemaError::Rejected(rejection) = &violation.error {
            let mut finding = finding(object, violation, rejection);
            // Whoever takes a plain manifest or a base may add what it names, unless a similar name shows a typo.
            let is_a_part =
                target.kind == TargetKind::Manifests || target.evidence.reason == Reason::OnlySamplesIncludeIt;
            let may_be_added = is_a_part && rejection.fix.is_none();
            finding.is_mendable |= rejection.kind == RejectionKind::Undefined
                && (may_be_added || is_defined_in_another_branch(&analysis.project.workspace.files, violation.span));
            output.add(finding);
        }
    }
}

/// Whether a template spells the name at `span` more often than its output has it, so that other values may define it.
fn is_defined_in_another_branch(files: &Files, span: Span) -> bool {
    let Some(output) = files.of(span) else { return false };
    let Some(template) = files.template_text(span).first().and_then(|written| files.of(*written)) else { return false };
    let name = output.slice(span).rsplit(' ').next().unwrap_or_default().trim_matches(['"', '\'']);
    template.text.matches(name).count() > output.text.matches(name).count()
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

#[cfg(test)]
mod tests {
    use crate::testing::check;

    #[test]
    fn the_pods_of_a_rollout_are_held_to_the_rules_of_a_replica_set() {
        let with = |spec: &str| {
            let head = "apiVersion: argoproj.io/v1alpha1\nkind: Rollout\nmetadata: {name: web}";
            check(&format!("#- .seaworthy.yaml\nkubernetes: '1.34'\n#- a.yaml\n{head}\nspec: {{{spec}}}\n"))
        };
        let selecting = |app: &str| {
            let template = "{metadata: {labels: {app: web}}, spec: {containers: [{name: a, image: a}]}}";
            with(&format!("selector: {{matchLabels: {{app: {app}}}}}, template: {template}"))
        };
        assert!(selecting("shop").contains("does not match the selector"));
        assert!(!selecting("web").contains("schema/rejected"));
        assert!(!with("workloadRef: {apiVersion: apps/v1, kind: Deployment, name: web}").contains("schema/rejected"));
    }
}
