//! The objects that controllers make from a workload. They pass admission too.

use super::request::UNKNOWN;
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
    for entry in object.make_map(&[], Span::NONE).0.iter_mut() {
        (entry.key_span, entry.value.span) = Default::default();
    }
    object
}

/// Each with its API version and kind, in the order in which they are made.
pub fn made_by(index: &Index, workload: &Object) -> Vec<(&'static str, &'static str, Node)> {
    let Some(pod) = index.pod(workload).filter(|_| !workload.is("", "Pod")) else { return Vec::new() };
    let spec = workload.spec();
    let name = format!("{}-{SUFFIX}", workload.name);
    let mut made = Vec::new();
    let mut owner = (workload.node["apiVersion"].text(), workload.kind.as_str(), workload.name.as_str());
    let mut add = |api_version, kind, metadata: &Node, spec: Node, owner, labels: &[&str]| {
        let mut node = object(api_version, kind, metadata, &name, spec);
        node.make_map(&["metadata"], Span::NONE).set("ownerReferences", owner_references(owner));
        for key in labels.iter() {
            node.make_map(&["metadata", "labels"], Span::NONE).set(*key, string(UNKNOWN));
        }
        made.push((api_version, kind, node));
    };
    let mut pod_spec = pod.spec.clone();
    let labels: &[&str] = match (workload.group.as_str(), owner.1) {
        ("apps", "Deployment") => {
            let mut kept = spec.clone();
            let is_kept = |key: &str| matches!(key, "replicas" | "minReadySeconds" | "selector" | "template");
            kept.make_map(&[], Span::NONE).0.retain(|entry| is_kept(&entry.key));
            let annotations = workload.node["metadata"].get("annotations").map(|it| ("annotations", it.clone()));
            let labels = pod.metadata.get("labels").map(|it| ("labels", it.clone()));
            let metadata = Node::fields(annotations.into_iter().chain(labels), Span::NONE);
            add("apps/v1", "ReplicaSet", &metadata, kept, owner, &["pod-template-hash"]);
            owner = ("apps/v1", "ReplicaSet", &name);
            &["pod-template-hash"]
        }
        ("apps", "StatefulSet") => {
            for claim in spec["volumeClaimTemplates"].items() {
                let selected = spec["selector"]["matchLabels"].keys().collect::<Vec<_>>();
                add("v1", "PersistentVolumeClaim", &claim["metadata"], claim["spec"].clone(), owner, &selected);
                let source = Node::fields([("claimName", string(UNKNOWN))], Span::NONE);
                let volume = [("name", claim["metadata"]["name"].clone()), ("persistentVolumeClaim", source)];
                let volumes = pod_spec["volumes"].items().iter().cloned().chain([Node::fields(volume, Span::NONE)]);
                let volumes = Node::list(volumes.collect(), Span::NONE);
                pod_spec.make_map(&[], Span::NONE).set("volumes", volumes);
            }
            &["controller-revision-hash", "statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index"]
        }
        ("apps", "DaemonSet") => &["controller-revision-hash", "pod-template-generation"],
        ("batch", kind) => {
            if kind == "CronJob" {
                add(
                    "batch/v1",
                    "Job",
                    &spec["jobTemplate"]["metadata"],
                    spec["jobTemplate"]["spec"].clone(),
                    owner,
                    &[],
                );
                owner = ("batch/v1", "Job", &name);
            }
            &["job-name", "controller-uid", "batch.kubernetes.io/job-name", "batch.kubernetes.io/controller-uid"]
        }
        ("" | "apps", _) => &[],
        _ => {
            owner = (UNKNOWN, UNKNOWN, UNKNOWN);
            &[]
        }
    };
    add("v1", "Pod", pod.metadata, pod_spec, owner, labels);
    made
}

fn owner_references((api_version, kind, name): (&str, &str, &str)) -> Node {
    let texts = [("apiVersion", api_version), ("kind", kind), ("name", name), ("uid", UNKNOWN)];
    let flags = ["controller", "blockOwnerDeletion"].map(|key| (key, Node::scalar(Scalar::plain("true"), Span::NONE)));
    let fields = texts.map(|(key, text)| (key, string(text))).into_iter().chain(flags);
    Node::list(vec![Node::fields(fields, Span::NONE)], Span::NONE)
}
