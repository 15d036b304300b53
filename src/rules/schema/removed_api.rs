//! An object uses an API version that is no longer served.

use super::wording::{not_served_by_crd, of_type, release_name, with_upgrade};
use crate::analysis::Analysis;
use crate::analysis::validation::kind_title;
use crate::base::diagnostic::Finding;
use crate::model::Object;
use crate::model::validate::error::RemovedApi;
use crate::model::validate::{SchemaError, Violation};
use crate::project::Target;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "schema/removed-api",
    page: include_str!("../../../rules/schema/removed-api.md"),
    check: Check::Local(check),
};

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    for (object, violation) in analysis.violations(target) {
        if let SchemaError::RemovedApi(reason, replacement) = &violation.error {
            let finding = finding(object, violation, reason).grouped_by(kind_title(object.api_version(), &object.kind));
            output.add(with_upgrade(finding, object, violation, replacement.as_ref()));
        }
    }
}

pub(super) fn finding(object: &Object, violation: &Violation, reason: &RemovedApi) -> Finding {
    match reason {
        RemovedApi::NotServedByCrd(served) => not_served_by_crd(object, violation, served),
        RemovedApi::InRelease(release) => {
            let complaint = format!("uses {}, which {} removed", object.api_version(), release_name(*release));
            of_type(object, violation, "removed", &complaint)
        }
    }
}
