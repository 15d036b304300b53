//! Where an object keeps its pods.

use crate::yaml::Node;

/// The `spec` of a pod or pod template.
#[derive(Clone, Copy, Debug)]
pub struct Pod<'a> {
    pub spec: &'a Node,
}

/// Custom kinds whose pod templates are used as they are. Others have templates too, but their
/// operators add volumes, variables and accounts, so nothing can be concluded from those.
const CUSTOM_WORKLOADS: &[(&str, &str, &str)] = &[
    ("argoproj.io", "Rollout", "spec.template.spec"),
    ("apps.openshift.io", "DeploymentConfig", "spec.template.spec"),
    ("apps.kruise.io", "CloneSet", "spec.template.spec"),
    ("apps.kruise.io", "StatefulSet", "spec.template.spec"),
    ("apps.kruise.io", "DaemonSet", "spec.template.spec"),
    ("keda.sh", "ScaledJob", "spec.jobTargetRef.template.spec"),
    ("serving.knative.dev", "Service", "spec.template.spec"),
];

pub fn of(object: &Node) -> Option<Pod<'_>> {
    let path = match (super::group(object), object["kind"].text()) {
        ("", "Pod") => "spec",
        ("batch", "CronJob") => "spec.jobTemplate.spec.template.spec",
        ("", "ReplicationController") | ("batch", "Job") => "spec.template.spec",
        ("apps" | "extensions", "Deployment" | "StatefulSet" | "DaemonSet" | "ReplicaSet") => "spec.template.spec",
        (group, kind) => CUSTOM_WORKLOADS.iter().find(|workload| (workload.0, workload.1) == (group, kind))?.2,
    };
    object.all(path).pop().map(|spec| Pod { spec })
}

impl<'a> Pod<'a> {
    /// Init containers first.
    pub fn containers(self) -> impl Iterator<Item = &'a Node> + Clone {
        ["initContainers", "containers", "ephemeralContainers"]
            .into_iter()
            .flat_map(move |list| self.spec[list].items())
    }

    /// The name of its ServiceAccount, unless it has the default one.
    pub fn service_account(self) -> Option<&'a Node> {
        ["serviceAccountName", "serviceAccount"]
            .into_iter()
            .map(|field| &self.spec[field])
            .find(|name| name.non_empty().is_some())
    }
}
