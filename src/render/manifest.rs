//! Tells manifests from other YAML.

use std::path::Path;
use std::sync::LazyLock;

use crate::base::diagnostic::Finding;
use crate::base::placeholder;
use crate::base::source::{ReadError, Span, path};
use crate::base::table;
use crate::base::workspace::Workspace;
use crate::base::yaml::{Entry, Node};
use crate::kube;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    /// Kubernetes objects, or a file that is meant to hold some and is broken.
    Objects,
    /// Objects among which one makes a controller deploy more, such as a Flux Kustomization.
    GitOps,
    /// A manifest that is not YAML until some template engine has run.
    Template,
    /// YAML under git-crypt, which may or may not hold objects.
    Encrypted,
}

/// Whether this is a tool's own config, which looks like an object and never reaches a cluster.
fn is_tool_config(document: &Node) -> bool {
    static ROWS: LazyLock<Vec<[&str; 2]>> =
        LazyLock::new(|| table::rows(include_str!("../../rules/tables/tool-configs.tsv")).collect());
    let group = kube::group(document);
    let kind = document["kind"].text();
    let fits = |pattern: &str, text: &str| pattern.strip_prefix('*').map_or(pattern == text, |end| text.ends_with(end));
    ROWS.iter().any(|&[row_group, row_kind]| fits(row_group, group) && fits(row_kind, kind))
}

pub fn has_manifest_extension(path: &Path) -> bool {
    matches!(path::extension(path), Some("yaml" | "yml" | "json"))
}

/// Whether it is named as the files of a catalog are, such as `certificate_v1.json`. One may have thousands.
pub fn is_json_schema(path: &Path) -> bool {
    let stem = path::name(path).strip_suffix(".json").unwrap_or("");
    let version = stem.rsplit_once(['_', '-']).and_then(|(_, last)| last.strip_prefix('v'));
    version.is_some_and(|version| version.starts_with(|c: char| c.is_ascii_digit()))
}

/// None for YAML that is no manifest. Never [`Content::GitOps`].
pub fn classify(workspace: &Workspace, path: &Path) -> Option<Content> {
    classify_with(workspace, path, |_| false)
}

/// Like [`classify`], for a caller that knows which objects make a controller deploy more.
pub fn classify_with(workspace: &Workspace, path: &Path, is_gitops: fn(&Node) -> bool) -> Option<Content> {
    let is_json = path::extension(path) == Some("json");
    let file = match workspace.files.read(path) {
        Ok(file) => file,
        Err(ReadError::Other(_)) if !is_json => return Some(Content::Objects),
        Err(_) => return None,
    };
    if file.is_under_git_crypt() {
        return (!is_json).then_some(Content::Encrypted);
    }
    // Invalid bytes, or UTF-16 without its mark, must not hide what the file is meant to be.
    let is_garbled = file.invalid_at.is_some() || file.text.bytes().take(2).any(|byte| byte == 0);
    let legible = is_garbled.then(|| String::from_utf8_lossy(file.bytes()).replace('\0', ""));
    let text = legible.as_deref().unwrap_or(&file.text);
    if !text.contains("apiVersion") || !text.contains("kind") {
        return None;
    }
    let parsed = workspace.parse(&file);
    let objects: Vec<Node> = parsed.documents.iter().flat_map(|document| objects_in(&document.root)).collect();
    if !parsed.problems.is_empty() && has_keys_of_object(text) {
        let has_mark = ["{{", "{%", "%{", "<%", "<#", "\n${", " ${"].iter().any(|mark| text.contains(mark));
        if (has_mark || placeholder::has_value_with_a_blank(text)) && !parsed.is_damaged() {
            return Some(Content::Template);
        }
    } else if objects.is_empty() && parsed.documents.iter().all(|it| disguised_api_version(&it.root).is_none()) {
        return None;
    }
    Some(if objects.iter().any(is_gitops) { Content::GitOps } else { Content::Objects })
}

/// For text that is not parsed, such as a template: whether it has the keys that every object has.
pub fn looks_like_an_object(text: &str) -> bool {
    ["apiVersion", "kind", "metadata"].iter().all(|key| text.contains(key) && has_top_key(text, key))
}

/// For text that cannot be parsed. One of `apiVersion` and `kind` may be indented by mistake.
fn has_keys_of_object(text: &str) -> bool {
    match (has_top_key(text, "apiVersion"), has_top_key(text, "kind")) {
        (true, true) => true,
        (false, true) => has_key_at_any_depth(text, "apiVersion"),
        (true, false) => has_key_at_any_depth(text, "kind") && has_top_key(text, "metadata"),
        (false, false) => false,
    }
}

fn has_key_at_any_depth(text: &str, key: &str) -> bool {
    text.lines().any(|line| has_top_key(line.trim_start_matches(is_invisible), key))
}

/// What a web page or an editor may leave before a key.
fn is_invisible(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{200B}' | '\u{FEFF}')
}

/// The key that was meant to be `apiVersion`, and has a no-break space or the like before it.
fn disguised_api_version(document: &Node) -> Option<&Entry> {
    document
        .entries()
        .iter()
        .find(|entry| entry.key != "apiVersion" && entry.key.trim_matches(is_invisible) == "apiVersion")
}

/// For text that cannot be parsed: whether a document has this key, going by indentation or by brackets.
fn has_top_key(text: &str, key: &str) -> bool {
    if text.lines().any(|line| starts_with_key(line, key)) {
        return true;
    }
    if !text.trim_start().starts_with('{') || text.trim_start().starts_with("{{") {
        return false;
    }
    let mut depth = 0;
    text.match_indices(['{', '[', '}', ']', ',']).any(|(offset, sign)| {
        depth += i64::from(matches!(sign, "{" | "[")) - i64::from(matches!(sign, "}" | "]"));
        depth == 1 && matches!(sign, "{" | ",") && starts_with_key(text[offset + 1..].trim_start(), key)
    })
}

fn starts_with_key(text: &str, key: &str) -> bool {
    let rest = text.trim_start_matches(['"', '\'']).strip_prefix(key);
    rest.is_some_and(|rest| rest.trim_start_matches(['"', '\'', ' ']).starts_with(':'))
}

/// The objects that a document holds: itself, the items of a `List`, or none.
pub fn objects_in(document: &Node) -> Vec<Node> {
    if document["kind"].text().ends_with("List") && document["items"].as_list().is_some() {
        return document["items"].items().iter().flat_map(|item| objects_in(&typed_item(document, item))).collect();
    }
    let api_version = document["apiVersion"].text();
    let metadata = &document["metadata"];

    let is_object = document["kind"].non_empty().is_some()
        && (api_version == "v1"
            || api_version.contains('/')
            || (!api_version.is_empty() && has_built_in_kind(document)))
        && (metadata["name"].as_str().is_some() || metadata["generateName"].as_str().is_some())
        && !is_tool_config(document);
    if is_object { vec![document.clone()] } else { Vec::new() }
}

/// An item of a list such as a PodList takes its type from the list, if it states none: `decodeToList` in
/// pkg/apis/meta/v1/unstructured/helpers.go of apimachinery 0.34.
fn typed_item(list: &Node, item: &Node) -> Node {
    let mut item = item.clone();
    let is_untyped = item["kind"].text().is_empty() && item["apiVersion"].text().is_empty();
    if let Some(fields) = item.as_map_mut().filter(|_| is_untyped) {
        let kind = &list["kind"];
        fields.set("kind", Node::string(kind.text().trim_end_matches("List"), kind.span));
        fields.set("apiVersion", list["apiVersion"].clone());
    }
    item
}

/// With such a kind, a document is an object even if its `apiVersion` is misspelt.
fn has_built_in_kind(document: &Node) -> bool {
    kube::kinds::all().iter().any(|known| known.kind == document["kind"].text())
}

/// Why kubectl refuses a document, if it cannot even tell which API to send it to.
pub fn refusal(document: &Node) -> Option<Finding> {
    if let Some(entry) = disguised_api_version(document) {
        let message = "an invisible character stands in this key, so the object has no `apiVersion`";
        return Some(
            Finding::error(entry.key_span, message)
                .key("invisible-character", &[])
                .help("type the start of the line again"),
        );
    }
    let missing = ["kind", "apiVersion"].into_iter().find(|key| document[key].non_empty().is_none())?;
    let first_key = document.entries().first().map_or(document.span, |entry| entry.key_span);
    let finding = not_an_object(document, missing, first_key);
    Some(finding.note("kubectl and Argo CD refuse a file of manifests that holds anything else"))
}

/// The finding for a document that is not a map, or that lacks the key `missing`.
pub(super) fn not_an_object(document: &Node, missing: &str, span: Span) -> Finding {
    if document.as_map().is_none() {
        let message = format!("this document is {}, not a Kubernetes object", document.type_name());
        return Finding::error(span, message).key("document-not-a-map", &[]);
    }
    let message = format!("this document has no `{missing}`, so it is not a Kubernetes object");
    Finding::error(span, message).key("document-without-type", &[missing])
}
