//! Finds an object as its file has it, before any patch or transformer.

use super::Analysis;
use crate::base::yaml::Node;
use crate::model::Object;

impl Analysis<'_> {
    /// None for an object that a template has printed.
    pub fn as_written(&self, object: &Object) -> Option<Node> {
        let workspace = &self.project.workspace;
        let kind = object.node.span_of("kind");
        let file = workspace.files.of(kind).filter(|file| file.derivation.is_none())?;
        let parsed = workspace.parse(&file);
        parsed.documents.iter().find(|document| document.root.span_of("kind") == kind).map(|document| document.data())
    }
}
