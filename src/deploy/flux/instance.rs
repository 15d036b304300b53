//! What the Flux Operator makes of a FluxInstance.

use std::path::Path;

use super::api::{KUSTOMIZE_GROUP, OPERATOR_GROUP, SOURCE_GROUP};
use crate::base::yaml::{Node, Scalar};
use crate::deploy::engines::Engines;
use crate::model::Object;
use crate::render::kustomize::Kustomization;

/// The source and the Kustomization that a FluxInstance with `sync` makes.
pub fn sync_objects(engines: &Engines, instance: &Object) -> Vec<Object> {
    if !instance.is(OPERATOR_GROUP, "FluxInstance") || instance.spec()["sync"].is_null() {
        return Vec::new();
    }
    let sync = &instance.spec()["sync"];
    let span = sync.span;
    let namespace = Node::string(if instance.namespace.is_empty() { "flux-system" } else { &instance.namespace }, span);
    let name = sync.get("name").unwrap_or(&namespace);
    let metadata = Node::fields([("name", name.clone()), ("namespace", namespace.clone())], span);

    let interval = sync.get("interval").cloned().unwrap_or_else(|| Node::string("1m", span));
    let source_spec = Node::fields([("interval", interval), ("url", sync["url"].clone())], span);
    let source = manifest(SOURCE_GROUP, sync["kind"].clone(), &metadata, source_spec);
    let mut spec = vec![
        ("interval", Node::string("10m", span)),
        ("path", sync["path"].clone()),
        ("prune", Node::scalar(Scalar::plain("true"), span)),
        ("sourceRef", Node::fields([("kind", sync["kind"].clone()), ("name", name.clone())], span)),
    ];
    // `profileClusterMultitenant` in internal/builder/profiles.go of flux-operator, at 17c6aea.
    let multitenant = &instance.spec()["cluster"]["multitenant"];
    if multitenant.is_true() {
        spec.push(("serviceAccountName", Node::string("kustomize-controller", multitenant.span)));
    }
    let root = manifest(KUSTOMIZE_GROUP, Node::string("Kustomization", span), &metadata, Node::fields(spec, span));

    // The instance's patches may add decryption or variables. Most are for the controllers, which are not here.
    let mut kustomization = Kustomization::empty(Path::new(""), span);
    kustomization.extend("patches", instance.spec()["kustomize"]["patches"].items());
    let build = engines.kustomize.build_edited(&kustomization, vec![source, root]);
    build.objects.into_iter().map(|built| Object::new(built.node, "", 0)).collect()
}

fn manifest(group: &str, kind: Node, metadata: &Node, spec: Node) -> Node {
    let api_version = Node::string(format!("{group}/v1"), metadata.span);
    let fields = [("apiVersion", api_version), ("kind", kind), ("metadata", metadata.clone()), ("spec", spec)];
    Node::fields(fields, metadata.span)
}
