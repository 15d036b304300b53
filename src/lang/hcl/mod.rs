//! Reads Terraform modules into the same tree as YAML, with origins. Nothing is planned or fetched.

mod eval;
mod functions;
mod read;
mod template;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use eval::{Scope, UNKNOWN, is_unknown, variables_in};

use crate::base::memo::Memo;
use crate::base::source::{File, Files, Span, path};
use crate::base::yaml::Node;

/// The `.tf` files of one directory.
#[derive(Debug, Default)]
pub struct Module {
    pub blocks: Vec<Block>,
    /// For each file that is not valid HCL, the place of the error and the parser's message.
    pub unreadable: Vec<(Span, String)>,
}

/// A block at the top of a file, such as `resource "kubernetes_secret" "token" { … }`.
#[derive(Debug)]
pub struct Block {
    pub kind: String,
    pub labels: Vec<String>,
    /// The block's content, as a map. Nested blocks of one name are a list of maps. An expression
    /// that is not a literal is the string `${…}` around its source text.
    pub body: Node,
    /// The same as it is written in `file`, for a [`Scope`] to evaluate.
    syntax: hcl_edit::structure::Body,
    file: Arc<File>,
}

/// Whether Terraform or OpenTofu reads a file of this name as a part of its directory's module.
pub fn is_source(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension == "tf" || extension == "tofu")
}

/// The Terraform files among `files`, by their directories.
pub fn directories(files: &[PathBuf]) -> BTreeMap<&Path, Vec<&Path>> {
    let mut directories: BTreeMap<&Path, Vec<&Path>> = BTreeMap::new();
    for file in files.iter().filter(|file| is_source(file)) {
        directories.entry(path::parent(file)).or_default().push(file);
    }
    directories
}

/// A cache that reads each module once.
#[derive(Debug, Default)]
pub struct Modules(Memo<PathBuf, Arc<Module>>);

impl Modules {
    /// `paths` are the files of one directory, as [`directories`] gives them.
    pub fn read(&self, files: &Files, paths: &[&Path]) -> Arc<Module> {
        self.0.get_or_wait(path::parent(paths[0]), || Arc::new(Module::read(files, paths)))
    }
}

impl Module {
    pub fn read(files: &Files, paths: &[&Path]) -> Module {
        let mut module = Module::default();
        for file in paths.iter().filter_map(|path| files.read(path).ok()) {
            match read::blocks(&file) {
                Ok(blocks) => module.blocks.extend(blocks),
                Err(error) => module.unreadable.push((error.span, error.message)),
            }
        }
        module
    }

    /// The blocks of one kind whose labels start with these.
    pub fn blocks<'a>(&'a self, kind: &str, labels: &[&str]) -> impl Iterator<Item = &'a Block> {
        let of_kind = self.blocks.iter().filter(move |block| block.kind == kind);
        of_kind.filter(move |block| block.labels.iter().take(labels.len()).eq(labels))
    }
}
