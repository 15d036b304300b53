//! An autoscaler cannot scale its target, or shares it with another.
//!
//! The sources are `validateAndParseSelector` in pkg/controller/podautoscaler/horizontal.go of Kubernetes, and `verifyHpas`
//! in apis/keda/v1alpha1/scaledobject_webhook.go of KEDA, at 8b4f083.

use rustc_hash::FxHashMap;

use crate::analysis::Analysis;
use crate::base::diagnostic::Finding;
use crate::kube::{self, is_literal_name, kinds};
use crate::model::{Cause, Object};
use crate::project::{Target, TargetKind};
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "traffic/idle-autoscaler",
    page: include_str!("../../../rules/traffic/idle-autoscaler.md"),
    check: Check::Target(check),
};

/// With this, a ScaledObject takes over an autoscaler that is there.
const TRANSFER: &str = "scaledobject.keda.sh/transfer-hpa-ownership";

fn check(_: &Analysis, target: &Target, output: &mut Output) {
    let index = &target.index;
    let of_keda = index.of_kind("keda.sh", "ScaledObject");
    let of_keda = of_keda.filter(|it| it.node["metadata"]["annotations"][TRANSFER].text() != "true");
    let mut first_by_workload: FxHashMap<[&str; 3], &Object> = FxHashMap::default();
    for scaler in index.of_kind("autoscaling", "HorizontalPodAutoscaler").chain(of_keda) {
        let reference = &scaler.spec()["scaleTargetRef"];
        let group = reference["apiVersion"].non_empty().map_or("apps", |version| kube::split_api_version(version).0);
        let kind = reference["kind"].non_empty().unwrap_or("Deployment");
        let name = reference["name"].text();
        if kinds::find(group, kind).is_some_and(|known| known.subresources.split(',').all(|it| it != "scale")) {
            output.add(without_replicas(scaler, kind));
            continue;
        }
        let first = *first_by_workload.entry([&scaler.namespace, kind, name]).or_insert(scaler);
        if first.subject() == scaler.subject() || !is_literal_name(name) {
            continue;
        }
        if target.kind != TargetKind::Manifests {
            output.add(second(first, scaler, kind, name));
        } else if target.is_in_use() {
            output.hide(&Cause::Alternatives, format!("{} and {}", first.title(), scaler.title()), scaler.span());
        }
    }
}

fn without_replicas(scaler: &Object, kind: &str) -> Finding {
    let message = format!("{} scales a {kind}, which has no replicas", scaler.title());
    Finding::warning(scaler.spec()["scaleTargetRef"].span_of("kind"), message)
        .about(scaler.subject())
        .key("no-scale", &[kind])
        .help("remove the autoscaler, or make the workload a Deployment")
}

fn second(first: &Object, scaler: &Object, kind: &str, name: &str) -> Finding {
    let message = format!("{} scales {kind} {name}, which {} scales already", scaler.title(), first.title());
    Finding::warning(scaler.spec()["scaleTargetRef"].span_of("name"), message)
        .about(scaler.subject())
        .key("shared", &[kind, name])
        .label(first.spec()["scaleTargetRef"].span_of("name"), "scaled here first")
        .note("Kubernetes stops both with AmbiguousSelector, and KEDA's webhook refuses a second one")
        .help("give one autoscaler all the metrics")
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    #[test]
    fn among_loose_manifests_two_may_be_alternatives() {
        let scaler = |name: &str| {
            let spec = "{scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 2}";
            format!(
                "#- k8s/{name}.yaml\n{{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {{name: {name}}}, spec: {spec}}}\n"
            )
        };
        let found = check(&(scaler("by-cpu") + &scaler("by-memory")));
        assert!(
            found.contains("Unchecked objects that exclude each other") && !found.contains("idle-autoscaler"),
            "{found}"
        );
    }
}
