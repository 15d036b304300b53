//! The objects that controllers make from a workload. They pass admission too.

use super::UNKNOWN;
use crate::base::source::Span;
use crate::base::yaml::{Node, Scalar};
use crate::model::{Index, Object};

/// Stands for the random end of a name. The start is what policies look at.
pub const SUFFIX: &str = "xxxxx";

fn string(text: &str) -> Node {
    Node::string(text, Span::NONE)
}

/// An object with the labels and annotations of `metadata`.
pub fn object(api_version: &str, kind: &str, metadata: &Node, name: &str, spec: Node) -> Node {
    let mut kept = Node::map(metadata.entries().to_vec(), metadata.span);
    kept.make_map(&[], Span::NONE).0.retain(|entry| matches!(&*entry.key, "labels" | "annotations" | "finalizers"));
    kept.make_map(&[], Span::NONE).set("name", string(name));
    let fields = [("apiVersion", string(api_version)), ("kind", string(kind)), ("metadata", kept), ("spec", spec)];
    let mut object = Node::fields(fields, Span::NONE);
    // A map that spans many lines is no place to point at.
    for entry in object.entries_mut() {
        entry.key_span = Span::NONE;
        entry.value.span = Span::NONE;
    }
    object
}

/// An object that a controller creates.
pub struct Created {
    pub api_version: &'static str,
    pub kind: &'static str,
    pub node: Node,
}

#[derive(Clone, Copy)]
struct Owner<'a> {
    api_version: &'a str,
    kind: &'a str,
    name: &'a str,
}

/// Collects the objects that come from one workload.
struct Controller<'a> {
    /// The name of each created object.
    name: &'a str,
    /// The owner of the next one.
    owner: Owner<'a>,
    created: Vec<Created>,
}

/// What controllers create from a workload, in order. The pod is last.
pub fn created_from(index: &Index, workload: &Object) -> Vec<Created> {
    let Some(pod) = index.pod(workload).filter(|_| !workload.is("", "Pod")) else { return Vec::new() };
    let spec = workload.spec();
    let name = format!("{}-{SUFFIX}", workload.name);
    let owner = Owner { api_version: workload.api_version(), kind: &workload.kind, name: &workload.name };
    let mut controller = Controller { name: &name, owner, created: Vec::new() };
    let mut pod_spec = pod.spec.clone();
    let pod_labels: &[&str] = match (workload.group.as_str(), workload.kind.as_str()) {
        ("apps", "Deployment") => {
            controller.create_replica_set(workload, pod.metadata);
            &["pod-template-hash"]
        }
        ("apps", "StatefulSet") => {
            let selected: Vec<&str> = spec["selector"]["matchLabels"].keys().collect();
            for claim in spec["volumeClaimTemplates"].items() {
                controller.create("v1", "PersistentVolumeClaim", &claim["metadata"], claim["spec"].clone(), &selected);
                add_claim_volume(&mut pod_spec, claim);
            }
            &["controller-revision-hash", "statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index"]
        }
        ("apps", "DaemonSet") => &["controller-revision-hash", "pod-template-generation"],
        ("batch", kind) => {
            if kind == "CronJob" {
                let template = &spec["jobTemplate"];
                controller.create("batch/v1", "Job", &template["metadata"], template["spec"].clone(), &[]);
                controller.owner = Owner { api_version: "batch/v1", kind: "Job", name: &name };
            }
            &["job-name", "controller-uid", "batch.kubernetes.io/job-name", "batch.kubernetes.io/controller-uid"]
        }
        ("" | "apps", _) => &[],
        _ => {
            controller.owner = Owner { api_version: UNKNOWN, kind: UNKNOWN, name: UNKNOWN };
            &[]
        }
    };
    controller.create("v1", "Pod", pod.metadata, pod_spec, pod_labels);
    controller.created
}

impl Controller<'_> {
    /// `added_labels` get values that are only known in the cluster.
    fn create(
        &mut self,
        api_version: &'static str,
        kind: &'static str,
        metadata: &Node,
        spec: Node,
        added_labels: &[&str],
    ) {
        let mut node = object(api_version, kind, metadata, self.name, spec);
        node.make_map(&["metadata"], Span::NONE).set("ownerReferences", owner_references(self.owner));
        for key in added_labels {
            node.make_map(&["metadata", "labels"], Span::NONE).set(*key, string(UNKNOWN));
        }
        self.created.push(Created { api_version, kind, node });
    }

    fn create_replica_set(&mut self, deployment: &Object, pod_metadata: &Node) {
        let mut spec = deployment.spec().clone();
        let fields = &mut spec.make_map(&[], Span::NONE).0;
        fields.retain(|entry| matches!(&*entry.key, "replicas" | "minReadySeconds" | "selector" | "template"));
        let annotations = deployment.node["metadata"].get("annotations").map(|map| ("annotations", map.clone()));
        let labels = pod_metadata.get("labels").map(|map| ("labels", map.clone()));
        let metadata = Node::fields(annotations.into_iter().chain(labels), Span::NONE);
        self.create("apps/v1", "ReplicaSet", &metadata, spec, &["pod-template-hash"]);
        self.owner = Owner { api_version: "apps/v1", kind: "ReplicaSet", name: self.name };
    }
}

/// `claim` is an item of a StatefulSet's `volumeClaimTemplates`.
fn add_claim_volume(pod_spec: &mut Node, claim: &Node) {
    let source = Node::fields([("claimName", string(UNKNOWN))], Span::NONE);
    let volume = [("name", claim["metadata"]["name"].clone()), ("persistentVolumeClaim", source)];
    let mut volumes = pod_spec["volumes"].items().to_vec();
    volumes.push(Node::fields(volume, Span::NONE));
    pod_spec.make_map(&[], Span::NONE).set("volumes", Node::list(volumes, Span::NONE));
}

fn owner_references(Owner { api_version, kind, name }: Owner) -> Node {
    let texts = [("apiVersion", api_version), ("kind", kind), ("name", name), ("uid", UNKNOWN)];
    let flags = ["controller", "blockOwnerDeletion"].map(|key| (key, Node::scalar(Scalar::plain("true"), Span::NONE)));
    let fields = texts.map(|(key, text)| (key, string(text))).into_iter().chain(flags);
    Node::list(vec![Node::fields(fields, Span::NONE)], Span::NONE)
}

/// Where a controller of this kind has its pod template. These are the kinds for which Kyverno writes a rule on pods anew.
fn template_path(group: &str, kind: &str) -> Option<&'static [&'static str]> {
    match (group, kind) {
        ("batch", "CronJob") => Some(&["spec", "jobTemplate", "spec", "template"]),
        ("apps", "DaemonSet" | "Deployment" | "ReplicaSet" | "StatefulSet")
        | ("batch", "Job")
        | ("", "ReplicationController") => Some(&["spec", "template"]),
        _ => None,
    }
}

/// A controller with its template's `metadata` and `spec` in place of its own, which is what a rewritten rule reads.
pub fn as_pod(controller: &Node) -> Option<Node> {
    let path = template_path(crate::kube::group(controller), controller["kind"].text())?;
    let template = path.iter().try_fold(controller, |node, key| node.get(key))?;
    Some(with_type_of(controller, template.clone()))
}

/// Whether [`as_pod`] gave this node.
pub fn is_pod_view(node: &Node) -> bool {
    template_path(crate::kube::group(node), node["kind"].text()).is_some() && node["spec"].get("containers").is_some()
}

/// `node` with the `apiVersion` and `kind` of `model`.
pub fn with_type_of(model: &Node, mut node: Node) -> Node {
    for key in ["apiVersion", "kind"] {
        node.make_map(&[], Span::NONE).set(key, model[key].clone());
    }
    node
}

/// The controller, with the changes that were made to what [`as_pod`] gave.
pub fn with_pod(controller: &Node, view: &Node) -> Node {
    let mut changed = controller.clone();
    let path = template_path(crate::kube::group(controller), controller["kind"].text()).unwrap_or_default();
    for entry in ["metadata", "spec"].into_iter().filter_map(|key| view.entry(key)) {
        changed.make_map(path, Span::NONE).insert(entry.clone());
    }
    changed
}
