//! The Flux Operator's ResourceSets, as internal/builder/resourceset.go and
//! internal/controller/resourceset_controller.go of its release 0.58 build and apply them.

mod inputs;
mod template;
#[cfg(test)]
mod tests;

use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::api::{self, OPERATOR_GROUP};
use crate::base::diagnostic::Unchecked;
use crate::base::placeholder;
use crate::base::yaml::Node;
use crate::deploy::applied::Applied;
use crate::deploy::declaration::{Account, Declaration, Link};
use crate::deploy::deployer::Reconciler;
use crate::deploy::scope::Scope;
use crate::kube::{self, unrendered::UnrenderedSource};
use crate::model::{Lookup, Object};
use inputs::Inputs;
use template::Template;

const COPY_FROM: &str = "fluxcd.controlplane.io/copyFrom";
const REMEDY: &str = "pipe `flux-operator build resourceset` into `seaworthy lint -` to check its objects";

pub struct ResourceSetController;

impl Reconciler for ResourceSetController {
    fn declaration<'a>(&self, object: &'a Object) -> Declaration<'a> {
        let spec = object.spec();
        let dependencies = spec["dependsOn"].items().iter();
        Declaration {
            noun: Some("ResourceSet"),
            dependencies: dependencies
                .map(|entry| Link::new(kube::group(entry), entry["kind"].text(), object, entry))
                .collect(),
            waits_for_all: spec["wait"].is_true().then(|| spec.span_of("wait")),
            reports_health: true,
            account: spec["serviceAccountName"].non_empty().map(|name| Account {
                name,
                span: spec.span_of("serviceAccountName"),
                storage_namespace: &object.namespace,
                prunes: true,
            }),
            applies_server_side: true,
            ..Declaration::default()
        }
    }

    fn build(&self, _scope: &Scope, object: &Object) -> Applied {
        Applied::by(object)
    }

    fn inputs<'a>(&self, object: &'a Object) -> Vec<Link<'a>> {
        let named = object.spec()["inputsFrom"].items().iter().filter(|entry| entry["name"].non_empty().is_some());
        named.map(|entry| Link::new(OPERATOR_GROUP, inputs::PROVIDER, object, entry)).collect()
    }

    fn finish(&self, scope: &Scope, set: &Object, mut applied: Applied, _unknown: &[SmolStr]) -> Applied {
        let inputs = Inputs::of(scope.index, set);
        if let Some((reason, span)) = &inputs.incomplete {
            let what = format!("the inputs of {}", set.title());
            applied.unit.unchecked.push(Unchecked { what, reason: reason.clone(), remedy: REMEDY, span: *span });
        }
        let spec = set.spec();
        let mut seen = FxHashSet::default();
        for step in spec["steps"].items().iter().chain([spec]) {
            for template in Template::all_of(&scope.engines.workspace.files, step) {
                let nodes = inputs.sets.iter().flat_map(|input| template.render(scope, set, input, &mut applied));
                let objects: Vec<Object> = nodes.map(|node| Object::new(node, "", 0)).collect();
                // An object that does not depend on the inputs comes once for each, and only the first counts.
                applied.objects.extend(objects.into_iter().filter(|object| {
                    api::switch(object, "fluxcd.controlplane.io/reconcile") != Some("disabled")
                        && seen.insert((object.group.clone(), object.subject()))
                }));
            }
        }
        for object in &mut applied.objects {
            copy_data(scope, object);
        }
        api::stamp_as(&mut applied.objects, set, "resourceset.fluxcd.controlplane.io");
        applied
    }

    fn keeps(&self, _object: &Object, applied: &Object) -> Option<&'static str> {
        (api::switch(applied, "fluxcd.controlplane.io/prune") == Some("disabled"))
            .then_some("its `prune: disabled` mark")
    }
}

/// Fills a ConfigMap or Secret from the one that it names. If that has no manifest, a placeholder stands for its keys.
fn copy_data(scope: &Scope, object: &mut Object) {
    let annotation = object.node["metadata"]["annotations"][COPY_FROM].clone();
    let Some((namespace, name)) = annotation.text().split_once('/').filter(|_| object.group.is_empty()) else { return };
    let source = match scope.index.keys(&object.kind, namespace, name) {
        Lookup::Present(keys) if keys.open.is_none() => keys.manifest,
        _ => None,
    };
    let Some(source) = source else {
        return object
            .node
            .make_map(&["data"], annotation.span)
            .set(placeholder::UNREAD, Node::string("", annotation.span));
    };
    for field in ["data", "stringData", "binaryData"] {
        if let Some(entry) = source.node.entry(field) {
            object.node.make_map(&[], annotation.span).insert(entry.clone());
        }
    }
}

/// What a ResourceSet could make with a template that was not rendered.
fn unrendered(set: &Object, template: &str) -> UnrenderedSource {
    let inputs = set.spec().all("inputs.*.*").into_iter().map(Node::text);
    let mut unrendered = UnrenderedSource::named(inputs.chain([set.name.as_str()]));
    unrendered.names.extend(UnrenderedSource::mentioned_in(template).names);
    unrendered
}
