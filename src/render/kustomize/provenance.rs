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
    /// The YAML that the annotation holds. `root` is the directory of the outermost kustomization.
    fn describe(&self, files: &Files, root: &Path) -> String {
        match self {
            Provenance::File(file) => yaml_line("path", &shown_path(files, root, file)),
            Provenance::Plugin { file, kind, metadata } => {
                let mut text = yaml_line("configuredIn", &shown_path(files, root, file));
                text += &format!("configuredBy:\n  apiVersion: builtin\n  kind: {kind}\n");
                for key in ["name", "namespace"] {
                    if let Some(value) = metadata[key].non_empty() {
                        text += &format!("  {}", yaml_line(key, value));
                    }
                }
                text
            }
        }
    }
}

fn shown_path(files: &Files, root: &Path, file: &Path) -> String {
    let is_remote = files.admitted(file).is_some_and(|(content, _)| !root.starts_with(content));
    if is_remote { files.display(file) } else { path::relative(root, file) }
}

fn yaml_line(key: &str, text: &str) -> String {
    yaml::emit(&Node::fields([(key, Node::string(text, Span::NONE))], Span::NONE), Layout::Pretty)
}

/// Gives a finished object its final annotations. `options` is the root's `buildMetadata`.
pub fn add_build_metadata(files: &Files, resource: &mut Resource, root: &Path, options: &Node) {
    let object = &mut resource.node;
    if object["metadata"]["annotations"].keys().any(|key| INTERNAL.contains(&key)) {
        let annotations = object.make_map(&["metadata", "annotations"], Span::NONE);
        annotations.0.retain(|entry| !INTERNAL.contains(&entry.key.as_str()));
    }
    if let Some(span) = option_span(options, "managedByLabel") {
        let labels = object.make_map(&["metadata", "labels"], span);
        labels.set("app.kubernetes.io/managed-by", Node::string(MANAGED_BY, span));
    }
    if let Some((origin, transformers)) = resource.provenance.split_first() {
        if let Some(span) = option_span(options, "originAnnotations") {
            annotate(object, ORIGIN, &origin.describe(files, root), span);
        }
        if let Some(span) = option_span(options, "transformerAnnotations")
            && !transformers.is_empty()
        {
            let mut list = String::new();
            for transformer in transformers {
                list += &format!("- {}\n", transformer.describe(files, root).trim_end().replace('\n', "\n  "));
            }
            annotate(object, TRANSFORMATIONS, &list, span);
        }
    }
    resource.stringify("annotations");
}

/// Where `buildMetadata` lists this option, if it does.
fn option_span(options: &Node, option: &str) -> Option<Span> {
    options.items().iter().find(|item| item.text() == option).map(|item| item.span)
}

fn annotate(object: &mut Node, key: &str, text: &str, span: Span) {
    object.make_map(&["metadata", "annotations"], span).set(key, Node::string(text, span));
}
