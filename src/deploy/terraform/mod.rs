//! Terraform and OpenTofu: the objects that `kubernetes_*`, `kubectl_manifest` and `helm_release` resources make.

mod resource;

use std::path::Path;

use rayon::prelude::*;

use super::deployer::{Deployer, Mention, Procedure, Repository, Role};
use crate::base::diagnostic::Unchecked;
use crate::base::source::{File, Files, path};
use crate::lang::hcl::{self, Module};
use resource::Resource;

pub struct Terraform;

impl Deployer for Terraform {
    fn procedures(&self, repository: &Repository) -> Vec<Procedure> {
        let files = &repository.engines.workspace.files;
        hcl::directories(repository.files)
            .into_par_iter()
            .filter(|(_, paths)| paths.iter().any(|path| may_touch_a_cluster(files, path)))
            .map(|(directory, paths)| read_module(files, directory, &paths))
            .collect()
    }
}

/// A cheap test that spares most modules the parser.
fn may_touch_a_cluster(files: &Files, path: &Path) -> bool {
    let marks = ["\"kubernetes_", "\"kubectl_manifest\"", "\"helm_release\""];
    files.read(path).is_ok_and(|file| marks.iter().any(|mark| file.text.contains(mark)))
}

fn read_module(files: &Files, directory: &Path, paths: &[&Path]) -> Procedure {
    let module = Module::read(files, paths);
    let resources = module.blocks("resource", &[]).map(|block| Resource { module: &module, block });
    let creates = resources.flat_map(|resource| resource.creates(files)).collect();
    let mut procedure = Procedure::new("Terraform module", directory.into(), creates);
    for file in paths.iter().filter_map(|path| files.read(path).ok()) {
        procedure.mentions.extend(templates(directory, &file));
    }
    for (span, reason) in &module.unreadable {
        procedure.unchecked.push(Unchecked {
            what: format!("what Terraform module {} makes", files.display(directory)),
            reason: format!("a file of it is not HCL: {reason}"),
            remedy: "correct the file, or list its objects under `external` in .seaworthy.yaml",
            span: *span,
        });
    }
    procedure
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
