//! The selector of a Service, a PodDisruptionBudget or a monitor matches nothing.

use rustc_hash::FxHashSet;

use super::pod_labels;
use crate::analysis::Analysis;
use crate::analysis::selectors::{LabelSelector, Selection, Selects};
use crate::base::diagnostic::Finding;
use crate::base::wording;
use crate::base::yaml::{Entry, Node};
use crate::model::{Cause, Index, Object};
use crate::project::{Project, Target, TargetKind};
use crate::rules::{Check, Output, Rule, other_targets};

pub const RULE: Rule = Rule {
    name: "refs/unmatched-selector",
    page: include_str!("../../../rules/refs/unmatched-selector.md"),
    check: Check::Target(check),
};

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    let index = &target.index;
    let namespaces_with_pods: FxHashSet<&str> = index.pods().map(|(object, _)| object.namespace.as_str()).collect();

    for selection in analysis.selections(target) {
        if selection.matches().next().is_some() {
            continue;
        }
        // A target that runs no pod in the namespace adds to something that is deployed separately.
        let selector = &selection.selector;
        let has_pods =
            selector.namespaces.iter().all(|namespace| namespaces_with_pods.contains(namespace.unwrap_or_default()));
        let left_to_cluster = (target.kind != TargetKind::Cluster && !has_pods).then_some(Cause::NoCluster);
        let cause = selector.unrendered_match(index).or_else(|| maker_elsewhere(analysis.project, target, selector));
        // That the cluster has such pods or Services in its own namespaces is likely, and not certain.
        let is_of_system = selector.namespaces.iter().any(|it| matches!(it, Some("kube-system" | "flux-system")));
        let cause = cause.map(|it| if it == Cause::Provided && is_of_system { Cause::SystemNamespace } else { it });
        match cause.or(left_to_cluster) {
            Some(cause) => {
                output.hide(&cause, format!("the selector of {}", selector.owner.title()), selector.node.span)
            }
            None => output.add(finding(index, &selection).mendable()),
        }
    }
    pod_labels::check(target, output);
}

/// What another target, or an Argo CD without manifests, may make under the name that the selector asks for.
fn maker_elsewhere(project: &Project, target: &Target, selector: &LabelSelector) -> Option<Cause> {
    let name = selector.labels["app.kubernetes.io/name"].non_empty()?;
    let mut namespaces = selector.namespaces.iter().map(|namespace| namespace.unwrap_or(&selector.owner.namespace));
    namespaces.find_map(|namespace| {
        other_targets::possible_maker(project, target, selector.owner, ("", "Service"), namespace, name)
    })
}

fn finding(index: &Index, selection: &Selection) -> Finding {
    let selector = &selection.selector;
    let noun = match selector.selects {
        Selects::Pods => "pod",
        Selects::Services => "Service",
    };
    let keys = selector.node.all("matchExpressions.*.key").into_iter().map(|key| key.text().to_owned());
    let wanted = wording::list(spell_labels(selector.labels).chain(keys));
    let message = format!("{} selects {wanted}, which no {noun} has", selector.owner.title());

    let nearest = selection.nearest().and_then(|object| Some((object, selector.selects.labels_of(index, object)?)));
    let unmet = nearest.and_then(|(_, labels)| selector.unmet_labels(labels).next());
    let span = unmet.or(selector.labels.entries().first()).map_or(selector.node.span, Entry::span);
    let finding = Finding::warning(span, message)
        .about(selector.owner.subject())
        .key("no-match", &[])
        .caption(format!("matches no {noun}"));
    match nearest {
        Some((object, labels)) => finding
            .label(labels.span.or(object.span()), describe_labels(selector.selects, object, labels))
            .help(advice(selector, object, unmet)),
        None => match selector.namespaces[..] {
            [Some(namespace)] if !index.has_objects_in(namespace) => {
                finding.help(format!("it looks in namespace {namespace}, to which nothing is deployed"))
            }
            _ => finding.help("correct the labels, or remove it if its workload is gone"),
        },
    }
}

fn spell_labels(labels: &Node) -> impl Iterator<Item = String> {
    labels.entries().iter().map(|label| format!("{}={}", label.key, label.value.text()))
}

fn describe_labels(selects: Selects, object: &Object, labels: &Node) -> String {
    let listed = match labels.entries() {
        [] => "no labels".to_owned(),
        _ => wording::list(spell_labels(labels)),
    };
    match selects {
        Selects::Pods => format!("the pods of {} have: {listed}", object.title()),
        Selects::Services => format!("{} has: {listed}", object.title()),
    }
}

/// `unmet` is the first of the selector's labels that `nearest` lacks.
fn advice(selector: &LabelSelector, nearest: &Object, unmet: Option<&Entry>) -> String {
    let own_labels = &nearest.node["metadata"]["labels"];
    if !selector.looks_in(&nearest.namespace) {
        format!("it does not look in namespace {}", nearest.namespace)
    } else if unmet.is_some_and(|label| own_labels.get(&label.key) == Some(&label.value)) {
        format!("the {} has that label, but its pod template does not", nearest.kind)
    } else {
        "make the selector and the labels agree".to_owned()
    }
}
