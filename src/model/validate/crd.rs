//! A typed view of a CustomResourceDefinition.

use crate::base::source::Span;
use crate::base::yaml::Node;

#[derive(PartialEq)]
pub struct Crd {
    spec: Node,
}

impl Crd {
    /// None for any other object, and for a patch that has only a part of a CRD.
    pub fn of(object: &Node) -> Option<Crd> {
        let is_crd = object["kind"].text() == "CustomResourceDefinition"
            && object["apiVersion"].text() == "apiextensions.k8s.io/v1";
        let crd = is_crd.then(|| Crd { spec: object["spec"].clone() })?;
        let is_whole = crd.versions().iter().any(|version| version["served"].as_bool().is_some());
        is_whole.then_some(crd)
    }

    pub fn group(&self) -> &str {
        self.spec["group"].text()
    }

    /// The kind that the CRD defines.
    pub fn kind(&self) -> &str {
        self.spec["names"]["kind"].text()
    }

    pub fn kind_span(&self) -> Span {
        self.spec["names"].span_of("kind")
    }

    pub fn versions(&self) -> &[Node] {
        self.spec["versions"].items()
    }

    pub fn versions_span(&self) -> Span {
        self.spec.span_of("versions")
    }
}
