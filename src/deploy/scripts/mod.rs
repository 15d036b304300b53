//! Scripts, pipelines, task files and Jobs that run kubectl, helm or flux.

mod command_line;
mod creations;
mod jobs;
mod mentions;
pub mod table;

use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

pub use command_line::CommandLine;
pub use jobs::created_by_pod;

use super::deployer::{Deployer, Procedure, Repository};
use crate::base::config;
use crate::base::directories;
use crate::base::source::File;
use crate::base::workspace::Workspace;
use crate::base::yaml::Node;
use crate::lang::shell::Format;
use crate::model::RuntimeObject;
use creations::may_create;

pub struct Scripts;

impl Deployer for Scripts {
    /// Each file is read by itself: following every script that a pipeline calls would take longer than all the rest
    /// of a lint.
    fn procedures(&self, repository: &Repository) -> Vec<Procedure> {
        let workspace = &repository.engines.workspace;
        let mut all: Vec<Procedure> = repository.files.par_iter().filter_map(|path| read(workspace, path)).collect();
        let commands = repository.engines.config.identities.iter().flat_map(|identity| &identity.commands);
        for command in commands.filter(|command| may_create(command.text())) {
            let creates = creations::of_run(workspace, |shell| shell.run_string(command));
            all.push(Procedure::new("script", workspace.files.root().join(config::FILE_NAME), creates));
        }
        all
    }
}

enum Syntax {
    /// A script, a pipeline or a Makefile.
    Shell,
    Just,
    Task,
}

impl Syntax {
    /// `shown` is the path from the project's root, in lower case.
    fn of(path: &Path, shown: &str) -> Option<Syntax> {
        if Format::of(path).is_some() {
            Some(Syntax::Shell)
        } else if shown.ends_with("justfile") || shown.ends_with(".just") {
            Some(Syntax::Just)
        } else {
            (shown.contains("task") && (shown.ends_with(".yaml") || shown.ends_with(".yml"))).then_some(Syntax::Task)
        }
    }
}

/// None for a file that is no script, or that has nothing to do with a cluster.
fn read(workspace: &Workspace, path: &Path) -> Option<Procedure> {
    let shown = workspace.files.display(path).to_lowercase();
    let syntax = Syntax::of(path, &shown).filter(|_| !directories::is_sample(&shown))?;
    let file = workspace.files.read(path).ok()?;
    let mut procedure = Procedure::new("script", path.into(), Vec::new());
    if may_create(&file.text) {
        procedure.creates = creations_of(workspace, &file, syntax);
    }
    if mentions::may_mention(&file.text) {
        procedure.mentions = mentions::of_script(&workspace.files, &file);
    }
    (!procedure.creates.is_empty() || !procedure.mentions.is_empty()).then_some(procedure)
}

fn creations_of(workspace: &Workspace, file: &Arc<File>, syntax: Syntax) -> Vec<RuntimeObject> {
    creations::of_run(workspace, |shell| {
        let commands = match syntax {
            Syntax::Shell => {
                shell.abridge(file, may_create);
                return shell.run_file(file);
            }
            Syntax::Just => recipe_lines(file),
            Syntax::Task => task_commands(workspace, file),
        };
        for command in commands.iter().filter(|command| may_create(command.text())) {
            shell.run_string(command);
        }
    })
}

/// just runs each line by itself. Its `{{variables}}` stay placeholders, as do Task's.
fn recipe_lines(file: &File) -> Vec<Node> {
    let text = file.text.replace("\\\n", " ");
    text.lines().map(|line| Node::string(line.trim_start_matches([' ', '\t', '@', '-']), file.span(0..0))).collect()
}

fn task_commands(workspace: &Workspace, file: &File) -> Vec<Node> {
    let mut commands = Vec::new();
    for document in &workspace.parse(file).documents {
        document.root["tasks"].walk(&mut |node| commands.push(node.clone()));
    }
    commands
}
