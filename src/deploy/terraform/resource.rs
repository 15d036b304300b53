//! The objects that one instance of a resource makes, as other targets see them.

use super::manifest::Manifests;
use crate::base::config::KindName;
use crate::base::yaml::{Node, Spanned};
use crate::deploy::argo;
use crate::kube::{self, kinds, unrendered::squash};
use crate::lang::hcl::UNKNOWN;
use crate::model::RuntimeObject;

pub fn creates(resource_type: &str, body: &Node, manifests: &Manifests) -> Vec<RuntimeObject> {
    let own = match resource_type.strip_prefix("kubernetes_") {
        Some(name) => of_typed(name, body),
        None if resource_type == "helm_release" && body["create_namespace"].is_true() => {
            object(KindName::of("Namespace"), &Node::fields([("name", body["namespace"].clone())], body.span), None)
        }
        None if resource_type == "argocd_project" => of_argo_project(body),
        None => None,
    };
    manifests.objects.iter().filter_map(of_manifest).chain(own).collect()
}

/// Argo CD's provider makes it in Argo CD's own namespace, whichever that is.
fn of_argo_project(body: &Node) -> Option<RuntimeObject> {
    let kind = KindName { kind: "AppProject".into(), group: argo::GROUP.into() };
    let made = object(kind, body["metadata"].items().first()?, None)?;
    Some(RuntimeObject { namespace: None, ..made })
}

fn of_manifest(manifest: &Node) -> Option<RuntimeObject> {
    let kind = KindName { kind: manifest["kind"].text().into(), group: kube::group(manifest).into() };
    object(kind, &manifest["metadata"], None)
}

/// For a resource of one kind. `name` is such as `config_map_v1`.
fn of_typed(name: &str, body: &Node) -> Option<RuntimeObject> {
    // `kubernetes_secret_v1_data` adds keys to a Secret that is there.
    let (name, suffix) = name.split_once("_v1").or(name.split_once("_v2")).unwrap_or((name, ""));
    let kind = kinds::all().iter().find(|kind| squash(kind.kind) == squash(name))?;
    let data = ["data", "binary_data", "data_wo"].map(|field| &body[field]);
    let keys: Vec<String> = data.iter().flat_map(|data| data.keys()).map(str::to_owned).collect();
    let are_all = suffix.is_empty()
        && !keys.is_empty()
        && keys.iter().all(|key| !key.contains(UNKNOWN))
        && data.iter().all(|data| data.as_str().is_none());
    let kind = KindName { kind: kind.kind.into(), group: kind.group.into() };
    object(kind, body["metadata"].items().first()?, are_all.then_some(keys))
}

fn object(kind: KindName, metadata: &Node, keys: Option<Vec<String>>) -> Option<RuntimeObject> {
    let namespace = match metadata["namespace"].non_empty() {
        _ if kinds::is_cluster_wide(&kind.group, &kind.kind) => "",
        namespace => namespace.unwrap_or("default"),
    };
    let name = Spanned { value: metadata["name"].text().replace(UNKNOWN, "*").into(), span: metadata["name"].span };
    RuntimeObject::outside(kind, &namespace.replace(UNKNOWN, "*"), name, keys)
}
