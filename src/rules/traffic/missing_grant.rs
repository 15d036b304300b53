//! A route or a Gateway names something in another namespace, and no ReferenceGrant there permits that.

use crate::analysis::Analysis;
use crate::analysis::flows::partly_rendered_namespaces;
use crate::base::diagnostic::{Finding, Severity};
use crate::model::network::gateway::{self, Crossing, Grants};
use crate::model::{self, Cause, Lookup, admission};
use crate::project::{Target, TargetKind};
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "traffic/missing-grant",
    page: include_str!("../../../rules/traffic/missing-grant.md"),
    check: Check::Target(check),
};

const KIND: &str = "ReferenceGrant";

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    let index = &target.index;
    let crossings = gateway::crossings(index);
    if crossings.is_empty() {
        return;
    }
    let generation = admission::generate(&analysis.project.workspace.files, index, &[KIND]);
    let grants = Grants::new(index.of_kind(gateway::GROUP, KIND).chain(&generation.objects));
    let partly_rendered = partly_rendered_namespaces(target);
    for crossing in crossings.iter().filter(|crossing| !grants.permit(crossing)) {
        let Crossing { group, kind, namespace, name, .. } = *crossing;
        let referent = index.find(group, kind, namespace, name);
        // A grant comes with what it is for.
        let has_namespace =
            target.kind == TargetKind::Cluster && !matches!(index.find("", "Namespace", "", namespace), Lookup::Absent);
        if !has_namespace && !matches!(referent, Lookup::Present(_)) {
            continue;
        }
        let of_referent =
            if let Lookup::Unknown(cause @ Cause::Unrendered(_)) = &referent { Some(cause) } else { None };
        let unrendered = partly_rendered.get(namespace).or(of_referent);
        // Whatever makes an object that the target lacks may make its grant too.
        let is_proven = matches!(referent, Lookup::Present(_)) && unrendered.is_none();
        let severity = if is_proven { Severity::Error } else { Severity::Warning };
        // Where the repository writes a namespace's grants itself, a chart hardly adds one.
        let unrendered = unrendered.filter(|_| grants.nearest(crossing).is_none());
        let cause = index.made_outside(KIND, namespace).or(generation.undecided.clone()).or(unrendered.cloned());
        match cause {
            Some(cause) => output.hide(
                &cause,
                format!("a {KIND} for {}", model::title(kind, namespace, name)),
                crossing.reference.span,
            ),
            None => output.add(Finding { severity, ..finding(crossing, &grants) }),
        }
    }
}

fn finding<'a>(crossing: &Crossing<'a>, grants: &Grants<'a>) -> Finding {
    let Crossing { from, reference, kind, namespace, name, .. } = *crossing;
    let referent = model::title(kind, namespace, name);
    let message = format!("{} names {referent}, and no {KIND} in namespace {namespace} permits that", from.title());
    let finding = Finding::error(reference.span_of("namespace"), message)
        .about(from.subject())
        .key("RefNotPermitted", &[&referent])
        .caption("RefNotPermitted")
        .external(KIND, namespace, "*")
        .help(format!("add a {KIND} to {namespace}, from {} in {} to {kind}", from.kind, from.namespace))
        .mendable();
    match grants.nearest(crossing) {
        Some(grant) => finding.label(grant.span(), format!("{} permits something else", grant.title())),
        None => finding,
    }
}
