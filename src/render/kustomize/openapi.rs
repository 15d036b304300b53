//! `openapi` and `crds`: schemas that give kustomize merge keys and field specs for custom kinds.

use std::sync::Arc;

use smol_str::{SmolStr, format_smolstr};

use super::builder::Builder;
use super::fields::{FieldSpec, Fields, Gvk, Section};
use super::shape::{Shape, Strictness};
use crate::base::diagnostic::{BuildErrorKind, Finding};
use crate::base::yaml::Node;
use crate::kube::merge_keys::{Field, KindEntry, Schema};

/// The OpenAPI extensions that make a transformer change a field.
const SECTION_EXTENSIONS: [(&str, Section); 3] = [
    ("x-kubernetes-annotation", Section::CommonAnnotations),
    ("x-kubernetes-label-selector", Section::CommonLabels),
    ("x-kubernetes-identity", Section::NamePrefix),
];

impl Builder<'_, '_> {
    /// The first `openapi.path` in a build holds for all that follows.
    pub fn read_openapi(&mut self) {
        let openapi = &self.kustomization.fields["openapi"];
        match (openapi.get("path"), openapi["version"].non_empty()) {
            (Some(_), Some(_)) => {
                let finding = Finding::error(openapi.span, "`openapi` has either a `path` or a `version`");
                self.report(BuildErrorKind::Invalid, finding.key("openapi-path-and-version", &[]));
            }
            (None, Some(version)) if version != "v1.21.2" => {
                let finding = Finding::error(openapi.span, "the only `openapi` version that kustomize has is v1.21.2");
                self.report(BuildErrorKind::Invalid, finding.key("openapi-version", &[]));
            }
            (Some(path), None) => {
                if let Some(document) = self.settings(path, &Shape::Any, Strictness::Lenient) {
                    self.run.schema.get_or_insert_with(|| Arc::new(schema(&document)));
                }
            }
            (None, _) => {}
        }
    }

    /// The files under `crds` are not CRD manifests, but maps from a Go type's name to its OpenAPI definition.
    pub fn read_crds(&mut self) -> Option<Fields> {
        let mut fields = None;
        for entry in self.kustomization.list("crds") {
            let Some(types) = self.settings(entry, &Shape::Any, Strictness::Lenient) else { continue };
            if let Some(other) =
                types.entries().iter().find(|entry| entry.value.as_map().is_none() && !entry.value.is_null())
            {
                let finding = Finding::error(entry.span, format!("{} does not hold OpenAPI definitions", entry.text()))
                    .key("not-openapi", &[entry.text()])
                    .label(other.key_span, "not a definition")
                    .help("list a CustomResourceDefinition under `resources`");
                self.report(BuildErrorKind::Invalid, finding);
            }
            for name in types.keys().filter(|name| is_object_type(&types, name)) {
                let kind = Gvk { kind: name.rsplit('.').next().unwrap_or(name).into(), ..Gvk::default() };
                add_specs(fields.get_or_insert_with(Fields::default), &kind, &types, &mut vec![name], "");
            }
        }
        fields
    }
}

fn is_object_type(types: &Node, name: &str) -> bool {
    ["apiVersion", "kind", "metadata"].iter().all(|field| properties(types, name).get(field).is_some())
}

fn properties<'a>(types: &'a Node, name: &str) -> &'a Node {
    &types[name].get("Schema").unwrap_or(&types[name]["schema"])["properties"]
}

/// `open` holds the types being walked, the last of which has the fields at `path`.
fn add_specs<'a>(fields: &mut Fields, kind: &Gvk, types: &'a Node, open: &mut Vec<&'a str>, path: &str) {
    const MAX_DEPTH: usize = 8;
    for entry in properties(types, open[open.len() - 1]).entries() {
        let path = format!("{path}{}", entry.key);
        let property = &entry.value;
        for (extension, section) in SECTION_EXTENSIONS {
            if property[extension].as_str().is_some() {
                fields.add(section, FieldSpec::new(kind.clone(), &path, false));
            }
        }
        if let Some(version) = property["x-kubernetes-object-ref-api-version"].as_str()
            && let Some(referred) = property["x-kubernetes-object-ref-kind"].as_str()
        {
            let name_key = property["x-kubernetes-object-ref-name-key"].as_str().unwrap_or("name");
            let spec = FieldSpec::new(kind.clone(), &format!("{path}/{name_key}"), false);
            let referred = Gvk { group: SmolStr::default(), version: version.into(), kind: referred.into() };
            fields.references.push((referred, vec![spec]));
        }
        if let Some(inner) = property["$ref"].as_str().filter(|inner| !open.contains(inner) && open.len() < MAX_DEPTH) {
            open.push(inner);
            add_specs(fields, kind, types, open, &format!("{path}/"));
            open.pop();
        }
    }
}

fn schema(document: &Node) -> Schema {
    let mut schema = Schema::default();
    for definition in document["definitions"].entries() {
        for gvk in definition.value["x-kubernetes-group-version-kind"].items() {
            let api_version = format!("{}/{}", gvk["group"].text(), gvk["version"].text());
            let entry =
                KindEntry { cluster_scoped: is_cluster_scoped(document, gvk), type_name: definition.key.clone() };
            schema.add_kind(api_version.trim_start_matches('/'), gvk["kind"].text(), entry);
        }
        add_type(&mut schema, &definition.key, &definition.value);
    }
    schema
}

/// Whether the document has API paths for the kind, and none of them lies in a namespace.
fn is_cluster_scoped(document: &Node, gvk: &Node) -> bool {
    let mut paths = document["paths"]
        .entries()
        .iter()
        .filter(|path| path.value["get"]["x-kubernetes-group-version-kind"] == *gvk)
        .peekable();
    paths.peek().is_some() && paths.all(|path| !path.key.contains("namespaces/{namespace}"))
}

fn add_type(schema: &mut Schema, name: &SmolStr, definition: &Node) {
    for entry in definition["properties"].entries() {
        let property = &entry.value;
        let inner = entry.value.get("items").unwrap_or(&entry.value);
        let type_name = match inner["$ref"].as_str() {
            Some(reference) => reference.trim_start_matches("#/definitions/").into(),
            None => format_smolstr!("{name}/{}", entry.key),
        };
        add_type(schema, &type_name, inner);
        let keys = property
            .get("x-kubernetes-list-map-keys")
            .map_or_else(|| property.all("x-kubernetes-patch-merge-key"), |keys| keys.items().iter().collect());
        let is_merged = property["x-kubernetes-patch-strategy"].text().split(',').any(|strategy| strategy == "merge");
        let merge_keys = is_merged.then(|| keys.iter().map(|key| key.text().into()).collect());
        schema.add_field(name.clone(), Field { name: entry.key.clone(), type_name, merge_keys });
    }
}
