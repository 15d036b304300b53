//! A kind or API version that does not exist, and the kinds that could not be checked.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::wording::{not_served_by_crd, of_type, replace_type, with_upgrade};
use crate::analysis::Analysis;
use crate::analysis::validation::kind_title;
use crate::base::diagnostic::{Finding, Unchecked};
use crate::model::Object;
use crate::model::validate::error::{Replacement, UnknownKind};
use crate::model::validate::{SchemaError, Violation};
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "schema/unknown-kind",
    page: include_str!("../../../rules/schema/unknown-kind.md"),
    check: Check::Project(check),
};

const NAME_A_SCHEMA: &str = "name a directory of CRDs or a catalog under `schemas` in .seaworthy.yaml";
const ASK_THE_SERVER: &str = "check these objects with `kubectl apply --dry-run=server`";

/// A kind is unchecked once, however many objects and targets have it.
fn check(analysis: &Analysis, output: &mut Output) {
    let project = analysis.project;
    let validations: Vec<_> = project.targets.par_iter().map(|target| (target, analysis.validation(target))).collect();
    let mut reported = BTreeSet::new();
    for (target, validation) in validations {
        for (object, violation) in analysis.violations(target) {
            if let SchemaError::UnknownKind(reason, replacement) = &violation.error {
                output.add_in(target, finding(object, violation, reason, replacement.as_ref()));
            }
        }
        for ((api_version, kind), in_use) in &validation.kinds {
            let no_schema = (!in_use.has_schema).then_some((in_use.span, "no schema is available", NAME_A_SCHEMA));
            let skipped = in_use.skipped.iter().map(|check| (check.span, check.reason.as_str(), ASK_THE_SERVER));
            for (span, reason, remedy) in no_schema.into_iter().chain(skipped) {
                if reported.insert((api_version, kind, reason)) {
                    let what = kind_title(api_version, kind);
                    output.unchecked.push(Unchecked { what, reason: reason.to_owned(), remedy, span });
                }
            }
        }
    }
}

fn finding(object: &Object, violation: &Violation, reason: &UnknownKind, replacement: Option<&Replacement>) -> Finding {
    let api_version = object.api_version();
    let kind = &object.kind;
    let finding = match reason {
        UnknownKind::NotYetServed { since } => {
            let complaint = format!("uses {api_version}, which has {kind} only from Kubernetes 1.{since} on");
            of_type(object, violation, "not-yet-served", &complaint)
        }
        UnknownKind::NotServedByCrd(served) => not_served_by_crd(object, violation, served),
        UnknownKind::WrongApiVersion => {
            of_type(object, violation, "wrong-api-version", &format!("uses {api_version}, which has no {kind}"))
        }
        UnknownKind::NotInApiVersion => {
            of_type(object, violation, "wrong-kind", &format!("is of a kind that {api_version} does not have"))
        }
        UnknownKind::NoCrd { similar } => {
            of_type(object, violation, "no-crd", "is of a kind that no CRD of its group defines")
                .label(*similar, "defined here")
        }
    };
    let is_typo = !matches!(reason, UnknownKind::NotYetServed { .. } | UnknownKind::NotServedByCrd(_));
    match replacement {
        Some(meant) if is_typo => {
            finding.help(format!("did you mean `{}`?", meant.text)).fix(replace_type(object, violation, meant))
        }
        _ => with_upgrade(finding, object, violation, replacement),
    }
}
