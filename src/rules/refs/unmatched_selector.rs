//! The selector of a Service, a PodDisruptionBudget or a monitor matches nothing.

use rustc_hash::FxHashSet;

use super::selection::{self, Candidate, Selection};
use crate::analysis::Analysis;
use crate::base::diagnostic::Finding;
use crate::base::wording;
use crate::project::{Target, TargetKind};
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "refs/unmatched-selector",
    page: include_str!("../../../rules/refs/unmatched-selector.md"),
    check: Check::Target(check),
};

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    let project = analysis.project;
    let index = &target.index;
    let with_pods: FxHashSet<&str> = index.pods().map(|(object, _)| object.namespace.as_str()).collect();
    for selection in selection::all(index).iter().filter(|selection| selection.matches.is_empty()) {
        // A target that runs nothing there is an addition to something that is deployed apart.
        let is_expected_here =
            target.kind == TargetKind::Cluster || selection.namespaces.iter().all(|it| with_pods.contains(it));
        if is_expected_here && !selection.is_doubtful(index) {
            super::add_lack(project, target, finding(selection), output);
        }
    }
}

fn finding(selection: &Selection) -> Finding {
    let what = if selection.is_of_services { "Service" } else { "pod" };
    let labels = selection.labels.entries().iter().map(|label| format!("{}={}", label.key, label.value.text()));
    let keys = selection.selector.all("matchExpressions.*.key").into_iter().map(|key| key.text().to_owned());
    let message =
        format!("{} selects {}, which no {what} has", selection.object.title(), wording::list(labels.chain(keys)));
    let unmet = selection.nearest.and_then(|nearest| selection.unmet(nearest).next());
    let span = unmet.or(selection.labels.entries().first()).map_or(selection.selector.span, |label| label.span());
    let finding = Finding::warning(span, message).caption(format!("matches no {what}"));
    let Some(Candidate { object, labels }) = selection.nearest else {
        return finding.help("correct the labels, or remove it if its workload is gone");
    };
    let has = wording::list(labels.entries().iter().map(|label| format!("{}={}", label.key, label.value.text())));
    let owner = if selection.is_of_services {
        format!("{} has", object.title())
    } else {
        format!("the pods of {} have", object.title())
    };
    let help = match unmet {
        _ if !selection.reaches(&object.namespace) => format!("it does not look in namespace {}", object.namespace),
        Some(label) if object.node["metadata"]["labels"].get(&label.key) == Some(&label.value) => {
            format!("the {} has that label, but its pod template does not", object.kind)
        }
        _ => "make the selector and the labels agree".to_owned(),
    };
    let has = if has.is_empty() { "no labels" } else { &has };
    finding.label(labels.span.or(object.span()), format!("{owner}: {has}")).help(help)
}
