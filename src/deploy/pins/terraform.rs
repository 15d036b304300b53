//! The versions that Terraform gives the clusters and the Flux that it sets up.

use std::path::{Path, PathBuf};

use super::pin::Pin;
use super::table::{TABLE, TerraformRow};
use crate::base::config::Version;
use crate::base::source::{Files, Span, path};
use crate::base::yaml::Node;
use crate::lang::hcl::{self, Block, Module, Scope};

/// `sources` are the module's own files, and `all` those of the repository. Each pin comes with its file or directory.
pub fn pins(files: &Files, directory: &Path, sources: &[&Path], all: &[PathBuf]) -> Vec<(PathBuf, Pin)> {
    let mut texts = sources.iter().filter_map(|path| files.read(path).ok());
    if !texts.any(|file| TABLE.terraform.iter().any(|row| file.text.contains(&row.of))) {
        return Vec::new();
    }
    let module = Module::read(files, sources);
    let scope = Scope::new(files, &module, directory, directory, Node::default());
    let mut pins = Vec::new();
    for row in &TABLE.terraform {
        let blocks = module.blocks.iter().filter(|block| is_of(row, block));
        let attributes = blocks.flat_map(|block| row.at.iter().map(move |name| (block, name)));
        for (block, name) in attributes {
            let Some(written) = block.body.get(name) else { continue };
            let variable = written.text().strip_prefix("${var.").and_then(|rest| rest.strip_suffix('}'));
            let mut values = variable.map(|name| assignments(files, directory, all, name)).unwrap_or_default();
            // Whoever calls a module or runs it may set a variable, so its default is only a guess.
            let is_guess = row.guess || (variable.is_some() && values.is_empty());
            if values.is_empty() {
                let value = scope.attribute(block, name).unwrap_or_default();
                values.extend(Version::parse(value.text()).map(|version| (directory.into(), version, value.span)));
            }
            for (path, version, span) in values {
                pins.push((path, Pin { product: row.product, version, span, is_guess }));
            }
        }
    }
    pins
}

fn is_of(row: &TerraformRow, block: &Block) -> bool {
    match block.kind.as_str() {
        "resource" | "data" => block.labels.first() == Some(&row.of),
        "module" => block.body["source"].text().ends_with(&row.of),
        _ => false,
    }
}

/// The versions that the `.tfvars` files in and below `directory` give to a variable.
fn assignments(files: &Files, directory: &Path, all: &[PathBuf], name: &str) -> Vec<(PathBuf, Version, Span)> {
    let paths = path::all_within(directory, all).iter();
    let values = paths.filter(|path| path.extension().is_some_and(|it| it == "tfvars")).filter_map(|path| {
        let variables = hcl::variables_in(files, &*files.read(path).ok()?)?;
        Some((path.clone(), Version::parse(variables[name].text())?, variables[name].span))
    });
    values.collect()
}
