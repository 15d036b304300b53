//! A ValidatingAdmissionPolicy of the target objects to one of its objects.

use crate::analysis::Analysis;
use crate::model::admission::{Cluster, admit};
use crate::project::{Target, TargetKind};
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule =
    Rule { name: "policy/denied", page: include_str!("../../../rules/policy/denied.md"), check: Check::Target(check) };

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    let with_defaults = analysis.defaulter(target);
    let appliers = target.units.iter().map(|unit| unit.declared_by.as_ref()).collect();
    let is_complete = target.kind == TargetKind::Cluster;
    let verdict = admit(&Cluster { index: &target.index, is_complete, appliers, with_defaults: &with_defaults });
    for finding in verdict.findings {
        output.add(finding);
    }
    output.unchecked.extend(verdict.unchecked);
}
