//! Where a pod may run: tolerations, affinity and spread.

use super::field::{Field, unique};
use super::metadata;
use crate::kube::format::Format;

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";

pub fn check(pod: Field) {
    metadata::labels(pod.get("nodeSelector"));
    for item in pod.get("tolerations").items() {
        toleration(item);
    }

    let of_nodes = pod.at("affinity.nodeAffinity");
    if let Some(required) = of_nodes.get(REQUIRED).present() {
        node_selector(required);
    }
    for preferred in of_nodes.get(PREFERRED).items() {
        preferred.get("weight").required_range(1, 100);
        node_term(preferred.get("preference"));
    }
    for of_pods in [pod.at("affinity.podAffinity"), pod.at("affinity.podAntiAffinity")] {
        for term in of_pods.get(REQUIRED).items() {
            pod_term(term);
        }
        for preferred in of_pods.get(PREFERRED).items() {
            preferred.get("weight").required_range(1, 100);
            pod_term(preferred.get("podAffinityTerm"));
        }
    }

    let constraints = pod.get("topologySpreadConstraints").items();
    let keyed = constraints.clone().filter_map(|constraint| {
        Some((constraint, (constraint.get("topologyKey").text()?, constraint.get("whenUnsatisfiable").text()?)))
    });
    unique("a `topologyKey` with its `whenUnsatisfiable`", keyed);
    for constraint in constraints {
        constraint.get("maxSkew").required_range(1, i64::MAX);
        constraint.get("topologyKey").required();
        let action = constraint.get("whenUnsatisfiable").required().one_of(&["DoNotSchedule", "ScheduleAnyway"]);
        if action.is("ScheduleAnyway") {
            constraint.get("minDomains").forbid_any("unless `whenUnsatisfiable` is DoNotSchedule");
        }
        constraint.get("minDomains").at_least(1);
        constraint.get("nodeAffinityPolicy").strictly_one_of(&["Honor", "Ignore"]);
        constraint.get("nodeTaintsPolicy").strictly_one_of(&["Honor", "Ignore"]);
        selection(constraint, &["matchLabelKeys"]);
    }
}

fn toleration(toleration: Field) {
    let key = toleration.get("key").format(Format::QualifiedName);
    let value = toleration.get("value");
    // The last two are behind a feature gate.
    let operators = &["Equal", "Exists", "Lt", "Gt"][..if toleration.since(35) { 4 } else { 2 }];
    let operator = toleration.get("operator").one_of(operators);
    match operator.text_or("Equal") {
        Some("Exists") => value.forbid("when the operator is Exists"),
        Some(_) if key.is_empty() => toleration.lacks("has no `key`, so its `operator` must be Exists"),
        Some("Equal") => _ = value.format(Format::LabelValue),
        _ => {}
    }
    let effect = toleration.get("effect").one_of(&["NoSchedule", "PreferNoSchedule", "NoExecute"]);
    if effect.text().is_some_and(|effect| effect != "NoExecute") {
        toleration.get("tolerationSeconds").forbid_any("unless the effect is NoExecute");
    }
}

pub fn node_selector(selector: Field) {
    for term in selector.get("nodeSelectorTerms").required().items() {
        node_term(term);
        if term.since(33) {
            for it in term.get("matchExpressions").items() {
                it.get("values").each(Format::LabelValue);
            }
        }
    }
}

fn node_term(term: Field) {
    for expression in term.get("matchExpressions").items() {
        metadata::requirement(expression, &["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"]);
    }
    for expression in term.get("matchFields").items() {
        expression.get("key").required().one_of(&["metadata.name"]);
        expression.get("operator").required().one_of(&["In", "NotIn"]);
        let values = expression.get("values").required();
        values.each(Format::Subdomain);
        if values.items().count() > 1 {
            values.reject("must have one value");
        }
    }
}

fn pod_term(term: Field) {
    term.get("topologyKey").required().format(Format::QualifiedName);
    term.get("namespaces").each(Format::Label);
    metadata::selector(term.get("namespaceSelector"));
    selection(term, &["matchLabelKeys", "mismatchLabelKeys"]);
}

fn selection(term: Field, key_lists: &[&'static str]) {
    metadata::selector(term.get("labelSelector"));
    for keys in key_lists.iter().map(|list| term.get(list)) {
        keys.each(Format::QualifiedName);
        if keys.is_filled() && term.get("labelSelector").is_absent() {
            keys.lacks("needs a `labelSelector` beside it");
        }
    }
}

pub fn priority_class(class: Field) {
    let name = class.at("metadata.name");
    match name.text() {
        Some("system-node-critical" | "system-cluster-critical") | None => {}
        Some(text) if text.starts_with("system-") => name.reject("must not start with `system-`, which is reserved"),
        Some(_) => _ = class.get("value").range(i32::MIN.into(), 1_000_000_000),
    }
    class.get("preemptionPolicy").strictly_one_of(&["PreemptLowerPriority", "Never"]);
}
