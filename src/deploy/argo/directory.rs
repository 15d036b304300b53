//! An Application's source that is a directory of plain manifests.

use std::path::Path;

use crate::base::config;
use crate::base::diagnostic::{BuildError, BuildErrorKind, Finding};
use crate::base::source::{EntryKind, Span, path};
use crate::base::workspace::Workspace;
use crate::base::yaml::Node;
use crate::deploy::applied::Applied;
use crate::deploy::directory_scan::{ARGO_SKIP_MARKER, ArgoFilter, DirectoryScan, argo_refuses};
use crate::deploy::engines::Engines;
use crate::kube::{self, unrendered::UnrenderedSource};
use crate::render::kustomize::Kustomization;
use crate::render::manifest;

pub const PIPE_THE_BUILD: &str = "pipe the real build into `seaworthy lint -` to check its output";

pub fn add(engines: &Engines, directory: &Path, source: &Node, namespace: Option<&str>, applied: &mut Applied) {
    let workspace = &engines.workspace;
    let options = &source["directory"];
    let filter = ArgoFilter {
        include: options["include"].non_empty().map(str::to_owned),
        exclude: options["exclude"].non_empty().map(str::to_owned),
    };
    let recurse = options["recurse"].is_true();
    let mut waiting = vec![directory.to_path_buf()];
    while let Some(current) = waiting.pop() {
        let mut is_filtered = false;
        let mut is_used = false;
        for entry in workspace.files.list(&current).unwrap_or_default() {
            let relative = path::relative(directory, &entry.path);
            if entry.kind == EntryKind::Directory {
                if recurse && !entry.is_link && path::name(&entry.path) != ".git" {
                    waiting.push(entry.path);
                }
            } else if filter.takes(&relative) {
                is_used = true;
                add_file(engines, &entry.path, &relative, source, namespace, applied);
            } else {
                is_filtered = true;
                applied.unit.filtered_out.push(entry.path);
            }
        }
        // A filter that picks a few files out of a whole repository does not deploy the overlays around them.
        let is_picked = is_used || filter.include.is_none();
        let is_taken = is_picked && !(is_filtered && is_buildable(workspace, &current));
        if is_taken {
            applied.unit.directories.push(current);
        }
    }
    applied.unit.scans.push(DirectoryScan::Argo { directory: directory.into(), recurse, filter });
}

/// `name` is the file's path from the source's directory.
fn add_file(engines: &Engines, file: &Path, name: &str, source: &Node, namespace: Option<&str>, applied: &mut Applied) {
    let workspace = &engines.workspace;
    if name.ends_with(".jsonnet") {
        skip_jsonnet(workspace, file, name, applied);
    } else if is_manifest(workspace, file) {
        applied.add_file(workspace, file, namespace);
    } else {
        if manifest::has_manifest_extension(file) && !is_own_file(engines, file) {
            applied.unit.problems.extend(refusal(workspace, file, name, source));
        }
        applied.unit.files.push(file.into());
    }
}

fn is_buildable(workspace: &Workspace, directory: &Path) -> bool {
    !Kustomization::files_in(workspace, directory).is_empty() || workspace.files.is_file(&directory.join("Chart.yaml"))
}

/// Whether the file is the config or a settings contract, which `build/own-file` reports.
fn is_own_file(engines: &Engines, file: &Path) -> bool {
    let root = engines.workspace.files.root();
    file == root.join(config::FILE_NAME) || engines.config.contract_paths(root).any(|contract| contract == file)
}

/// Why Argo CD fails on a file that is no manifest (`getObjsFromYAMLOrJSON` in reposerver/repository/repository.go,
/// 3.6). It takes every document with a `kind` for an object.
fn refusal(workspace: &Workspace, file: &Path, name: &str, source: &Node) -> Option<BuildError> {
    let file = workspace.files.read(file).ok().filter(|file| !file.text.contains(ARGO_SKIP_MARKER))?;
    if !file.text.contains("kind") {
        return None;
    }
    let parsed = workspace.parse(&file);
    let first = &parsed.documents.first()?.root;
    let kind = first["kind"].text();
    let is_for_kustomize =
        ["Kustomization", "Component"].contains(&kind) && ["", "kustomize.config.k8s.io"].contains(&kube::group(first));
    let site = source.entry("directory").map_or(source.span_of("path"), |entry| entry.key_span);
    let finding = if is_for_kustomize {
        Finding::error(site, format!("Argo CD reads this directory as plain manifests, and fails to apply {name}"))
            .key("kustomization-as-manifest", &[name])
            .cause("kustomization-as-manifest")
            .label(first.span_of("kind"), "no cluster serves this kind")
            .help("remove `directory` to build with kustomize, or list the file under `directory.exclude`")
    } else if kind.is_empty() && !first.is_null() && !name.ends_with(".json") && argo_refuses(&file.text) {
        Finding::error(site, format!("Argo CD fails on {name}, which looks like a manifest and has no `kind`"))
            .key("file-without-kind", &[name])
            .label(first.entries().first().map_or(first.span, |entry| entry.key_span), "this document has none")
            .help("list the file under `directory.exclude`")
    } else {
        return None;
    };
    Some(BuildErrorKind::Invalid.with(finding))
}

fn skip_jsonnet(workspace: &Workspace, file: &Path, name: &str, applied: &mut Applied) {
    let reason = format!("{name} is Jsonnet, which seaworthy does not run");
    match workspace.files.read(file) {
        Ok(file) => applied.skip(file.span(0..0), reason, PIPE_THE_BUILD, UnrenderedSource::mentioned_in(&file.text)),
        Err(_) => applied.skip(Span::NONE, reason, PIPE_THE_BUILD, UnrenderedSource::default()),
    }
}

fn is_manifest(workspace: &Workspace, file: &Path) -> bool {
    manifest::has_manifest_extension(file)
        && manifest::classify(workspace, file).is_some()
        && !workspace.files.read(file).is_ok_and(|file| file.text.contains(ARGO_SKIP_MARKER))
}
