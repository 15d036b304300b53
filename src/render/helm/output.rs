//! Cuts what templates print into documents, and sorts them as Helm does.

use std::ops::Range;
use std::sync::Arc;

use super::metadata::{field, map, string};
use super::{Manifest, Role};
use crate::base::diagnostic::{BuildError, BuildErrorKind, Finding};
use crate::base::source::{File, Files};
use crate::base::workspace::Workspace;
use crate::base::yaml::{self, Dialect, IgnoredBecause, IgnoredText, Node, Tool};

const INSTALL_ORDER: &str = "PriorityClass Namespace NetworkPolicy ResourceQuota LimitRange PodSecurityPolicy \
    PodDisruptionBudget ServiceAccount Secret SecretList ConfigMap StorageClass PersistentVolume PersistentVolumeClaim \
    CustomResourceDefinition ClusterRole ClusterRoleList ClusterRoleBinding ClusterRoleBindingList Role RoleList \
    RoleBinding RoleBindingList Service DaemonSet Pod ReplicationController ReplicaSet Deployment \
    HorizontalPodAutoscaler StatefulSet Job CronJob IngressClass Ingress APIService MutatingWebhookConfiguration \
    ValidatingWebhookConfiguration";

/// What Helm prints after one `# Source:` line.
#[derive(Clone, Debug)]
pub struct Document {
    /// Such as `shop/templates/service.yaml`.
    pub source: String,
    pub file: Arc<File>,
    pub role: Role,
    /// Empty for a file from `crds/`, which Helm passes on unread.
    nodes: Vec<Node>,
    pub(super) duplicate_keys: Vec<yaml::DuplicateKey>,
}

/// The offset of the first character from `offset` on that is not white space.
fn skip_space(text: &str, offset: usize) -> usize {
    text.len() - text[offset..].trim_start().len()
}

/// The parts of `text` between lines that start with `---`, whatever follows on that line.
pub fn split(text: &str) -> Vec<Range<usize>> {
    let mut parts = Vec::new();
    let mut start = skip_space(text, 0);
    if text[start..].starts_with("---") {
        start = skip_space(text, start + 3);
    }
    while let Some(length) = memchr::memmem::find(&text.as_bytes()[start..], b"\n---") {
        parts.push(start..start + text[start..start + length].trim_ascii_end().len());
        start = skip_space(text, start + length + 4);
    }
    parts.push(start..text.len());
    parts.retain(|part| !part.is_empty());
    parts
}

/// Invalid bytes in a template are no fault until they are printed.
pub(super) fn invalid_bytes(files: &Files, output: &File) -> Option<BuildError> {
    let mut places = output.text.match_indices('\u{FFFD}').map(|(at, found)| output.span(at..at + found.len()));
    let span = places.find(|span| files.of(files.origin(*span).written()).is_some_and(|it| it.invalid_at.is_some()))?;
    Some(BuildErrorKind::Template.with(
        Finding::error(span, "this template is not valid UTF-8").key("template-not-utf8", &[]).help("save it as UTF-8"),
    ))
}

/// Helm runs the bytes of a template, and finds no `{{` in UTF-16. What it prints of them is no manifest.
pub(super) fn check_utf16_template(workspace: &Workspace, file: &File, is_manifest: bool) -> Option<BuildError> {
    let span = file.span(file.line_at(0));
    if is_manifest {
        let finding =
            Finding::error(span, "this template is saved as UTF-16, which Helm refuses").key("template-utf16", &[]);
        return Some(BuildErrorKind::Template.with(finding.help("save it as UTF-8")));
    }
    workspace.note_ignored(&[IgnoredText { span, cause: IgnoredBecause::Utf16, tool: Tool::HelmValues }]);
    None
}

impl Document {
    pub(super) fn crds(source: String, file: Arc<File>) -> Document {
        Document { source, file, role: Role::Crd, nodes: Vec::new(), duplicate_keys: Vec::new() }
    }

    /// None for a hook of an unknown kind, which Helm drops.
    pub(super) fn read(workspace: &Workspace, source: &str, file: Arc<File>) -> Result<Option<Document>, BuildError> {
        let mut parsed = Tool::Unmarshal.parse(&file);
        workspace.note_ignored(&parsed.ignored);
        let nodes: Vec<Node> =
            parsed.documents.iter().map(|document| document.read(Dialect::Kubectl, &mut parsed.problems)).collect();
        let duplicate_keys = parsed.documents.iter().flat_map(yaml::Document::duplicate_keys).collect();
        let role = match parsed.problems.into_iter().next() {
            Some(problem) => Err(problem),
            None => nodes.first().map_or(Ok(Some(Role::Object)), role),
        };
        let role = role.map_err(|BuildError { mut finding, .. }| {
            finding.message = format!("the output of {source} is not a manifest: {}", finding.message);
            BuildErrorKind::Template.with(finding.key("output-not-a-manifest", &[source]))
        })?;
        Ok(role.map(|role| Document { source: source.to_owned(), file, role, nodes, duplicate_keys }))
    }

    fn kind(&self) -> &str {
        self.nodes.first().map_or("", |node| node["kind"].text())
    }

    /// Its objects, with lists unwrapped as kubectl does.
    pub fn manifests(&self, workspace: &Workspace, problems: &mut Vec<BuildError>) -> Vec<Manifest> {
        let mut nodes = self.nodes.clone();
        if self.role == Role::Crd {
            // Helm does not decode UTF-16 as kubectl does, so here it fares as in a values file.
            let tool = if self.file.is_utf16() { Tool::HelmValues } else { Tool::Kubectl };
            let parsed = workspace.parse_as(&self.file, tool);
            problems.extend(parsed.problems.iter().cloned());
            nodes.extend(parsed.documents.iter().map(|document| document.read(Dialect::Kubectl, problems)));
        }
        problems.extend(nodes.iter().filter_map(|node| list_without_items(node, &self.source)));
        nodes.retain(|node| list_without_items(node, &self.source).is_none());
        let objects = nodes.iter().flat_map(|node| match node.get("items") {
            Some(items) if node["kind"].text().ends_with("List") && items.as_map().is_none() => items.items(),
            _ => std::slice::from_ref(node),
        });
        objects
            .filter(|node| !node.entries().is_empty())
            .map(|node| Manifest { node: node.clone(), role: self.role })
            .collect()
    }
}

/// `helm template` prints such a List, and `helm install` 4.2.0 refuses it with "invalid object to validate".
fn list_without_items(node: &Node, source: &str) -> Option<BuildError> {
    if node["kind"].text() != "List" || !node["items"].is_null() {
        return None;
    }
    let span = node.entry("items").map_or(node.span_of("kind"), |items| items.key_span);
    let finding = Finding::error(span, format!("{source} prints a List without `items`, which Helm cannot install"))
        .key("list-without-items", &[source])
        .help("print the List only if it has items, or write `items: []`");
    Some(BuildErrorKind::Template.with(finding))
}

/// Also checks the few fields that Helm reads.
fn role(node: &Node) -> Result<Option<Role>, BuildError> {
    let metadata = field(map(node)?, "metadata");
    let annotations = field(metadata, "annotations");
    [metadata, annotations].into_iter().filter(|node| !node.is_null()).try_for_each(|node| map(node).map(drop))?;
    let texts = [field(node, "apiVersion"), field(node, "kind"), field(metadata, "name")];
    texts.into_iter().chain(annotations.children()).try_for_each(|node| string(node).map(drop))?;
    let Some(hooks) = annotations.get("helm.sh/hook") else { return Ok(Some(Role::Object)) };
    let mut role = Role::Test;
    for hook in hooks.text().to_lowercase().split(',').map(str::trim) {
        match hook.split_once('-') {
            Some(("pre" | "post", "install" | "upgrade" | "rollback" | "delete")) => role = Role::Hook,
            _ if matches!(hook, "test" | "test-success") => {}
            _ => return Ok(None),
        }
    }
    Ok(Some(role))
}

/// `crds/` first and hooks last; within those by kind, and then by template.
pub fn sort(documents: &mut [Document]) {
    documents.sort_by_cached_key(|document| {
        let kind = document.kind();
        let rank = INSTALL_ORDER.split(' ').position(|known| known == kind).unwrap_or(usize::MAX);
        let is_hook = document.role != Role::Object;
        (document.role != Role::Crd).then(|| (is_hook, rank, kind.to_owned(), document.source.clone()))
    });
}
