//! A field names a workload, Gateway, issuer, secret store or database cluster that nothing makes.

use super::middlewares;
use super::missing::{self, Referent};
use crate::analysis::Analysis;
use crate::kube::is_literal_name;
use crate::model::{Cause, Lookup, admission};
use crate::project::{Target, TargetKind};
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "refs/missing-object",
    page: include_str!("../../../rules/refs/missing-object.md"),
    check: Check::Target(check),
};

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    missing::check(Referent::Other, analysis.project, target, output);
    middlewares::check(target, output);
    if target.kind != TargetKind::Cluster && target.is_in_use() {
        list_classes(target, output);
    }
}

/// Admission looks for a pod's PriorityClass and RuntimeClass only in a cluster.
fn list_classes(target: &Target, output: &mut Output) {
    for (_, pod) in target.index.pods() {
        for (field, group, kind) in admission::CLASSES {
            let name = &pod.spec[field];
            if is_literal_name(name.text())
                && !admission::SYSTEM_CLASSES.contains(&name.text())
                && matches!(target.index.find(group, kind, "", name.text()), Lookup::Absent)
            {
                output.hide(&Cause::Infrastructure, format!("{kind} {}", name.text()), name.span);
            }
        }
    }
}
