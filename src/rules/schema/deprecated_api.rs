//! An object uses an API version that is still served, but has been replaced.

use super::wording::{of_type, release_name, with_upgrade};
use crate::analysis::Analysis;
use crate::base::diagnostic::Finding;
use crate::model::Object;
use crate::model::validate::error::DeprecatedApi;
use crate::model::validate::{SchemaError, Violation};
use crate::project::Target;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "schema/deprecated-api",
    page: include_str!("../../../rules/schema/deprecated-api.md"),
    check: Check::Local(check),
};

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    for (object, violation) in analysis.violations(target) {
        if let SchemaError::DeprecatedApi(reason, replacement) = &violation.error {
            let finding = finding(object, violation, reason);
            // The cause is the complaint, which names the API version but not the object.
            let complaint = finding.cause.clone().unwrap_or_default();
            output.add(with_upgrade(finding.grouped_by(complaint), object, violation, replacement.as_ref()));
        }
    }
}

fn finding(object: &Object, violation: &Violation, reason: &DeprecatedApi) -> Finding {
    let api_version = object.api_version();
    match reason {
        DeprecatedApi::RemovedIn(release) => {
            let complaint = format!("uses {api_version}, which {} removes", release_name(*release));
            of_type(object, violation, "to-be-removed", &complaint)
        }
        DeprecatedApi::Superseded => {
            of_type(object, violation, "superseded", &format!("uses {api_version}, which is deprecated"))
        }
        DeprecatedApi::Kind(release) => {
            let complaint = format!("is of a kind that is deprecated from {} on", release_name(*release));
            of_type(object, violation, "deprecated-kind", &complaint)
        }
        DeprecatedApi::ByCrd { warning, span } => {
            of_type(object, violation, "deprecated-by-crd", &format!("uses {api_version}, which its CRD deprecates"))
                .label(*span, warning.as_deref().unwrap_or("deprecated here"))
        }
    }
}
