//! The kinds that keep pods running, and the budgets that limit their disruption.

use super::field::{Field, shown};
use super::{metadata, pod, storage};
use crate::kube::format::Format;

pub fn deployment(spec: Field) {
    replica_set(spec);
    spec.get("revisionHistoryLimit").at_least(0);
    let deadline = spec.get("progressDeadlineSeconds");
    let ready = spec.get("minReadySeconds");
    if let Some((most, least)) =
        deadline.at_least(0).int_or(600).zip(ready.int_or(0)).filter(|(most, least)| most <= least)
    {
        match deadline.is_present() {
            true => {
                deadline.conflicts(format_args!("must be above `minReadySeconds`, which is {least}"), ready, "set here")
            }
            false => ready.lacks(format_args!("must be below `progressDeadlineSeconds`, which is {most} by default")),
        }
    }
    let kind = spec.at("strategy.type").one_of(&["RollingUpdate", "Recreate"]);
    let rolling = spec.at("strategy.rollingUpdate");
    if kind.is("Recreate") {
        return rolling.forbid_any("when the type is Recreate");
    }
    let unavailable = rolling.get("maxUnavailable");
    let surge = rolling.get("maxSurge");
    if (share(unavailable, 100), share(surge, i64::MAX)) == (Some(0), Some(0)) {
        unavailable.conflicts("cannot be 0 when `maxSurge` is 0", surge, "also 0");
    }
}

pub fn replica_set(spec: Field) {
    spec.get("replicas").at_least(0);
    selector(spec);
    running(spec, None);
}

pub fn replication_controller(spec: Field) {
    spec.get("replicas").at_least(0);
    let labels = spec.at("template.metadata.labels");
    if labels.is_empty() {
        spec.get("selector").required();
    }
    metadata::selects(spec.get("selector"), spec.get("matchExpressions"), labels);
    running(spec, None);
}

pub fn daemon_set(spec: Field) {
    selector(spec);
    running(spec, None);
    spec.get("revisionHistoryLimit").at_least(0);
    if spec.at("updateStrategy.type").one_of(&["RollingUpdate", "OnDelete"]).text_or("RollingUpdate")
        != Some("RollingUpdate")
    {
        return;
    }
    let rolling = spec.at("updateStrategy.rollingUpdate");
    let unavailable = rolling.get("maxUnavailable");
    let surge = rolling.get("maxSurge");
    match (share_or(unavailable, 1), share_or(surge, 0)) {
        (Some(0), Some(0)) => unavailable.conflicts("cannot be 0 when `maxSurge` is 0", surge, "also 0"),
        (Some(1..), Some(1..)) => {
            surge.conflicts("needs `maxUnavailable: 0`, whose default is 1", unavailable, "not 0")
        }
        _ => {}
    }
}

pub fn stateful_set(spec: Field) {
    spec.get("replicas").at_least(0);
    selector(spec);
    running(spec, Some(spec.get("volumeClaimTemplates")));
    spec.get("serviceName").format(Format::Label);
    spec.get("podManagementPolicy").one_of(&["OrderedReady", "Parallel"]);
    spec.at("ordinals.start").at_least(0);
    for key in ["whenDeleted", "whenScaled"] {
        spec.get("persistentVolumeClaimRetentionPolicy").get(key).one_of(&["Retain", "Delete"]);
    }
    let rolling = spec.at("updateStrategy.rollingUpdate");
    if spec.at("updateStrategy.type").one_of(&["RollingUpdate", "OnDelete"]).is("OnDelete") {
        rolling.forbid_any("when the type is OnDelete");
    }
    rolling.get("partition").at_least(0);
    for claim in spec.get("volumeClaimTemplates").items() {
        claim.at("metadata.name").required().format(Format::Label);
        storage::claim(claim.get("spec"));
    }
}

fn selector(spec: Field) {
    let selector = spec.get("selector").expected();
    metadata::selector(selector);
    let labels = selector.get("matchLabels");
    let expressions = selector.get("matchExpressions");
    if labels.is_empty() && expressions.is_empty() {
        selector.lacks("needs `matchLabels` or `matchExpressions`");
    }
    metadata::selects(labels, expressions, spec.at("template.metadata.labels"));
}

fn running<'a>(spec: Field<'a>, claims: Option<Field<'a>>) {
    spec.get("minReadySeconds").at_least(0);
    pod::template(spec.get("template"), claims);
    let restart = spec.at("template.spec.restartPolicy");
    if let Some(policy) = restart.text_or("Always").filter(|policy| *policy != "Always") {
        restart.reject(format_args!("is {}, and must be Always: only a Job's pods may end", shown(policy)));
    }
    spec.at("template.spec.activeDeadlineSeconds").forbid_any("on pods that are kept running");
}

fn share_or(field: Field, default: i64) -> Option<i64> {
    if field.is_absent() { Some(default) } else { share(field, 100) }
}

/// A count or a percentage up to `most`. Gives its number, if that is valid.
fn share(field: Field, most: i64) -> Option<i64> {
    let Some(text) = field.text().filter(|_| field.is_present()) else {
        return field.at_least(0).int().filter(|count| *count >= 0);
    };
    let digits = text.strip_suffix('%').filter(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()));
    match digits.and_then(|digits| digits.parse::<i64>().ok()) {
        Some(percent) if percent <= most => return Some(percent),
        Some(_) => field.reject("must be at most 100%"),
        None => field.reject(format_args!("is {}, and must be a percentage, or a number without quotes", shown(text))),
    }
    None
}

pub fn disruption_budget(spec: Field) {
    let bounds = ["minAvailable", "maxUnavailable"];
    spec.at_most_one(&bounds);
    for key in bounds {
        share(spec.get(key), 100);
    }
    metadata::selector(spec.get("selector"));
    spec.get("unhealthyPodEvictionPolicy").strictly_one_of(&["IfHealthyBudget", "AlwaysAllow"]);
}
