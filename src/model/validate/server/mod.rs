//! What the API server checks beyond the schema, after it has decoded an object and filled in its
//! defaults. Each file follows the server's validation of a few kinds.

mod autoscaler;
mod container;
mod data;
mod downward_api;
mod extension;
mod field;
mod job;
mod metadata;
mod names;
mod namespace;
mod network;
mod pod;
mod rbac;
mod resources;
mod schedule;
mod scheduling;
mod security;
mod service;
mod storage;
#[cfg(test)]
mod tests;
mod volume;
mod workload;

pub use field::Verdict;
use field::{Field, Review};

use super::error::{Rejection, RejectionKind};
use super::{Input, SchemaError, Violation};
use crate::base::config::Version;
use crate::base::diagnostic::Severity;
use crate::base::yaml::Node;
use crate::kube::{self, format::Format};
use crate::model::third_party;

impl Rejection {
    pub fn into_violation(self, object: &Node) -> Violation {
        let is_uncertain =
            self.kind == RejectionKind::InvalidByDefault || (self.kind.is_absence() && may_be_partial(object));
        let severity = if is_uncertain { Severity::Warning } else { Severity::Error };
        Violation {
            path: self.path.clone(),
            span: self.span,
            severity,
            version: None,
            error: SchemaError::Rejected(self),
        }
    }
}

/// Flux and Argo CD can lay some fields over an object that exists already. So can `kubectl apply`, with which people
/// annotate what the platform provides, such as a StorageClass.
fn may_be_partial(object: &Node) -> bool {
    let annotations = &object["metadata"]["annotations"];
    let only_annotates = !annotations.entries().is_empty()
        && object.keys().all(|key| matches!(key, "apiVersion" | "kind" | "metadata"))
        && kube::kinds::is_cluster_wide(kube::group(object), object["kind"].text());
    only_annotates
        || annotations.get("kustomize.toolkit.fluxcd.io/ssa").is_some()
        || annotations["argocd.argoproj.io/sync-options"].text().contains("Validate=false")
}

/// `version` is the cluster's, or None for the newest. Of a custom resource, only the metadata and a
/// Rollout's pods are checked.
pub fn check(input: &Input, version: Option<Version>) -> Verdict {
    let Input { object, holds_secret, .. } = *input;
    let review = Review { object, holds_secret, version, verdict: Default::default() };
    let root = Field::root(&review);
    let kind = object["kind"].text();
    let (group, api) = kube::split_api_version(object["apiVersion"].text());
    let known = kube::kinds::find(group, kind);
    let name = match (group, kind) {
        ("", "Namespace") | ("apps", "StatefulSet") => Format::Label,
        ("", "Service") => service_name(root),
        ("rbac.authorization.k8s.io", _) | ("policy", "PodDisruptionBudget") => Format::PathSegment,
        ("" | "apps" | "batch" | "autoscaling" | "storage.k8s.io", _) if !matches!(kind, "Event" | "CSIDriver") => {
            Format::Subdomain
        }
        ("networking.k8s.io", "Ingress" | "IngressClass" | "NetworkPolicy") => Format::Subdomain,
        ("admissionregistration.k8s.io" | "discovery.k8s.io" | "scheduling.k8s.io", _) => Format::Subdomain,
        // An aggregated API, such as OpenShift's, has rules of its own.
        _ if known.is_some() || third_party::is_aggregated(group) => Format::PathSegment,
        _ => Format::Subdomain,
    };
    metadata::object(root.get("metadata"), name, known.is_none_or(|kind| kind.namespaced));
    // The server makes up a name for a LimitRange that has none.
    if root.at("metadata.generateName").is_empty() && (group, kind) != ("", "LimitRange") {
        root.at("metadata.name").required();
    }
    if matches!(group, "" | "apps" | "batch") {
        metadata::core_finalizers(root.at("metadata.finalizers"));
    }
    // The fields of older versions differ, and those versions are reported as removed.
    if matches!(api, "v1" | "v2") {
        check_kind(root, group, kind);
    }
    // Argo Rollouts makes ReplicaSets of these fields, and holds them to the server's rules for those first:
    // `ValidateRolloutSpec` in pkg/apis/rollouts/validation/validation.go.
    if (group, kind) == ("argoproj.io", "Rollout") && root.at("spec.workloadRef").is_absent() {
        workload::replica_set(root.get("spec"));
    }
    review.verdict.take()
}

fn check_kind(root: Field, group: &str, kind: &str) {
    let spec = root.get("spec");
    match (group, kind) {
        ("", "Pod") => pod::pod(root),
        ("", "PodTemplate") => pod::template(root.get("template"), None),
        ("", "ReplicationController") => workload::replication_controller(spec),
        ("", "Service") => service::service(spec),
        ("", "Namespace") => namespace::security_labels(root.at("metadata.labels")),
        ("", "Endpoints") => service::endpoints(root),
        ("", "ConfigMap") => data::config_map(root),
        ("", "Secret") => data::secret(root),
        ("", "PersistentVolumeClaim") => storage::claim(spec),
        ("", "PersistentVolume") => storage::volume(spec),
        ("", "ResourceQuota") => resources::quota(spec),
        ("", "LimitRange") => resources::limit_range(spec),
        ("apps", "Deployment") => workload::deployment(spec),
        ("apps", "ReplicaSet") => workload::replica_set(spec),
        ("apps", "DaemonSet") => workload::daemon_set(spec),
        ("apps", "StatefulSet") => workload::stateful_set(spec),
        ("batch", "Job") => job::job(root),
        ("batch", "CronJob") => job::cron_job(root),
        ("autoscaling", "HorizontalPodAutoscaler") => autoscaler::check(spec),
        ("policy", "PodDisruptionBudget") => workload::disruption_budget(spec),
        ("discovery.k8s.io", "EndpointSlice") => service::endpoint_slice(root),
        ("networking.k8s.io", "Ingress") => network::ingress(root),
        ("networking.k8s.io", "IngressClass") => network::ingress_class(spec),
        ("networking.k8s.io", "NetworkPolicy") => network::policy(spec),
        ("storage.k8s.io", "StorageClass") => storage::class(root),
        ("scheduling.k8s.io", "PriorityClass") => scheduling::priority_class(root),
        ("rbac.authorization.k8s.io", "Role" | "ClusterRole") => rbac::role(root, kind == "Role"),
        ("rbac.authorization.k8s.io", "RoleBinding" | "ClusterRoleBinding") => {
            rbac::binding(root, kind == "RoleBinding")
        }
        ("apiextensions.k8s.io", "CustomResourceDefinition") => extension::definition(root),
        ("admissionregistration.k8s.io", _) => extension::webhooks(root),
        _ => {}
    }
}

/// Kubernetes 1.36 lets it start with a digit.
fn service_name(anywhere: Field) -> Format {
    if anywhere.since(36) { Format::Label } else { Format::LetterLabel }
}
