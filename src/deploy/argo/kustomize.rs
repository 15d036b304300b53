//! The `kustomize` options of a source. Argo CD runs `kustomize edit` for each.

use crate::base::diagnostic::{BuildError, BuildErrorKind, Finding};
use crate::base::source::{Files, path};
use crate::base::yaml::Node;
use crate::render::helm;
use crate::render::kustomize::{self, Kustomization};

pub fn edit(files: &Files, kustomization: &mut Kustomization, options: &Node) {
    for field in ["namePrefix", "nameSuffix", "namespace"] {
        kustomization.set(field, &options[field]);
    }
    kustomization.extend("patches", options["patches"].items());

    let mut components = options["components"].items().to_vec();
    if options["ignoreMissingComponents"].is_true() {
        components.retain(|component| files.is_directory(&path::join(&kustomization.directory, component.text())));
    }
    kustomization.extend("components", &components);

    merge_map(kustomization, "commonAnnotations", options);
    if options["labelWithoutSelector"].is_true() {
        let pairs = ("pairs", options["commonLabels"].clone());
        let include_templates = ("includeTemplates", options["labelIncludeTemplates"].clone());
        kustomization.extend("labels", &[Node::fields([pairs, include_templates], options.span)]);
    } else {
        merge_map(kustomization, "commonLabels", options);
    }

    let images = options["images"].items().iter().map(|option| image(option, &kustomization.fields["images"]));
    let images = images.collect();
    replace_by_name(kustomization, "images", images, options);
    replace_by_name(kustomization, "replicas", options["replicas"].items().to_vec(), options);
}

/// Where `kustomize edit add` (5.8.1) fails, as `Build` in util/kustomize/kustomize.go of Argo CD 3.6 calls it.
pub fn refusals(kustomization: &Kustomization, options: &Node) -> Vec<BuildError> {
    let fields = &kustomization.fields;
    let is_without_selector = options["labelWithoutSelector"].is_true();
    let includes_templates = options["labelIncludeTemplates"].is_true();
    let mut labels = &fields["commonLabels"];
    if is_without_selector {
        let mut entries = fields["labels"].items().iter().filter(|entry| !entry["includeSelectors"].is_true());
        let alike = entries.find(|entry| entry["includeTemplates"].is_true() == includes_templates);
        labels = &alike.unwrap_or(&fields["labels"])["pairs"];
    }
    let mut findings = Vec::new();
    let maps = [
        ("commonLabels", "forceCommonLabels", labels),
        ("commonAnnotations", "forceCommonAnnotations", &fields["commonAnnotations"]),
    ];
    for (option, force, existing) in maps.into_iter().filter(|(_, force, _)| !options[*force].is_true()) {
        for entry in options[option].entries() {
            let Some(earlier) = existing.entry(&entry.key) else { continue };
            let message = format!("the kustomization sets `{}` already, so Argo CD cannot add it", entry.key);
            let finding = Finding::error(entry.key_span, message).key("set-without-force", &[option, &entry.key]);
            findings.push(finding.label(earlier.key_span, "it is set here").help(format!("add `{force}: true`")));
        }
    }
    if includes_templates && !is_without_selector && !options["commonLabels"].entries().is_empty() {
        let message = "`labelIncludeTemplates` needs `labelWithoutSelector: true`";
        findings.push(Finding::error(options.span_of("labelIncludeTemplates"), message).key("label-options", &[]));
    }
    findings.into_iter().map(|finding| BuildErrorKind::Invalid.with(finding)).collect()
}

fn merge_map(kustomization: &mut Kustomization, field: &str, options: &Node) {
    kustomization.set(field, &helm::merge_values(&kustomization.fields[field], &options[field]));
}

/// Adds entries to a list, in place of those with the same names.
fn replace_by_name(kustomization: &mut Kustomization, field: &str, new: Vec<Node>, options: &Node) {
    let mut entries = kustomization.fields[field].items().to_vec();
    entries.retain(|old| new.iter().all(|new| new["name"] != old["name"]));
    entries.extend(new);
    kustomization.set(field, &Node::list(entries, options.span));
}

/// Reads `name=newName:tag@digest`, with most parts optional. `*` keeps what the kustomization has.
fn image(option: &Node, existing: &Node) -> Node {
    let (old, new) = match option.text().split_once('=') {
        Some((old, new)) => (Some(old), new),
        None => (None, option.text()),
    };
    let (new_name, tag, digest) = kustomize::split_image(new);
    let name = old.unwrap_or(new_name);
    let before = existing.items().iter().find(|entry| entry["name"].text() == name).cloned().unwrap_or_default();
    let parts = [("name", name), ("newName", old.map_or("", |_| new_name)), ("newTag", tag), ("digest", digest)];
    let fields = parts.map(|(field, text)| {
        let text = if text == "*" { before[field].text() } else { text };
        (field, Node::string(text, option.span))
    });
    Node::fields(fields, option.span)
}
