//! Where an object keeps its pods.

use rustc_hash::FxHashSet;

use crate::base::yaml::Node;

/// The fields of a container that hold a probe.
pub const PROBES: [&str; 3] = ["startupProbe", "livenessProbe", "readinessProbe"];

/// A pod, or a pod template.
#[derive(Clone, Copy, Debug)]
pub struct Pod<'a> {
    pub metadata: &'a Node,
    pub spec: &'a Node,
}

/// Custom kinds whose pod templates are used as they are. Others have templates too, but their
/// operators add volumes, variables and accounts, so nothing can be concluded from those.
const CUSTOM_WORKLOADS: &[(&str, &str, &str)] = &[
    ("argoproj.io", "Rollout", "spec.template"),
    ("apps.openshift.io", "DeploymentConfig", "spec.template"),
    ("apps.kruise.io", "CloneSet", "spec.template"),
    ("apps.kruise.io", "StatefulSet", "spec.template"),
    ("apps.kruise.io", "DaemonSet", "spec.template"),
    ("keda.sh", "ScaledJob", "spec.jobTargetRef.template"),
    ("serving.knative.dev", "Service", "spec.template"),
];

pub fn of(object: &Node) -> Option<Pod<'_>> {
    of_kind(super::group(object), object["kind"].text(), object)
}

/// For an object whose group and kind are at hand.
pub fn of_kind<'a>(group: &str, kind: &str, object: &'a Node) -> Option<Pod<'a>> {
    let path = match (group, kind) {
        ("", "Pod") => "",
        ("batch", "CronJob") => "spec.jobTemplate.spec.template",
        ("", "ReplicationController") | ("batch", "Job") => "spec.template",
        ("apps" | "extensions", "Deployment" | "StatefulSet" | "DaemonSet" | "ReplicaSet") => "spec.template",
        (group, kind) => CUSTOM_WORKLOADS.iter().find(|workload| (workload.0, workload.1) == (group, kind))?.2,
    };
    at(object, path)
}

/// The pod whose template is at `path`.
pub fn at<'a>(object: &'a Node, path: &str) -> Option<Pod<'a>> {
    let mut last = None;
    object.select(path, &mut |template| last = Some(template));
    let template = last.filter(|template| !template["spec"].is_null())?;
    Some(Pod { metadata: &template["metadata"], spec: &template["spec"] })
}

impl<'a> Pod<'a> {
    /// Init containers first.
    pub fn containers(self) -> impl Iterator<Item = &'a Node> + Clone {
        ["initContainers", "containers", "ephemeralContainers"]
            .into_iter()
            .flat_map(move |list| self.spec[list].items())
    }

    /// The ports that its containers declare.
    pub fn ports(self) -> impl Iterator<Item = &'a Node> {
        self.containers().flat_map(|container| container["ports"].items())
    }

    /// The volumes that some container uses. The kubelet sets up no other.
    pub fn mounted_volumes(self) -> impl Iterator<Item = &'a Node> {
        let uses =
            self.containers().flat_map(|it| it["volumeMounts"].items().iter().chain(it["volumeDevices"].items()));
        let names: FxHashSet<&str> = uses.map(|mount| mount["name"].text()).collect();
        self.spec["volumes"].items().iter().filter(move |volume| names.contains(volume["name"].text()))
    }

    /// The terms by which it seeks or avoids other pods. Each has a `labelSelector` and a `topologyKey`.
    pub fn affinity_terms(self) -> impl Iterator<Item = &'a Node> {
        ["podAffinity", "podAntiAffinity"].into_iter().flat_map(move |field| {
            let affinity = &self.spec["affinity"][field];
            let preferred = affinity["preferredDuringSchedulingIgnoredDuringExecution"].items().iter();
            let required = affinity["requiredDuringSchedulingIgnoredDuringExecution"].items().iter();
            required.chain(preferred.map(|weighted| &weighted["podAffinityTerm"]))
        })
    }

    /// The name of its ServiceAccount, unless it has the default one.
    pub fn service_account(self) -> Option<&'a Node> {
        ["serviceAccountName", "serviceAccount"]
            .into_iter()
            .map(|field| &self.spec[field])
            .find(|name| name.non_empty().is_some())
    }
}
