//! An autoscaler aims at a share of a request that a container does not have.
//!
//! Follows `calculateRequests` in pkg/controller/podautoscaler/replica_calculator.go of Kubernetes 1.34.

use crate::analysis::Analysis;
use crate::base::diagnostic::{Finding, Severity};
use crate::base::source::Span;
use crate::base::wording;
use crate::base::yaml::Node;
use crate::kube::{self, is_placeholder, pods::Pod};
use crate::model::{Cause, Index, Lookup, Object, Site, admission};
use crate::project::{Target, TargetKind};
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "traffic/missing-request",
    page: include_str!("../../../rules/traffic/missing-request.md"),
    check: Check::Target(check),
};

/// A target of utilisation.
struct Metric<'a> {
    resource: &'a str,
    /// None for the whole pod.
    container: Option<&'a str>,
    span: Span,
}

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    let index = &target.index;
    let defaults = std::cell::LazyCell::new(|| Defaults::of(analysis, index));
    let scalers =
        index.of_kind("autoscaling", "HorizontalPodAutoscaler").chain(index.of_kind("keda.sh", "ScaledObject"));
    for scaler in scalers {
        let Some((workload, pod)) = scaled_by(index, scaler) else { continue };
        for metric in metrics(scaler) {
            let mut containers = running_containers(pod);
            if let Some(name) = metric.container {
                containers.retain(|container| container["name"].text() == name);
            } else if has_request(pod.spec, metric.resource) {
                continue;
            }
            containers.retain(|container| !has_request(container, metric.resource));
            if containers.is_empty() {
                continue;
            }
            // Those who install a chart are expected to give it resources, where its values have room for them.
            let is_left_to_users = target.kind == TargetKind::Chart
                && (containers.len() == running_containers(pod).len()
                    || containers.iter().all(|it| it.entry("resources").is_some()));
            let severity = if is_left_to_users { Severity::Note } else { Severity::Warning };
            match defaults.give(index, &workload.namespace, metric.resource) {
                Lookup::Present(()) => {}
                Lookup::Unknown(cause) => {
                    output.hide(&cause, format!("the requests of {}", workload.title()), metric.span)
                }
                Lookup::Absent => output.add(Finding { severity, ..finding(scaler, workload, &metric, &containers) }),
            }
        }
    }
}

fn scaled_by<'a>(index: &'a Index, scaler: &Object) -> Option<(&'a Object, Pod<'a>)> {
    let reference = &scaler.spec()["scaleTargetRef"];
    let group = reference["apiVersion"].non_empty().map_or("apps", |version| kube::split_api_version(version).0);
    let kind = reference["kind"].non_empty().unwrap_or("Deployment");
    let workload = index.only_manifest(group, kind, &scaler.namespace, reference["name"].text())?;
    Some((workload, index.pod(workload)?))
}

fn metrics(scaler: &Object) -> Vec<Metric<'_>> {
    let spec = scaler.spec();
    if scaler.kind == "ScaledObject" {
        let triggers =
            spec["triggers"].items().iter().filter(|trigger| matches!(trigger["type"].text(), "cpu" | "memory"));
        let of_utilisation =
            triggers.filter(|it| it.get("metricType").unwrap_or(&it["metadata"]["type"]).text() == "Utilization");
        let metric = |trigger| metric_of(trigger, "type", &trigger["metadata"]["containerName"]);
        return of_utilisation.map(metric).collect();
    }
    // Without metrics, the server sets a target for CPU.
    if spec["metrics"].items().is_empty() && spec["metrics"].non_empty().is_none() {
        let span = spec.entry("targetCPUUtilizationPercentage").map_or(scaler.span(), |entry| entry.span());
        return vec![Metric { resource: "cpu", container: None, span }];
    }
    let sources = ["metrics.*.resource", "metrics.*.containerResource"].into_iter().flat_map(|path| spec.all(path));
    // The controller takes an average value wherever there is one.
    let of_utilisation =
        sources.filter(|it| it["target"]["averageValue"].is_null() && it["targetAverageValue"].is_null());
    of_utilisation.map(|source| metric_of(source, "name", &source["container"])).collect()
}

fn metric_of<'a>(node: &'a Node, field: &str, container: &'a Node) -> Metric<'a> {
    Metric { resource: node[field].text(), container: container.non_empty(), span: node.span_of(field) }
}

/// The containers and the sidecars.
fn running_containers(pod: Pod<'_>) -> Vec<&Node> {
    let sidecars = pod.spec["initContainers"].items().iter().filter(|it| it["restartPolicy"].text() == "Always");
    pod.spec["containers"].items().iter().chain(sidecars).collect()
}

/// A limit stands in for a request. `holder` is a container, or a pod's `spec`.
fn has_request(holder: &Node, resource: &str) -> bool {
    let resources = &holder["resources"];
    let mut sides = ["requests", "limits"].into_iter().map(|side| &resources[side]);
    is_placeholder(resource)
        || is_placeholder(resources.text())
        || sides.any(|side| side.get(resource).is_some() || is_placeholder(side.text()))
}

/// What may give a container requests that its manifest lacks.
struct Defaults {
    limit_ranges: Vec<Object>,
    cause: Option<Cause>,
}

impl Defaults {
    fn of(analysis: &Analysis, index: &Index) -> Defaults {
        let generation = admission::generate(&analysis.project.workspace.files, index, &["LimitRange"]);
        let sets_requests = |mutation: &Node| {
            let mut found = false;
            mutation.walk(&mut |node| found |= node.get("resources").is_some() || node.text().contains("resources"));
            found
        };
        let mutator = admission::mutations(index).into_iter().find(|(_, mutation)| sets_requests(mutation));
        Defaults {
            limit_ranges: index.of_kind("", "LimitRange").cloned().chain(generation.objects).collect(),
            cause: generation.undecided.or(mutator.map(|(policy, _)| Cause::UnreadPolicy(Site::of(policy)))),
        }
    }

    fn give(&self, index: &Index, namespace: &str, resource: &str) -> Lookup<()> {
        let ranges = self
            .limit_ranges
            .iter()
            .filter(|range| range.namespace == namespace || !kube::is_literal_name(&range.namespace));
        let mut limits =
            ranges.flat_map(|range| range.spec()["limits"].items()).filter(|it| it["type"].text() == "Container");
        // The server fills `defaultRequest` from each of the others.
        if limits.any(|limit| {
            ["defaultRequest", "default", "max", "min"].iter().any(|field| limit[*field].get(resource).is_some())
        }) {
            return Lookup::Present(());
        }
        let mentions_one = |name: &smol_str::SmolStr| name.eq_ignore_ascii_case("LimitRange");
        let source = index.unrendered().iter().find(|source| source.names.iter().any(mentions_one));
        let cause = index.made_outside("LimitRange", namespace).or(self.cause.clone()).or(source.map(|it| it.cause()));
        cause.map_or(Lookup::Absent, Lookup::Unknown)
    }
}

fn finding(scaler: &Object, workload: &Object, metric: &Metric, containers: &[&Node]) -> Finding {
    let resource = metric.resource;
    let names = wording::list(containers.iter().map(|container| container["name"].text()));
    let which = if containers.len() == 1 { format!("container {names}") } else { format!("containers {names}") };
    let message = format!(
        "{} scales on the utilisation of {resource}, but {} requests none for {which}",
        scaler.title(),
        workload.title()
    );
    Finding::warning(metric.span, message)
        .about(scaler.subject())
        .key("missing-request", &[resource])
        .caption("cannot be computed")
        .label(containers[0].span_of("name"), format!("has no request for {resource}"))
        .note("the autoscaler reports FailedGetResourceMetric, and does not scale on it")
        .help(format!("set `resources.requests.{resource}` on every container"))
        .mendable()
}
