//! Scripts, pipelines, task files and Jobs that run kubectl, helm or flux.

mod command_line;
mod creations;
mod helm;
mod instructions;
mod jobs;
mod mentions;
mod syntax;
pub mod table;

use rayon::prelude::*;

pub use command_line::CommandLine;
pub use jobs::created_by_pod;

use super::deployer::{Deployer, Procedure, Repository};
use crate::base::config;
use crate::base::workspace::Workspace;
use creations::may_create;
use syntax::Script;

pub struct Scripts;

impl Deployer for Scripts {
    /// Only for Helm's releases are scripts followed from their callers. Doing so for all would take longer than the
    /// rest of a lint.
    fn procedures(&self, repository: &Repository) -> Vec<Procedure> {
        let workspace = &repository.engines.workspace;
        let scripts: Vec<Script> =
            repository.files.par_iter().filter_map(|path| Script::read(&workspace.files, path)).collect();
        let mut all: Vec<Procedure> = scripts.par_iter().filter_map(|script| procedure(workspace, script)).collect();
        all.par_extend(repository.files.par_iter().filter_map(|path| instructions::read(workspace, path)));
        all.extend(helm::procedures(repository, &scripts));
        let commands = repository.engines.config.identities.iter().flat_map(|identity| &identity.commands);
        for command in commands.filter(|command| may_create(command.text())) {
            let creates = creations::of_run(workspace, |shell| shell.run_string(command));
            all.push(Procedure::new("script", workspace.files.root().join(config::FILE_NAME), creates));
        }
        all
    }
}

/// None for a script that has nothing to do with a cluster.
fn procedure(workspace: &Workspace, script: &Script) -> Option<Procedure> {
    let file = &script.file;
    let mut procedure = Procedure::new("script", script.path.into(), Vec::new());
    if may_create(&file.text) {
        procedure.creates = creations::of_run(workspace, |shell| script.run(workspace, shell, may_create));
    }
    if mentions::may_mention(&file.text) {
        procedure.mentions = mentions::of_script(&workspace.files, file);
    }
    (!procedure.creates.is_empty() || !procedure.mentions.is_empty()).then_some(procedure)
}
