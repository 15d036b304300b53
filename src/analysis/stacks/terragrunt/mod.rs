//! Terragrunt's units: what each includes, waits for and reads. The tests hold this to Terragrunt 1.0.6.

mod config;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Fault, Stack, Stacks};
use crate::analysis::Analysis;
use crate::base::source::{Files, ReadError, Span, path};
use crate::base::yaml::Node;
use crate::base::{typo, walk};
use crate::lang::hcl::{self, Module, Reference};
use crate::project::Project;
use config::{Config, FILE_NAME};

const STACK_FILE: &str = "terragrunt.stack.hcl";
/// A directory with one of these is a unit, or a stack of them.
const UNIT_FILES: [&str; 3] = [FILE_NAME, "terragrunt.hcl.json", STACK_FILE];

struct Units<'a> {
    analysis: &'a Analysis<'a>,
    files: &'a Files,
    by_directory: BTreeMap<PathBuf, Config>,
}

pub fn read(analysis: &Analysis, found: &mut Stacks) {
    let project = analysis.project;
    let files = &project.workspace.files;
    let copied = copied_by_stacks(project);
    let mut configs = Vec::new();
    for unit in project.scan.files.iter().filter(|file| path::name(file) == FILE_NAME) {
        let Ok(file) = files.read(unit) else { continue };
        if copied.contains(path::parent(unit)) || reads_values(project, unit) {
            let reason = "this unit is taken for a template, which a stack copies to another place";
            found.blind_spots.push((file.span(0..0), reason.to_owned()));
        } else {
            configs.push(Config::read(project, unit));
        }
    }
    let included: BTreeSet<PathBuf> = configs.iter().flat_map(|config| config.included.clone()).collect();
    configs.retain(|config| !included.contains(&config.directory.join(FILE_NAME)));
    // Where no unit finds what it seeks above, the project may be one part of a larger tree.
    let is_whole = !included.is_empty() || configs.iter().any(|config| config.missing_files.is_empty());
    let units =
        Units { analysis, files, by_directory: configs.into_iter().map(|it| (it.directory.clone(), it)).collect() };
    for config in units.by_directory.values() {
        let mut faults = units.faults_of(config);
        for missing in &config.missing_files {
            match is_whole || !missing.is_sought_above {
                true if walk::is_ignored(files, &path::join(&config.directory, &missing.name)) => {}
                true => faults.push((missing.span, Fault::NoFile(missing.name.clone()))),
                false => found.blind_spots.push((missing.span, format!("{} is not in the project", missing.name))),
            }
        }
        let is_reported = |span| config.missing_files.iter().any(|missing| missing.span == span);
        found.blind_spots.extend(config.blind_spots.iter().filter(|(span, _)| !is_reported(*span)).cloned());
        let mut after = Vec::new();
        for (written, is_ignored) in waits(config) {
            match units.locate(config, written) {
                _ if hcl::is_unknown(written) => {
                    found
                        .blind_spots
                        .push((written.span, "the path of this dependency is only known at run time".to_owned()));
                }
                Ok(directory) => after.push((directory, written.span)),
                Err(place) if may_be_elsewhere(files, &place) => {}
                Err(place) => {
                    let text =
                        if written.text().starts_with('/') { files.display(&place) } else { written.text().to_owned() };
                    faults.push((written.span, Fault::NoStack { written: text, place, is_ignored }));
                }
            }
        }
        found.faults.extend(faults.into_iter().map(|(span, fault)| (config.directory.clone(), span, fault)));
        found.stacks.push(Stack { directory: config.directory.clone(), span: config.span, after, is_terragrunt: true });
    }
}

/// The directories that the `unit` blocks of stacks have as their `source`.
fn copied_by_stacks(project: &Project) -> BTreeSet<PathBuf> {
    let mut copied = BTreeSet::new();
    for file in project.scan.files.iter().filter(|file| path::name(file) == STACK_FILE) {
        let stack = project.modules.read(&project.workspace.files, &[file]);
        let sources = stack.blocks("unit", &[]).map(|unit| unit.body["source"].text());
        copied.extend(sources.map(|source| path::join(path::parent(file), source)));
    }
    copied
}

/// Only a stack gives a unit `values`.
fn reads_values(project: &Project, unit: &Path) -> bool {
    let module = project.modules.read_file(&project.workspace.files, unit);
    module.blocks.iter().any(|block| !block.references("values").is_empty())
}

/// The path of each dependency, and whether Terragrunt carries on if it leads nowhere.
fn waits(config: &Config) -> impl Iterator<Item = (&Node, bool)> {
    let of_blocks = config.dependencies.iter().map(|dependency| (&dependency.path, dependency.skips_outputs));
    of_blocks.chain(config.paths.iter().map(|path| (path, false))).filter(|(path, _)| !path.is_null())
}

/// Outside the project, or where something generates it.
fn may_be_elsewhere(files: &Files, place: &Path) -> bool {
    !place.starts_with(files.root())
        || matches!(files.locate(place), Err(ReadError::Outside))
        || place.iter().any(|part| part == ".terragrunt-stack")
        || walk::is_ignored(files, &place.join(FILE_NAME))
}

impl Units<'_> {
    /// The directory of the unit that a path names, or else the place that has none.
    fn locate(&self, config: &Config, written: &Node) -> Result<PathBuf, PathBuf> {
        let place = path::join(&config.directory, written.text());
        match self.files.locate(&place) {
            Ok((real, _)) if self.files.is_file(&real) => Ok(path::parent(&real).to_owned()),
            Ok((real, _)) if UNIT_FILES.iter().any(|name| self.files.is_file(&real.join(name))) => Ok(real),
            _ => Err(place),
        }
    }

    /// The directory of the unit's module, and whether a condition may choose another. None for a remote one.
    fn module_directory(&self, config: &Config) -> Option<(PathBuf, bool)> {
        let Some((source, text)) = &config.source else {
            return config.blind_spots.is_empty().then(|| (config.directory.clone(), false));
        };
        let is_guess = hcl::is_unknown(source);
        let written = match is_guess {
            true => text.split('"').find(|part| part.starts_with("../") && !part.contains('$'))?,
            false => Some(source.text()).filter(|text| text.starts_with(['.', '/']))?,
        };
        Some((path::join(&config.directory, written.split('?').next()?), is_guess))
    }

    fn module_of(&self, config: &Config) -> Option<(Arc<Module>, bool)> {
        let (directory, is_guess) = self.module_directory(config)?;
        // Terragrunt copies the unit's own Terraform files over the module's.
        let has_own_files =
            directory != config.directory && self.analysis.module_sources().contains_key(&config.directory);
        let module =
            self.analysis.module(&directory).filter(|module| module.unreadable.is_empty() && !has_own_files)?;
        Some((module, is_guess))
    }

    fn faults_of(&self, config: &Config) -> Vec<(Span, Fault)> {
        let reads = config.reads.iter().filter(|read| !read.is_tried && config.blind_spots.is_empty());
        let mut faults: Vec<_> =
            reads.filter_map(|read| Some((read.span, self.fault_of_read(config, read)?))).collect();
        if let (Some((source, _)), Some((directory, false))) = (&config.source, self.module_directory(config))
            && self.files.locate(&directory).is_err()
            && !may_be_elsewhere(self.files, &directory)
        {
            faults.push((source.span, Fault::NoFile(self.files.display(&directory))));
        }
        if let Some((module, _)) = self.module_of(config) {
            let variables = names_of(&module, "variable");
            let unset = variables.iter().filter(|name| config.inputs.iter().all(|input| input.key != **name));
            let own = config.inputs.iter().filter(|input| input.key_span.file == config.span.file);
            for input in own.filter(|input| variables.iter().all(|name| input.key != *name)) {
                let meant = unset.clone().find(|name| typo::is_typo(name, &input.key));
                let fault =
                    meant.map(|meant| Fault::MisspeltInput { name: input.key.to_string(), meant: meant.clone() });
                faults.extend(fault.map(|fault| (input.key_span, fault)));
            }
        }
        faults
    }

    fn fault_of_read(&self, config: &Config, read: &Reference) -> Option<Fault> {
        let name = read.names.first().filter(|_| read.indexed_after != Some(0))?;
        let Some(dependency) = config.dependencies.iter().find(|dependency| dependency.name == *name) else {
            let known = config.dependencies.iter().map(|dependency| dependency.name.clone()).collect();
            return Some(Fault::NoDependency { name: name.clone(), known });
        };
        let [_, field, output, ..] = &read.names[..] else { return None };
        let is_mocked =
            dependency.merged_mocks.as_ref().is_some_and(|it| it.as_map().is_none() || it.get(output).is_some());
        if field != "outputs"
            || read.indexed_after.is_some_and(|count| count < 3)
            || dependency.skips_outputs
            || is_mocked
        {
            return None;
        }
        let other = self
            .by_directory
            .get(&self.locate(config, &dependency.path).ok().filter(|_| !dependency.path.is_null())?)?;
        let (module, is_guess) = self.module_of(other).filter(|_| !other.generates_outputs)?;
        let known = names_of(&module, "output");
        (!known.contains(output)).then(|| Fault::NoOutput {
            dependency: name.clone(),
            name: output.clone(),
            known,
            is_guess,
        })
    }
}

fn names_of(module: &Module, kind: &str) -> Vec<String> {
    module.blocks(kind, &[]).filter_map(|block| block.labels.first().cloned()).collect()
}
