//! The Flux Operator's objects.

use std::path::Path;

use crate::base::yaml::Node;
use crate::deploy::{Applied, Engines};
use crate::kube::unrendered::UnrenderedSource;
use crate::model::Object;
use crate::render::kustomize::Kustomization;

/// The source and the Kustomization that a FluxInstance with `sync` makes.
pub fn sync_objects(engines: &Engines, instance: &Object) -> Vec<Object> {
    let sync = &instance.spec()["sync"];
    if !instance.is(super::OPERATOR_GROUP, "FluxInstance") || sync.is_null() {
        return Vec::new();
    }
    let text = |text: &str| Node::string(text, sync.span);
    let namespace =
        text(Some(instance.namespace.as_str()).filter(|namespace| !namespace.is_empty()).unwrap_or("flux-system"));
    let name = sync.get("name").unwrap_or(&namespace);
    let object = |group: &str, kind: &Node, spec: Node| {
        let metadata = Node::fields([("name", name.clone()), ("namespace", namespace.clone())], sync.span);
        Node::fields(
            [
                ("apiVersion", text(&format!("{group}/v1"))),
                ("kind", kind.clone()),
                ("metadata", metadata),
                ("spec", spec),
            ],
            sync.span,
        )
    };
    let interval = ("interval", sync.get("interval").cloned().unwrap_or_else(|| text("1m")));
    let source =
        object(super::SOURCE_GROUP, &sync["kind"], Node::fields([interval, ("url", sync["url"].clone())], sync.span));
    let reference = Node::fields([("kind", sync["kind"].clone()), ("name", name.clone())], sync.span);
    let prune = Node::scalar(crate::base::yaml::Scalar::plain("true"), sync.span);
    let spec = [("interval", text("10m")), ("path", sync["path"].clone()), ("prune", prune), ("sourceRef", reference)];
    let layer = object(super::KUSTOMIZE_GROUP, &text("Kustomization"), Node::fields(spec, sync.span));

    // Its patches may add decryption or variables. Most are for the controllers, which are not here.
    let mut kustomization = Kustomization::empty(Path::new(""), sync.span);
    kustomization.extend("patches", instance.spec()["kustomize"]["patches"].items());
    let build = engines.kustomize.build_edited(&kustomization, vec![source, layer]);
    build.objects.into_iter().map(|built| Object::new(built.node, "", 0)).collect()
}

pub fn skip_resource_set(object: &Object) -> Applied {
    let mut applied = Applied::by(object);
    let spec = object.spec();
    let names = spec.all("resources.*.metadata.name").into_iter().chain(spec.all("inputs.*.*")).map(Node::text);
    let mut gap = UnrenderedSource::named(names.chain([object.name.as_str()])).with_values(spec);
    gap.has_values = false;
    gap.names.extend(UnrenderedSource::mentioned_in(spec["resourcesTemplate"].text()).names);
    let remedy = "pipe `flux-operator build resourceset` into `seaworthy lint -` to check its objects";
    applied.skip(object.span(), "seaworthy does not render its templates".to_owned(), remedy, gap);
    applied
}
