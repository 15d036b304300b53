//! The kinds of file that hold commands, and how each is given to a shell.

use std::path::Path;
use std::sync::Arc;

use crate::base::directories;
use crate::base::source::{File, Files, path};
use crate::base::workspace::Workspace;
use crate::base::yaml::Node;
use crate::lang::shell::{Format, Shell};

/// The directories in which a file without an extension may be a script.
const SCRIPT_DIRECTORIES: [&str; 6] = ["bin", "script", "scripts", "hack", "deploy", "ci"];

pub struct Script<'a> {
    /// Where it was found, which may be a link to the file.
    pub path: &'a Path,
    pub file: Arc<File>,
    syntax: Syntax,
}

enum Syntax {
    /// A script, a pipeline or a Makefile.
    Shell,
    Just,
    Task,
}

impl<'a> Script<'a> {
    /// None for a file that holds no commands, or that is test data.
    pub fn read(files: &Files, place: &'a Path) -> Option<Script<'a>> {
        let shown = files.display(place).to_lowercase();
        let is_task_file = shown.contains("task")
            && !shown.starts_with(".github/")
            && (shown.ends_with(".yaml") || shown.ends_with(".yml"));
        let by_name = if is_task_file {
            Some(Syntax::Task)
        } else if shown.ends_with("justfile") || shown.ends_with(".just") {
            Some(Syntax::Just)
        } else {
            Format::of(place).map(|_| Syntax::Shell)
        };
        let may_be_a_script = !path::name(place).contains('.')
            && (!shown.contains('/') || shown.split('/').any(|part| SCRIPT_DIRECTORIES.contains(&part)));
        if (by_name.is_none() && !may_be_a_script) || directories::is_sample(&shown) {
            return None;
        }
        let file = files.read(place).ok()?;
        let syntax = by_name.or(file.text.starts_with("#!").then_some(Syntax::Shell))?;
        Some(Script { path: place, file, syntax })
    }

    /// Follows the file. Commands of a task file for whose text `matters` does not hold may be passed over.
    pub fn run(&self, workspace: &Workspace, shell: &mut Shell, matters: fn(&str) -> bool) {
        let file = &self.file;
        let commands = match self.syntax {
            Syntax::Shell => return shell.run_file(file),
            Syntax::Just => recipe_lines(file),
            Syntax::Task => task_commands(workspace, file),
        };
        for command in commands.iter().filter(|command| matters(command.text())) {
            shell.run_string(command);
        }
    }
}

/// just runs each line by itself. Its `{{variables}}` stay placeholders, as do Task's.
fn recipe_lines(file: &File) -> Vec<Node> {
    let mut lines = Vec::new();
    let mut start = 0;
    let mut end = 0;
    for line in file.text.split_inclusive('\n') {
        end += line.len();
        if !line.trim_end().ends_with('\\') {
            let command = file.text[start..end].trim_start_matches([' ', '\t', '@', '-']);
            lines.push(Node::string(command, file.span(end - command.len()..end)));
            start = end;
        }
    }
    lines
}

fn task_commands(workspace: &Workspace, file: &File) -> Vec<Node> {
    let mut commands = Vec::new();
    for document in &workspace.parse(file).documents {
        document.root["tasks"].walk(&mut |node| commands.push(node.clone()));
    }
    commands
}
