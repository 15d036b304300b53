//! The objects that one `resource` block makes.

use crate::base::config::KindName;
use crate::base::source::Files;
use crate::base::yaml::{self, Node, Spanned};
use crate::kube::{self, kinds, unrendered::squash};
use crate::lang::hcl::{Block, Module};
use crate::model::RuntimeObject;

pub struct Resource<'a> {
    pub module: &'a Module,
    pub block: &'a Block,
}

impl Resource<'_> {
    pub fn creates(&self, files: &Files) -> Vec<RuntimeObject> {
        let body = &self.block.body;
        match self.block.labels.first().map(String::as_str) {
            Some("kubernetes_manifest") => self.of_manifest(self.module.follow(&body["manifest"])),
            Some("kubectl_manifest") => {
                let manifest = self.module.follow(&body["yaml_body"]);
                // The argument of `yamlencode` stands for its result.
                if manifest.as_map().is_some() {
                    return self.of_manifest(manifest);
                }
                let parsed = yaml::parse_embedded(files, manifest);
                parsed.documents.iter().flat_map(|document| self.of_manifest(&document.data())).collect()
            }
            Some("helm_release") if body["create_namespace"].is_true() => {
                let metadata = Node::fields([("name", body["namespace"].clone())], body.span);
                self.objects(&KindName::of("Namespace"), &metadata, None)
            }
            Some(other) => other.strip_prefix("kubernetes_").and_then(|name| self.of_typed(name)).unwrap_or_default(),
            None => Vec::new(),
        }
    }

    fn of_manifest(&self, manifest: &Node) -> Vec<RuntimeObject> {
        let kind = KindName { kind: manifest["kind"].text().into(), group: kube::group(manifest).into() };
        self.objects(&kind, &manifest["metadata"], None)
    }

    /// For a resource of one kind. `name` is such as `config_map_v1`.
    fn of_typed(&self, name: &str) -> Option<Vec<RuntimeObject>> {
        let body = &self.block.body;
        // `kubernetes_secret_v1_data` adds keys to a Secret that is there.
        let (name, suffix) = name.split_once("_v1").or(name.split_once("_v2")).unwrap_or((name, ""));
        let kind = kinds::all().iter().find(|kind| squash(kind.kind) == squash(name))?;
        let data = ["data", "binary_data", "data_wo"].map(|field| self.module.follow(&body[field]));
        let keys: Vec<String> = data.iter().flat_map(|data| data.keys()).map(str::to_owned).collect();
        let are_all = suffix.is_empty() && !keys.is_empty() && data.iter().all(|data| data.as_str().is_none());
        let kind = KindName { kind: kind.kind.into(), group: kind.group.into() };
        Some(self.objects(&kind, body["metadata"].items().first()?, are_all.then_some(keys)))
    }

    /// One object, or one for each item of `for_each`.
    fn objects(&self, kind: &KindName, metadata: &Node, keys: Option<Vec<String>>) -> Vec<RuntimeObject> {
        let namespaces = match metadata.get("namespace") {
            _ if kinds::is_cluster_wide(&kind.group, &kind.kind) => vec![String::new()],
            Some(namespace) => self.module.texts(self.block, namespace),
            None => vec!["default".to_owned()],
        };
        let names = self.module.texts(self.block, &metadata["name"]);
        // Either the name or the namespace may be the same for all items.
        let count = names.len().max(namespaces.len());
        let mut objects = Vec::new();
        for (name, namespace) in names.iter().cycle().zip(namespaces.iter().cycle()).take(count) {
            let name = Spanned { value: name.into(), span: metadata["name"].span };
            objects.extend(RuntimeObject::outside(kind.clone(), namespace, name, keys.clone()));
        }
        objects
    }
}
