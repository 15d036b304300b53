//! The objects that Terraform's `kubernetes_*` and `helm_release` resources make.

use std::path::Path;

use rayon::prelude::*;

use super::Creations;
use crate::base::config::KindName;
use crate::base::diagnostic::Unchecked;
use crate::base::yaml::{self, Node, Spanned};
use crate::kube::{self, kinds, unrendered::squash};
use crate::lang::hcl::{self, Block, Module};
use crate::model::RuntimeObject;
use crate::project::Project;

/// With the files that could not be read.
pub fn creations(project: &Project) -> (Creations, Vec<Unchecked>) {
    let files = &project.workspace.files;
    let is_relevant = |path: &&Path| {
        let marks = ["\"kubernetes_", "\"kubectl_manifest\"", "\"helm_release\""];
        files.read(path).is_ok_and(|file| marks.iter().any(|mark| file.text.contains(mark)))
    };
    let directories = hcl::directories(&project.scan.files).into_par_iter();
    let modules = directories.filter(|(_, paths)| paths.iter().any(is_relevant)).map(|(directory, paths)| {
        let module = Module::read(files, &paths);
        let made = module.blocks("resource", &[]).flat_map(|block| made_by(project, &module, block)).collect();
        let unchecked = module.unreadable.iter().map(|(span, reason)| Unchecked {
            what: format!("what Terraform module {} makes", files.display(directory)),
            reason: format!("a file of it is not HCL: {reason}"),
            remedy: "correct the file, or list its objects under `external` in .seaworthy.yaml",
            span: *span,
        });
        ((directory.to_owned(), made), unchecked.collect::<Vec<_>>())
    });
    let (creations, unchecked): (Creations, Vec<_>) = modules.unzip();
    (creations, unchecked.concat())
}

fn made_by(project: &Project, module: &Module, block: &Block) -> Vec<RuntimeObject> {
    let body = &block.body;
    let resource = block.labels.first().map_or("", String::as_str);
    let made = |kind: KindName, metadata: &Node, keys: Option<Vec<String>>| {
        let namespaces = match metadata.get("namespace") {
            _ if kinds::is_cluster_wide(&kind.group, &kind.kind) => vec![String::new()],
            Some(namespace) => module.texts(block, namespace),
            None => vec!["default".to_owned()],
        };
        let names = module.texts(block, &metadata["name"]);
        let mut made = Vec::new();
        // With `for_each`, one of the two may be the same for all items.
        for position in 0..names.len().max(namespaces.len()) {
            let name = Spanned { value: names[position % names.len()].as_str().into(), span: metadata["name"].span };
            made.extend(RuntimeObject::outside(
                kind.clone(),
                &namespaces[position % namespaces.len()],
                name,
                keys.clone(),
            ));
        }
        made
    };
    let of_manifest = |manifest: &Node| {
        let kind = KindName { kind: manifest["kind"].text().into(), group: kube::group(manifest).into() };
        made(kind, &manifest["metadata"], None)
    };
    match resource {
        "kubernetes_manifest" => of_manifest(module.follow(&body["manifest"])),
        "kubectl_manifest" => {
            let parsed = yaml::parse_embedded(&project.workspace.files, module.follow(&body["yaml_body"]));
            parsed.documents.iter().flat_map(|document| of_manifest(&document.data())).collect()
        }
        "helm_release" if body["create_namespace"].is_true() => {
            made(KindName::of("Namespace"), &Node::fields([("name", body["namespace"].clone())], body.span), None)
        }
        _ => {
            let Some(name) = resource.strip_prefix("kubernetes_") else { return Vec::new() };
            // `kubernetes_secret_v1_data` adds keys to a Secret that is there.
            let (name, version) = name.split_once("_v1").or(name.split_once("_v2")).unwrap_or((name, ""));
            let kind = kinds::all().iter().find(|kind| squash(kind.kind) == squash(name));
            let (Some(kind), Some(metadata)) = (kind, body["metadata"].items().first()) else { return Vec::new() };
            let data = ["data", "binary_data", "data_wo"].map(|field| module.follow(&body[field]));
            let keys: Vec<String> = data.iter().flat_map(|data| data.keys()).map(str::to_owned).collect();
            let are_all = version.is_empty() && !keys.is_empty() && data.iter().all(|data| data.as_str().is_none());
            made(KindName { kind: kind.kind.into(), group: kind.group.into() }, metadata, are_all.then_some(keys))
        }
    }
}
