//! What a manifest's own content says against applying it as it is.

use std::path::Path;

use crate::base::placeholder;
use crate::base::workspace::Workspace;
use crate::base::yaml::Node;
use crate::model::Object;
use crate::project::standing::{Evidence, Reason};
use crate::render::manifest;

/// For a file that no kustomization uses.
pub fn of_file(workspace: &Workspace, file: &Path) -> Option<Evidence> {
    let file = workspace.files.read(file).ok()?;
    let parsed = workspace.parse(&file);
    let mut objects = parsed.documents.iter().flat_map(|document| manifest::objects_in(&document.root));
    let may_be_patch = file.text.contains("$patch");
    objects.find_map(|object| {
        let directive = if may_be_patch { patch_directive(&object) } else { None };
        directive.or_else(|| placeholder_in_name(&object))
    })
}

/// For what a kustomization builds.
pub fn of_objects(objects: &[Object]) -> Option<Evidence> {
    let description = objects.iter().find(|object| object.is("operators.coreos.com", "ClusterServiceVersion"))?;
    Some(Evidence { reason: Reason::BundleInput, span: description.span() })
}

/// A patch in the spec of a custom resource is that resource's data, so only the object's own first levels count.
fn patch_directive(object: &Node) -> Option<Evidence> {
    let mut maps = [object, &object["metadata"], &object["spec"]].into_iter();
    let directive = maps.find_map(|map| map.entry("$patch"))?;
    Some(Evidence { reason: Reason::Patch, span: directive.key_span })
}

fn placeholder_in_name(object: &Node) -> Option<Evidence> {
    // The names of roles and bindings may hold nearly anything.
    if object["apiVersion"].text().starts_with("rbac.authorization.k8s.io/") {
        return None;
    }
    ["name", "namespace"].into_iter().find_map(|field| {
        let name = &object["metadata"][field];
        let text = placeholder::to_replace_by_hand(name.as_str()?)?;
        Some(Evidence { reason: Reason::Placeholder(text.to_owned()), span: name.span })
    })
}
