//! Tells manifests from other YAML.

use std::path::Path;

use crate::kube;
use crate::source::ReadError;
use crate::workspace::Workspace;
use crate::yaml::Node;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    /// Kubernetes objects, or a file that is meant to hold some and is broken.
    Objects,
    /// Objects among which is a Flux Kustomization, a FluxInstance or an Argo CD Application.
    GitOps,
    /// A manifest that is not YAML until some template engine has run.
    Template,
}

/// Tools whose own config files look like objects, but never reach a cluster.
const TOOL_GROUPS: &[&str] = &[
    "kustomize.config.k8s.io",
    "config.kubernetes.io",
    "kpt.dev",
    "fn.kpt.dev",
    "skaffold",
    "backstage.io",
    "scaffolder.backstage.io",
    "kind.x-k8s.io",
    "k3d.io",
    "ksail.io",
    "eksctl.io",
    "kubeadm.k8s.io",
    "cli.kyverno.io",
    "chainsaw.kyverno.io",
    "kuttl.dev",
    "viaduct.ai",
    "k0sctl.k0sproject.io",
    "ctlptl.dev",
];

pub fn has_manifest_extension(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "yaml" || extension == "yml" || extension == "json")
}

/// Whether it is named as the files of a catalog are, such as `certificate_v1.json`. One may have thousands.
pub fn is_json_schema(path: &Path) -> bool {
    let stem = crate::source::path::name(path).strip_suffix(".json").unwrap_or("");
    let version = stem.rsplit_once(['_', '-']).and_then(|(_, last)| last.strip_prefix('v'));
    version.is_some_and(|version| version.starts_with(|c: char| c.is_ascii_digit()))
}

/// None for YAML that is no manifest.
pub fn classify(workspace: &Workspace, path: &Path) -> Option<Content> {
    let is_json = path.extension().is_some_and(|extension| extension == "json");
    let file = match workspace.files.read(path) {
        Ok(file) => file,
        Err(ReadError::Other(_)) if !is_json => return Some(Content::Objects),
        Err(_) => return None,
    };
    if !file.text.contains("apiVersion") || !file.text.contains("kind") {
        return None;
    }
    let parsed = workspace.parse(&file);
    let objects: Vec<&Node> = parsed.documents.iter().flat_map(|document| objects_in(&document.root)).collect();
    let starts_a_line = |word: &str| file.text.lines().any(|line| line.starts_with(word));
    if !parsed.problems.is_empty() && starts_a_line("apiVersion:") && starts_a_line("kind:") {
        if ["{{", "{%", "%{", "<%", "\n${", " ${"].iter().any(|mark| file.text.contains(mark))
            && !file.text.contains("\n<<<<<<< ")
        {
            return Some(Content::Template);
        }
    } else if objects.is_empty() {
        return None;
    }
    Some(if objects.into_iter().any(is_gitops) { Content::GitOps } else { Content::Objects })
}

/// The objects that a document holds: itself, the items of a `List`, or none.
pub fn objects_in(document: &Node) -> Vec<&Node> {
    if document["kind"].text().ends_with("List") && document["items"].as_list().is_some() {
        return document["items"].items().iter().flat_map(objects_in).collect();
    }
    let (api_version, metadata) = (document["apiVersion"].text(), &document["metadata"]);
    let is_misspelt =
        || !api_version.is_empty() && kube::kinds::all().iter().any(|it| it.kind == document["kind"].text());
    let is_object = document["kind"].non_empty().is_some()
        && (api_version == "v1" || api_version.contains('/') || is_misspelt())
        && (metadata["name"].as_str().is_some() || metadata["generateName"].as_str().is_some())
        && document["kind"].text() != "ConfigManagementPlugin"
        && !TOOL_GROUPS.contains(&kube::group(document));
    if is_object { vec![document] } else { Vec::new() }
}

/// Whether a GitOps controller deploys more of the repository because of this object.
pub fn is_gitops(object: &Node) -> bool {
    matches!(
        (kube::group(object), object["kind"].text()),
        ("kustomize.toolkit.fluxcd.io", "Kustomization")
            | ("fluxcd.controlplane.io", "FluxInstance")
            | ("argoproj.io", "Application" | "ApplicationSet")
    )
}
