//! Terraform and OpenTofu: what `helm_release`, `kubernetes_*` and `kubectl_manifest` resources install.

mod manifest;
mod release;
mod resource;
#[cfg(test)]
mod tests;
mod uses;

use std::path::Path;

use rayon::prelude::*;

use super::deployer::{Deployer, Mention, Procedure, Repository, Role};
use super::engines::Engines;
use super::installation::Installation;
use crate::base::diagnostic::Unchecked;
use crate::base::source::{File, Files, path};
use crate::lang::hcl::{self, Module, Scope};
use uses::{Modules, Use};

pub struct Terraform;

impl Deployer for Terraform {
    fn procedures(&self, repository: &Repository) -> Vec<Procedure> {
        let files = &repository.engines.workspace.files;
        let directories = hcl::directories(repository.files);
        let wanted: Vec<&Path> = directories
            .par_iter()
            .filter(|(_, paths)| paths.iter().any(|path| may_touch_a_cluster(files, path)))
            .map(|(directory, _)| *directory)
            .collect();
        let modules = Modules::new(repository, &directories, &wanted);
        let procedures = wanted.par_iter().map(|directory| {
            let module = modules.read(directory);
            let mut procedure = Procedure::new("Terraform module", directory.into(), Vec::new());
            for one in modules.uses(directory) {
                add_use(repository.engines, &module, directory, one, &mut procedure);
            }
            for file in directories[directory].iter().filter_map(|path| files.read(path).ok()) {
                procedure.mentions.extend(templates(directory, &file));
            }
            procedure.unchecked.extend(unreadable(files, &module, directory));
            procedure.unchecked.extend(remote_modules(files, &module, directory));
            procedure
        });
        procedures.collect()
    }
}

/// A cheap test that spares most modules the parser.
fn may_touch_a_cluster(files: &Files, path: &Path) -> bool {
    let marks = [
        "\"kubernetes_",
        "\"kubectl_manifest\"",
        "\"helm_release\"",
        "\"argocd_project\"",
        "provider \"helm\"",
        "provider \"kube",
    ];
    files.read(path).is_ok_and(|file| marks.iter().any(|mark| file.text.contains(mark)))
}

/// One use of a module is one installation.
fn add_use(engines: &Engines, module: &Module, directory: &Path, one: Use, procedure: &mut Procedure) {
    let files = &engines.workspace.files;
    let scope = Scope::new(files, module, directory, &one.root, one.inputs);
    let mut units = Vec::new();
    for block in module.blocks("resource", &[]) {
        let [resource_type, label] = &block.labels[..] else { continue };
        if !is_of_a_cluster(resource_type) {
            continue;
        }
        for body in scope.instances(block) {
            if resource_type == "helm_release" {
                units.extend(release::install(engines, &scope, &body, &mut procedure.unchecked));
            }
            let manifests = manifest::of_resource(files, &scope, resource_type, &body);
            procedure.creates.extend(resource::creates(resource_type, &body, &manifests));
            if manifest::may_be_a_patch(&body) {
                procedure.unchecked.push(manifest::unchecked_patch(format!("{resource_type}.{label}"), &body));
                continue;
            }
            units.extend(manifest::unit(files, format!("{resource_type}.{label}"), &body, manifests));
        }
    }
    if let Some(span) = units.iter().find_map(|applied| applied.unit.site()) {
        let path = directory.to_owned();
        procedure.installations.push(Installation { name: one.name, path, span, is_applied: true, units });
    }
}

fn unreadable(files: &Files, module: &Module, directory: &Path) -> Vec<Unchecked> {
    let entries = module.unreadable.iter().map(|(span, reason)| Unchecked {
        what: format!("what Terraform module {} makes", files.display(directory)),
        reason: format!("a file of it is not HCL: {reason}"),
        remedy: "correct the file, or list its objects under `external` in .seaworthy.yaml",
        span: *span,
    });
    entries.collect()
}

/// A module that sets up a provider for a cluster, and has no resource of it, does so for the modules that it calls.
fn remote_modules(files: &Files, module: &Module, directory: &Path) -> Option<Unchecked> {
    let has_block =
        |kind| module.blocks(kind, &[]).any(|block| block.labels.first().is_some_and(|it| is_of_a_cluster(it)));
    if !has_block("provider") || has_block("resource") {
        return None;
    }
    let mut sources = module.blocks("module", &[]).map(|call| &call.body["source"]);
    let remote = sources.find(|source| !source.text().starts_with('.'))?;
    Some(Unchecked {
        what: format!("what Terraform module {} installs", files.display(directory)),
        reason: "it hands a cluster to modules from other repositories, which are not read".to_owned(),
        remedy: "list their charts under `releases` in .seaworthy.yaml, and other objects under `external`",
        span: remote.span,
    })
}

/// Whether a provider, or a type of resource, puts objects into a cluster.
fn is_of_a_cluster(name: &str) -> bool {
    ["helm", "kube", "argocd_project"].iter().any(|start| name.starts_with(start))
}

/// The files that `templatefile` fills in.
fn templates(directory: &Path, file: &File) -> Vec<Mention> {
    const CALL: &str = "templatefile(";
    let calls = file.text.match_indices(CALL).filter_map(|(start, _)| {
        let (written, _) = file.text[start + CALL.len()..].trim_start().strip_prefix('"')?.split_once('"')?;
        let path = path::join(directory, written.trim_start_matches("${path.module}/"));
        Some(Mention { path, role: Role::Template("Terraform"), span: file.span(start..start + CALL.len()) })
    });
    calls.collect()
}
