//! A Secret for pulling images has a type that the kubelet passes over.
//!
//! `MakeDockerKeyring` in pkg/credentialprovider/secrets/secrets.go of Kubernetes.

use crate::base::diagnostic::Finding;
use crate::base::yaml::Node;
use crate::kube::is_placeholder;
use crate::model::{Index, Object};
use crate::rules::Output;

const TYPES: [&str; 2] = ["kubernetes.io/dockerconfigjson", "kubernetes.io/dockercfg"];

pub fn check(index: &Index, output: &mut Output) {
    let of_pods = index.pods().map(|(workload, pod)| (workload, pod.spec));
    let of_accounts = index.of_kind("", "ServiceAccount").map(|account| (account, &account.node));
    for (user, holder) in of_pods.chain(of_accounts) {
        for name in holder["imagePullSecrets"].items().iter().map(|item| &item["name"]) {
            if let Some(secret) = index.only_manifest("", "Secret", &user.namespace, name.text()) {
                output.add_all(wrong_type(user, name, secret));
            }
        }
    }
}

fn wrong_type(user: &Object, name: &Node, secret: &Object) -> Option<Finding> {
    let written = secret.node["type"].non_empty().unwrap_or("Opaque");
    if TYPES.contains(&written) || is_placeholder(written) {
        return None;
    }
    let message = format!("{} is of the type {written}, which the kubelet does not pull images with", secret.title());
    let finding = Finding::warning(secret.node["type"].span.or(secret.span()), message)
        .about(secret.subject())
        .key("pull-secret-type", &[])
        .grouped_by(secret.title())
        .label(name.span, format!("{} pulls with it", user.title()))
        .help(format!("give it `type: {}`, and the key `.dockerconfigjson`", TYPES[0]));
    Some(finding.mendable())
}
