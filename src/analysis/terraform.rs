//! The Terraform modules of a project.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Analysis;
use crate::base::source::{Files, Span, path};
use crate::lang::hcl::{self, Block, Module};
use crate::project::Project;

/// The source files of each module, by its directory. No list is empty.
pub type ModuleSources = BTreeMap<PathBuf, Vec<PathBuf>>;

impl Analysis<'_> {
    pub fn module_sources(&self) -> &ModuleSources {
        self.module_sources.get_or_init(|| find_sources(self.project))
    }

    /// None if the directory has no Terraform files.
    pub fn module(&self, directory: &Path) -> Option<Arc<Module>> {
        let sources: Vec<&Path> = self.module_sources().get(directory)?.iter().map(PathBuf::as_path).collect();
        Some(self.project.modules.read(&self.project.workspace.files, &sources))
    }

    /// Whether a part of the module is written in JSON, which [`Analysis::module`] does not read.
    pub fn module_has_json(&self, directory: &Path) -> bool {
        let entries = self.project.workspace.files.list(directory).unwrap_or_default();
        entries.iter().any(|entry| path::name(&entry.path).ends_with(".tf.json"))
    }
}

fn find_sources(project: &Project) -> ModuleSources {
    let mut by_directory = ModuleSources::new();
    for (directory, sources) in hcl::directories(&project.scan.files) {
        by_directory.insert(directory.to_owned(), sources.into_iter().map(Path::to_owned).collect());
    }
    by_directory
}

/// The text that opens a block, such as `module "network"`.
pub fn block_header(files: &Files, block: &Block) -> Span {
    let span = block.body.span;
    let header = files.of(span).and_then(|file| Some(file.slice(span).split(['{', '\n']).next()?.trim_end().len()));
    Span { end: span.start + header.unwrap_or(0) as u32, ..span }
}
