//! An Application's source that is a directory of plain manifests.

use std::path::Path;

use globset::{Glob, GlobMatcher};

use crate::base::source::{EntryKind, Span, path};
use crate::base::workspace::Workspace;
use crate::base::yaml::Node;
use crate::deploy::applied::Applied;
use crate::deploy::directory_scan::{ARGO_SKIP_MARKER, DirectoryScan};
use crate::kube::unrendered::UnrenderedSource;
use crate::render::manifest;

pub const PIPE_THE_BUILD: &str = "pipe the real build into `seaworthy lint -` to check its output";

/// `options` is the source's `directory`.
pub fn add(workspace: &Workspace, directory: &Path, options: &Node, namespace: Option<&str>, applied: &mut Applied) {
    let include = matcher(&options["include"]);
    let exclude = matcher(&options["exclude"]);
    let recurse = options["recurse"].is_true();
    let mut waiting = vec![directory.to_path_buf()];
    while let Some(current) = waiting.pop() {
        for entry in workspace.files.list(&current).unwrap_or_default() {
            let relative = path::relative(directory, &entry.path);
            let is_wanted = include.as_ref().is_none_or(|glob| glob.is_match(&relative))
                && exclude.as_ref().is_none_or(|glob| !glob.is_match(&relative));
            if entry.kind == EntryKind::Directory {
                if recurse && !entry.is_link && path::name(&entry.path) != ".git" {
                    waiting.push(entry.path);
                }
            } else if is_wanted && relative.ends_with(".jsonnet") {
                skip_jsonnet(workspace, &entry.path, &relative, applied);
            } else if is_wanted && is_manifest(workspace, &entry.path) {
                applied.add_file(workspace, &entry.path, namespace);
            } else {
                // A file that is left out on purpose does not count as forgotten.
                applied.unit.files.push(entry.path);
            }
        }
        applied.unit.directories.push(current);
    }
    applied.unit.scans.push(DirectoryScan::Argo { directory: directory.into(), recurse, include, exclude });
}

fn matcher(pattern: &Node) -> Option<GlobMatcher> {
    Some(Glob::new(pattern.non_empty()?).ok()?.compile_matcher())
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
