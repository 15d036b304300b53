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
            procedure
        });
        procedures.collect()
    }
}

/// A cheap test that spares most modules the parser.
fn may_touch_a_cluster(files: &Files, path: &Path) -> bool {
    let marks = ["\"kubernetes_", "\"kubectl_manifest\"", "\"helm_release\"", "\"argocd_project\""];
    files.read(path).is_ok_and(|file| marks.iter().any(|mark| file.text.contains(mark)))
}

/// One use of a module is one installation.
fn add_use(engines: &Engines, module: &Module, directory: &Path, one: Use, procedure: &mut Procedure) {
    let files = &engines.workspace.files;
    let scope = Scope::new(files, module, directory, &one.root, one.inputs);
    let mut units = Vec::new();
    for block in module.blocks("resource", &[]) {
        let [resource_type, label] = &block.labels[..] else { continue };
        if !["helm_", "kube", "argocd_project"].iter().any(|provider| resource_type.starts_with(provider)) {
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
