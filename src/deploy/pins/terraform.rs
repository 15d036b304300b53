//! The versions that Terraform gives the clusters and the Flux that it sets up.

use std::path::{Path, PathBuf};

use regex::Regex;

use super::pin::Pin;
use super::table::{TABLE, TerraformRow};
use crate::base::config::Version;
use crate::base::source::{Files, Span};
use crate::lang::hcl::{Block, Module};

/// `sources` are the module's own files, and `all` those of the repository. Each pin comes with its file or directory.
pub fn pins(files: &Files, directory: &Path, sources: &[&Path], all: &[PathBuf]) -> Vec<(PathBuf, Pin)> {
    let mut texts = sources.iter().filter_map(|path| files.read(path).ok());
    if !texts.any(|file| TABLE.terraform.iter().any(|row| file.text.contains(&row.of))) {
        return Vec::new();
    }
    let module = Module::read(files, sources);
    let mut pins = Vec::new();
    for row in &TABLE.terraform {
        let blocks = module.blocks.iter().filter(|block| is_of(row, block));
        for written in blocks.flat_map(|block| row.at.iter().filter_map(|name| block.body.get(name))) {
            let variable = written.text().strip_prefix("${var.").and_then(|rest| rest.strip_suffix('}'));
            let mut values = variable.map(|name| assignments(files, directory, all, name)).unwrap_or_default();
            // Whoever calls a module or runs it may set a variable, so its default is only a guess.
            let is_guess = row.guess || (variable.is_some() && values.is_empty());
            if values.is_empty() {
                let value = module.follow(written);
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
    let Ok(assignment) = Regex::new(&format!(r#"(?m)^{} *= *"([^"]*)""#, regex::escape(name))) else {
        return Vec::new();
    };
    let below = all[all.partition_point(|path| path.as_path() < directory)..].iter();
    let paths = below.take_while(|path| path.starts_with(directory));
    let values = paths.filter(|path| path.extension().is_some_and(|it| it == "tfvars")).filter_map(|path| {
        let file = files.read(path).ok()?;
        let value = assignment.captures(&file.text)?.get(1)?;
        Some((path.clone(), Version::parse(value.as_str())?, file.span(value.range())))
    });
    values.collect()
}
