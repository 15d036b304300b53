//! `openapi` and `crds`: schemas that give kustomize merge keys and field specs for custom kinds.

use std::sync::Arc;

use smol_str::{SmolStr, format_smolstr};

use super::fields::{FieldSpec, Fields, Gvk, Section};
use super::layer::Layer;
use super::shape::{Shape, Strictness};
use crate::base::diagnostic::BuildErrorKind;
use crate::base::yaml::Node;
use crate::kube::merge_keys::{Field, KindEntry, Schema};

impl Layer<'_, '_> {
    /// The first `openapi.path` in a build holds for all that follows.
    pub fn read_openapi(&mut self) {
        let openapi = &self.kustomization.fields["openapi"];
        match (openapi.get("path"), openapi["version"].non_empty()) {
            (Some(_), Some(_)) => self.facts.problems.push(
                BuildErrorKind::Invalid
                    .at(openapi.span, "`openapi` has either a `path` or a `version`")
                    .key("openapi-path-and-version", &[]),
            ),
            (None, Some(version)) if version != "v1.21.2" => {
                self.facts.problems.push(
                    BuildErrorKind::Invalid
                        .at(openapi.span, "the only `openapi` version that kustomize has is v1.21.2")
                        .key("openapi-version", &[]),
                );
            }
            (Some(path), None) => {
                let document =
                    self.settings(path, &Shape::Any, Strictness::Lenient).filter(|_| self.run.schema.is_none());
                document.into_iter().for_each(|document| self.run.schema = Some(Arc::new(schema(&document))));
            }
            (None, _) => {}
        }
    }

    /// These files are not CRD manifests, but maps from a Go type's name to its OpenAPI definition.
    pub fn read_crds(&mut self) -> Option<Fields> {
        let mut fields = None;
        for entry in self.kustomization.list("crds") {
            let Some(types) = self.settings(entry, &Shape::Any, Strictness::Lenient) else { continue };
            if let Some(other) =
                types.entries().iter().find(|entry| entry.value.as_map().is_none() && !entry.value.is_null())
            {
                let finding = crate::base::diagnostic::Finding::error(
                    entry.span,
                    format!("{} does not hold OpenAPI definitions", entry.text()),
                )
                .key("not-openapi", &[entry.text()]);
                let finding = finding
                    .label(other.key_span, "not a definition")
                    .help("list a CustomResourceDefinition under `resources`");
                self.facts.problems.push(BuildErrorKind::Invalid.with(finding));
            }
            for name in types.keys().filter(|name| {
                ["apiVersion", "kind", "metadata"].iter().all(|field| properties(&types, name).get(field).is_some())
            }) {
                let kind = Gvk { kind: name.rsplit('.').next().unwrap_or(name).into(), ..Gvk::default() };
                add_specs(fields.get_or_insert_with(Fields::default), &kind, &types, &mut vec![name], "");
            }
        }
        fields
    }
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
        let sections = [
            ("annotation", Section::CommonAnnotations),
            ("label-selector", Section::CommonLabels),
            ("identity", Section::NamePrefix),
        ];
        let extension = |name: &str| property[format!("x-kubernetes-{name}").as_str()].as_str();
        for (_, section) in sections.into_iter().filter(|(name, _)| extension(name).is_some()) {
            fields.add(section, FieldSpec::new(kind.clone(), &path, false));
        }
        if let Some((version, referred)) = extension("object-ref-api-version").zip(extension("object-ref-kind")) {
            let spec = FieldSpec::new(
                kind.clone(),
                &format!("{path}/{}", extension("object-ref-name-key").unwrap_or("name")),
                false,
            );
            fields
                .references
                .push((Gvk { group: SmolStr::default(), version: version.into(), kind: referred.into() }, vec![spec]));
        }
        if let Some(inner) = property["$ref"].as_str().filter(|inner| !open.contains(inner) && open.len() < MAX_DEPTH) {
            open.push(inner);
            add_specs(fields, kind, types, open, &format!("{path}/"));
            open.pop();
        }
    }
}

fn schema(document: &Node) -> Schema {
    let api_version =
        |gvk: &Node| format!("{}/{}", gvk["group"].text(), gvk["version"].text()).trim_start_matches('/').to_owned();
    let read_at = |gvk: &Node| {
        let paths = document["paths"]
            .entries()
            .iter()
            .filter(|path| path.value["get"]["x-kubernetes-group-version-kind"] == *gvk);
        paths.map(|path| path.key.contains("namespaces/{namespace}")).collect::<Vec<bool>>()
    };
    let mut schema = Schema::default();
    for definition in document["definitions"].entries() {
        for gvk in definition.value["x-kubernetes-group-version-kind"].items() {
            let namespaced = read_at(gvk);
            let cluster_scoped = !namespaced.is_empty() && !namespaced.contains(&true);
            schema.add_kind(
                &api_version(gvk),
                gvk["kind"].text(),
                KindEntry { cluster_scoped, type_name: definition.key.clone() },
            );
        }
        add_type(&mut schema, &definition.key, &definition.value);
    }
    schema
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
