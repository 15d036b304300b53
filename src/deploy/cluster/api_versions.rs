//! The API versions that a cluster serves besides Kubernetes' own, as Helm's `.Capabilities` lists them.

use std::collections::BTreeSet;

use crate::kube::kinds;
use crate::model::Object;

#[derive(Default)]
pub struct ApiVersions(BTreeSet<String>);

impl ApiVersions {
    /// A kind is served if a CRD defines it, and must be if the cluster holds an object of it.
    pub fn learn(&mut self, object: &Object) {
        let spec = object.spec();
        if object.is("apiextensions.k8s.io", "CustomResourceDefinition") {
            for version in spec.all("versions.*.name").into_iter().chain(spec.get("version")) {
                self.add(&format!("{}/{}", spec["group"].text(), version.text()), spec["names"]["kind"].text());
            }
        } else if kinds::find(&object.group, &object.kind).is_none() {
            self.add(object.node["apiVersion"].text(), &object.kind);
        }
    }

    fn add(&mut self, api_version: &str, kind: &str) {
        self.0.insert(format!("{api_version}/{kind}"));
        self.0.insert(api_version.to_owned());
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn to_vec(&self) -> Vec<String> {
        self.0.iter().cloned().collect()
    }
}
