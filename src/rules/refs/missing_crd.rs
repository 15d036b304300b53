//! A cluster has objects of a custom kind, and the chart that holds its CRD is told not to install it.

use crate::analysis::Analysis;
use crate::analysis::prerequisites::{self, SwitchedOff};
use crate::base::diagnostic::Finding;
use crate::kube::kinds;
use crate::project::{Target, TargetKind};
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "refs/missing-crd",
    page: include_str!("../../../rules/refs/missing-crd.md"),
    check: Check::Target(check),
};

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    if target.kind != TargetKind::Cluster {
        return;
    }
    for crd in prerequisites::switched_off_crds(analysis, target) {
        match crd.doubt {
            Some(input) => output.hidden.push((input.clone(), format!("the CRD of {}", crd.user.kind))),
            None => output.add(finding(&crd)),
        }
    }
}

fn finding(SwitchedOff { user, release, span, is_skipped, .. }: &SwitchedOff) -> Finding {
    let message = format!("{} needs the CRD of {}, which {} leaves out", user.title(), user.kind, release.title());
    let help = match is_skipped {
        true => "let the release install the chart's `crds/`, or apply the CRD by other means",
        false => "switch the chart's CRDs on in its values, or apply the CRD by other means",
    };
    let plural = kinds::plurals(&user.kind.to_lowercase()).swap_remove(0);
    Finding::warning(user.node.span_of("kind"), message)
        .about(user.subject())
        .key("switched-off", &[&user.group, &user.kind])
        .mendable()
        .grouped_by(release.title())
        .label(release.site().unwrap_or_default(), "this release")
        .label(*span, "its chart has the CRD here")
        .external("CustomResourceDefinition", "", &format!("{plural}.{}", user.group))
        .help(help)
}
