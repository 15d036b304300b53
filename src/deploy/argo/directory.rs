//! An Application's source that is a directory of plain manifests.

use std::path::Path;

use globset::Glob;

use crate::base::source::{EntryKind, path};
use crate::base::workspace::Workspace;
use crate::base::yaml::Node;
use crate::deploy::{ARGO_SKIP_MARKER, Applied, DirectoryScan};
use crate::kube::unrendered::UnrenderedSource;
use crate::render::manifest;

/// `options` is the source's `directory`.
pub fn add(workspace: &Workspace, directory: &Path, options: &Node, namespace: &str, applied: &mut Applied) {
    let [include, exclude] = ["include", "exclude"].map(|field| {
        options[field].non_empty().and_then(|glob| Glob::new(glob).ok()).map(|glob| glob.compile_matcher())
    });
    let mut waiting = vec![directory.to_path_buf()];
    while let Some(current) = waiting.pop() {
        for entry in workspace.files.list(&current).unwrap_or_default() {
            let relative = path::relative(directory, &entry.path);
            let is_wanted = include.as_ref().is_none_or(|glob| glob.is_match(&relative))
                && exclude.as_ref().is_none_or(|glob| !glob.is_match(&relative));
            match entry.kind {
                EntryKind::Directory
                    if options["recurse"].is_true() && !entry.is_link && path::name(&entry.path) != ".git" =>
                {
                    waiting.push(entry.path)
                }
                EntryKind::File if is_wanted && relative.ends_with(".jsonnet") => {
                    let remedy = "pipe the real build into `seaworthy lint -` to check its output";
                    let text = workspace.files.read(&entry.path).ok();
                    let (span, gap) = text
                        .map(|file| (file.span(0..0), UnrenderedSource::mentioned_in(&file.text)))
                        .unwrap_or_default();
                    applied.skip(span, format!("{relative} is Jsonnet, which seaworthy does not run"), remedy, gap);
                }
                EntryKind::File if is_wanted && is_manifest(workspace, &entry.path) => {
                    applied.add_file(workspace, &entry.path, namespace)
                }
                // What is left out on purpose is not forgotten.
                EntryKind::File => applied.unit.files.push(entry.path),
                EntryKind::Directory => {}
            }
        }
        applied.unit.directories.push(current);
    }
    let recurse = options["recurse"].is_true();
    applied.unit.scans.push(DirectoryScan::Argo { directory: directory.into(), recurse, include, exclude });
}

fn is_manifest(workspace: &Workspace, file: &Path) -> bool {
    manifest::has_manifest_extension(file)
        && manifest::classify(workspace, file).is_some()
        && !workspace.files.read(file).is_ok_and(|file| file.text.contains(ARGO_SKIP_MARKER))
}
