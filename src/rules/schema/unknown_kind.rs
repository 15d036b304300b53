//! A kind or API version that does not exist, and the kinds that could not be checked.

use std::collections::BTreeSet;

use rayon::prelude::*;

use crate::analysis::Analysis;
use crate::base::diagnostic::Unchecked;
use crate::model::validate::SchemaErrorKind;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "schema/unknown-kind",
    page: include_str!("../../../rules/schema/unknown-kind.md"),
    check: Check::Project(check),
};

const NO_SCHEMA: &str = "name a folder of CRDs or a catalog under `schemas` in .seaworthy.yaml";

/// A kind is unchecked once, however many objects and targets have it.
fn check(analysis: &Analysis, output: &mut Output) {
    let project = analysis.project;
    let validations: Vec<_> = project.targets.par_iter().map(|target| (target, analysis.validation(target))).collect();
    let mut said = BTreeSet::new();
    for (target, validation) in validations {
        for finding in validation.findings(SchemaErrorKind::UnknownKind) {
            output.add_in(target, finding.clone());
        }
        for ((api_version, kind), in_use) in &validation.kinds {
            let lack = (!in_use.has_schema).then_some((in_use.span, "no schema is at hand", NO_SCHEMA));
            let skipped = in_use.skipped.iter().map(|(span, reason)| {
                (*span, reason.as_str(), "check these objects with `kubectl apply --dry-run=server`")
            });
            for (span, reason, remedy) in lack.into_iter().chain(skipped) {
                if said.insert((api_version, kind, reason)) {
                    let what = format!("kind {kind} of {api_version}");
                    output.unchecked.push(Unchecked { what, reason: reason.to_owned(), remedy, span });
                }
            }
        }
    }
}
