//! `buildMetadata`: annotations that say where an object came from and what transformed it.

use std::path::{Path, PathBuf};

use super::resource::Resource;
use crate::base::source::{Files, Span, path};
use crate::base::yaml::{self, Layout, Node};

const ORIGIN: &str = "config.kubernetes.io/origin";
const TRANSFORMATIONS: &str = "alpha.config.kubernetes.io/transformations";
/// The version whose behaviour this engine has.
const MANAGED_BY: &str = "kustomize-v5.8.1";
/// kustomize uses these itself, and removes them even if a person wrote them.
#[rustfmt::skip]
const INTERNAL: &[&str] = &[
    ORIGIN, TRANSFORMATIONS, "config.kubernetes.io/path", "config.kubernetes.io/index", "config.k8s.io/id",
    "internal.config.kubernetes.io/path", "internal.config.kubernetes.io/index", "internal.config.kubernetes.io/id",
    "internal.config.kubernetes.io/seqindent", "internal.config.kubernetes.io/annotations-migration-resource-id",
];

#[derive(Clone, Debug)]
pub enum Provenance {
    File(PathBuf),
    /// A generator or transformer, with the file that configures it. One that is a field of a
    /// kustomization has no `metadata`.
    Plugin {
        file: PathBuf,
        kind: String,
        metadata: Node,
    },
}

impl Provenance {
    fn describe(&self, files: &Files, root: &Path) -> String {
        let is_remote = |file: &Path| files.admitted(file).is_some_and(|(content, _)| !root.starts_with(content));
        let shown = |file: &Path| if is_remote(file) { files.display(file) } else { path::relative(root, file) };
        let line = |key: &str, text: &str| {
            yaml::emit(&Node::fields([(key, Node::string(text, Span::NONE))], Span::NONE), Layout::Pretty)
        };
        match self {
            Provenance::File(file) => line("path", &shown(file)),
            Provenance::Plugin { file, kind, metadata } => {
                let names = ["name", "namespace"]
                    .into_iter()
                    .filter_map(|key| Some(format!("  {}", line(key, metadata[key].non_empty()?))));
                let file = line("configuredIn", &shown(file));
                format!("{file}configuredBy:\n  apiVersion: builtin\n  kind: {kind}\n{}", names.collect::<String>())
            }
        }
    }
}

/// Gives a finished object its final annotations. `options` is the root's `buildMetadata`.
pub fn stamp(files: &Files, resource: &mut Resource, root: &Path, options: &Node) {
    let asked = |option: &str| options.items().iter().find(|item| item.text() == option).map(|item| item.span);
    if resource.node["metadata"]["annotations"].keys().any(|key| INTERNAL.contains(&key)) {
        resource
            .node
            .make_map(&["metadata", "annotations"], Span::NONE)
            .0
            .retain(|entry| !INTERNAL.contains(&entry.key.as_str()));
    }
    let mut set = |field: &str, key: &str, text: &str, span: Span| {
        resource.node.make_map(&["metadata", field], span).set(key, Node::string(text, span))
    };
    if let Some(span) = asked("managedByLabel") {
        set("labels", "app.kubernetes.io/managed-by", MANAGED_BY, span);
    }
    if let Some((span, origin)) = asked("originAnnotations").zip(resource.provenance.first()) {
        set("annotations", ORIGIN, &origin.describe(files, root), span);
    }
    if let Some(span) = asked("transformerAnnotations").filter(|_| resource.provenance.len() > 1) {
        let item = |step: &Provenance| format!("- {}\n", step.describe(files, root).trim_end().replace('\n', "\n  "));
        set("annotations", TRANSFORMATIONS, &resource.provenance[1..].iter().map(item).collect::<String>(), span);
    }
    resource.stringify("annotations");
}
