//! Reads Terraform modules into the same tree as YAML, with origins. Nothing is planned or fetched.

mod eval;
mod functions;
mod json;
mod read;
mod references;
mod template;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use smol_str::SmolStr;

pub use eval::{Scope, UNKNOWN, is_unknown, variables_in};
pub use references::Reference;

use crate::base::memo::Memo;
use crate::base::source::{File, Files, Span, path};
use crate::base::yaml::Node;

/// The source files of one directory.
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
    /// The same as it is written in `file`, for a [`Scope`] to evaluate. None in a JSON file.
    syntax: Option<hcl_edit::structure::Body>,
    file: Arc<File>,
    /// The blocks of override files that change this one, in order. `body` has their attributes already.
    overrides: Vec<Block>,
    /// The attributes that only those blocks have.
    pub added_by_overrides: Vec<SmolStr>,
}

/// The kind of the block that holds the attributes at the top of a file, which Terragrunt has.
pub const TOP: &str = "";

/// Whether Terraform or OpenTofu reads a file of this name as a part of its directory's module.
pub fn is_source(file: &Path) -> bool {
    let name = path::name(file);
    let name = name.strip_suffix(".json").unwrap_or(name);
    name.ends_with(".tf") || name.ends_with(".tofu")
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

    /// For a file that stands by itself, as Terragrunt's do.
    pub fn read_file(&self, files: &Files, file: &Path) -> Arc<Module> {
        self.0.get_or_wait(file, || Arc::new(Module::read(files, &[file])))
    }
}

impl Module {
    pub fn read(files: &Files, paths: &[&Path]) -> Module {
        let mut module = Module::default();
        // OpenTofu reads `a.tofu` in place of `a.tf`.
        let is_shadowed = |path: &Path| {
            path.extension().is_some_and(|it| it == "tf") && paths.contains(&&*path.with_extension("tofu"))
        };
        let mut sources: Vec<Arc<File>> =
            paths.iter().filter(|path| !is_shadowed(path)).filter_map(|path| files.read(path).ok()).collect();
        sources.sort_by_key(|file| is_override(&file.path));
        for file in sources {
            let blocks =
                if path::name(&file.path).ends_with(".json") { json::blocks(&file) } else { read::blocks(&file) };
            match blocks {
                Ok(blocks) if is_override(&file.path) => module.apply_overrides(blocks),
                Ok(blocks) => module.blocks.extend(blocks),
                Err(error) => module.unreadable.push((error.span, error.message)),
            }
        }
        module
    }

    /// Follows https://opentofu.org/docs/language/files/override/. Locals are overridden one by one.
    fn apply_overrides(&mut self, overrides: Vec<Block>) {
        for block in overrides {
            let is_its_base = |base: &&mut Block| base.kind == block.kind && base.labels == block.labels;
            match self.blocks.iter_mut().find(is_its_base).filter(|_| !block.labels.is_empty()) {
                Some(base) => {
                    for entry in block.body.entries() {
                        base.added_by_overrides.extend(base.body.get(&entry.key).is_none().then(|| entry.key.clone()));
                        base.body.make_map(&[], Span::NONE).insert(entry.clone());
                    }
                    base.overrides.push(block);
                }
                None => self.blocks.insert(0, block),
            }
        }
    }

    /// The blocks of one kind whose labels start with these.
    pub fn blocks<'a>(&'a self, kind: &str, labels: &[&str]) -> impl Iterator<Item = &'a Block> + Clone {
        let of_kind = self.blocks.iter().filter(move |block| block.kind == kind);
        of_kind.filter(move |block| block.labels.iter().take(labels.len()).eq(labels))
    }
}

fn is_override(file: &Path) -> bool {
    let name = path::bare_name(file);
    name == "override" || name.ends_with("_override")
}
