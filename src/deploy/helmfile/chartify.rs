//! What helmfile has chartify do: take a kustomization or plain manifests for a chart, and patch a chart's output
//! (`chartify.go`, `kustomize.go` and `patch.go` of chartify 0.26.4).

use std::path::{Path, PathBuf};

use super::paths;
use super::trace::{self, Trace};
use super::values::Reader;
use crate::base::diagnostic::Finding;
use crate::base::source::{Derivation, EntryKind, File, Files, Piece, Rendering, Span, path};
use crate::base::yaml::{self, Layout, Node};
use crate::deploy::applied::Applied;
use crate::deploy::engines::Engines;
use crate::model::Object;
use crate::render::kustomize::Kustomization;

const PATCH_FIELDS: [&str; 3] = ["jsonPatches", "strategicMergePatches", "transformers"];

/// Whether the release's chart is rendered once, and its output then edited.
pub fn edits_output(release: &Node) -> bool {
    release["forceNamespace"].non_empty().is_some()
        || PATCH_FIELDS.iter().any(|field| !release[*field].items().is_empty())
}

/// The kustomization with a release's patches and transformers. None if it has none.
pub fn patches(reader: &Reader, release: &Node, trace: &mut Trace) -> Option<Kustomization> {
    let files = reader.finder.files;
    let first = PATCH_FIELDS.iter().find_map(|field| release[*field].items().first())?;
    let mut kustomization = Kustomization::empty(Path::new(""), first.span);
    for item in release["jsonPatches"].items() {
        for patch in reader.maps(item, trace) {
            if !patch["patch"].items().is_empty() {
                let fields = [("target", patch["target"].clone()), ("patch", as_text(files, &patch["patch"]))];
                kustomization.extend("patches", &[Node::fields(fields, patch.span)]);
            } else if patch.get("path").is_some() {
                let reason = "its `path` is read in a temporary copy of the chart";
                trace.add_gap(trace::unchecked("a JSON patch", reason, patch.span_of("path")));
            } else {
                let finding = Finding::error(patch.span, "a JSON patch needs a list of operations under `patch`");
                trace.refuse(finding.key("helmfile-json-patch", &[]));
            }
        }
    }
    for item in release["strategicMergePatches"].items() {
        for text in texts(reader, item, trace) {
            kustomization.extend("patches", &[Node::fields([("patch", text)], item.span)]);
        }
    }
    for item in release["transformers"].items() {
        kustomization.extend("transformers", &texts(reader, item, trace));
    }
    Some(kustomization)
}

/// The YAML that an item holds or names, as strings.
fn texts(reader: &Reader, item: &Node, trace: &mut Trace) -> Vec<Node> {
    if item.as_map().is_some() {
        return vec![as_text(reader.finder.files, item)];
    }
    reader.files(item, trace).iter().map(|file| whole_text(file)).collect()
}

fn whole_text(file: &File) -> Node {
    Node::string(&*file.text, file.whole())
}

/// A tree as a string of YAML, whose spans lead back to the tree's.
fn as_text(files: &Files, node: &Node) -> Node {
    let piece =
        |start: usize, template: Span| Piece { start: start as u32, template, verbatim: false, value: Span::NONE };
    let mut pieces = vec![piece(0, node.span)];
    let text = yaml::emit_traced(node, Layout::Pretty, &mut |offset, span| pieces.push(piece(offset, span)));
    let rendering = Rendering { pieces, other_values: Vec::new(), release: node.span, foreign: false };
    whole_text(&files.derive(text, Derivation::Rendered(rendering)))
}

/// Replaces the objects of `applied` by what a kustomization makes of them.
pub fn transform(engines: &Engines, mut kustomization: Kustomization, namespace: &str, applied: &mut Applied) {
    kustomization.is_broken = !applied.unrendered.is_empty();
    let input = std::mem::take(&mut applied.objects).into_iter().map(|object| object.node).collect();
    let mut build = engines.kustomize.build_edited(&kustomization, input);
    build.unrendered.clear();
    applied.add_build(build, Some(namespace));
}

/// What the values and the namespace of a release do to the kustomization that is its chart.
pub fn overlay(release: &Node, values: &Node) -> Kustomization {
    let mut kustomization = Kustomization::empty(Path::new(""), release["chart"].span);
    for field in ["images", "namePrefix", "nameSuffix", "namespace"] {
        kustomization.set(field, &values[field]);
    }
    kustomization.set("namespace", &release["namespace"]);
    kustomization
}

/// The manifests and templates in a directory and below it.
pub fn manifests_in(files: &Files, directory: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for entry in files.list(directory).unwrap_or_default() {
        if entry.kind == EntryKind::Directory && !entry.is_link {
            found.extend(manifests_in(files, &entry.path));
        } else if paths::is_yaml(&entry.path) && !path::name(&entry.path).starts_with('_') {
            found.push(entry.path);
        }
    }
    found.sort();
    found
}

/// Gives a namespace to each object that names none.
pub fn fill_in_namespace(namespace: &Node, applied: &mut Applied) {
    for object in applied.objects.iter_mut().filter(|object| object.node["metadata"].get("namespace").is_none()) {
        let mut node = object.node.clone();
        node.make_map(&["metadata"], namespace.span).set("namespace", namespace.clone());
        *object = Object::new(node, namespace.text(), 0);
    }
}
