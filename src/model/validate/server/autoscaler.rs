//! HorizontalPodAutoscalers.

use super::field::Field;
use crate::kube::format::Format;

const SOURCES: [(&str, &str); 5] = [
    ("Resource", "resource"),
    ("ContainerResource", "containerResource"),
    ("Pods", "pods"),
    ("Object", "object"),
    ("External", "external"),
];

pub fn check(spec: Field) {
    // Scaling to zero is behind a feature gate, which newer servers may have on.
    let least = spec.get("minReplicas").at_least(i64::from(!spec.since(36)));
    let most = spec.get("maxReplicas").required_range(1, i64::MAX);
    if most.int().zip(least.int()).is_some_and(|(most, least)| most < least) {
        most.conflicts("is below `minReplicas`", least, "set here");
    }
    let target = spec.get("scaleTargetRef");
    reference(target);
    if target.since(34) && target.get("kind").text().is_some_and(|kind| kind != "ReplicationController") {
        let version = target.get("apiVersion").required();
        if version.text().is_some_and(|text| text.split('/').count() != 2 || text.starts_with('/')) {
            version.reject("must name a group and a version, such as apps/v1");
        }
    }
    spec.get("targetCPUUtilizationPercentage").at_least(1);
    for item in spec.get("metrics").items() {
        metric(item);
    }
    for rules in ["scaleUp", "scaleDown"].iter().filter_map(|key| spec.get("behavior").get(key).present()) {
        rules.get("stabilizationWindowSeconds").range(0, 3600);
        rules.get("selectPolicy").strictly_one_of(&["Max", "Min", "Disabled"]);
        for policy in rules.get("policies").present().map(Field::required).into_iter().flat_map(Field::items) {
            policy.get("type").required().one_of(&["Pods", "Percent"]);
            policy.get("value").required_range(1, i64::MAX);
            policy.get("periodSeconds").required_range(1, 1800);
        }
    }
}

fn reference(reference: Field) {
    for key in ["kind", "name"] {
        reference.get(key).required().format(Format::PathSegment);
    }
}

fn metric(metric: Field) {
    let kind = metric.get("type").required().one_of(&SOURCES.map(|(kind, _)| kind));
    let Some((name, key)) = SOURCES.into_iter().find(|(name, _)| kind.is(name)) else { return };
    metric.at_most_one(&SOURCES.map(|(_, key)| key));
    let Some(source) = metric.get(key).expected().present() else { return };
    let target = source.get("target");
    let amounts: &[&str] = match name {
        "Resource" | "ContainerResource" => &["averageUtilization", "averageValue"],
        "Pods" => &["averageValue"],
        _ => &["value", "averageValue"],
    };
    if name.ends_with("Resource") {
        source.get("name").required();
    } else {
        source.at("metric.name").required().format(Format::PathSegment);
    }
    if name == "ContainerResource" {
        source.get("container").required().format(Format::Label);
    }
    target.get("type").required().one_of(&["Utilization", "Value", "AverageValue"]);
    if name == "Object" {
        reference(source.get("describedObject"));
    }
    if name != "Object" || amounts.iter().all(|key| target.get(key).is_absent()) {
        target.exactly_one(amounts);
    }
    target.get("averageUtilization").at_least(1);
    for amount in ["value", "averageValue"].iter().filter_map(|key| target.get(key).present()) {
        if amount.quantity().is_some_and(|amount| amount.0 <= 0) {
            amount.reject("must be above zero");
        }
    }
}
