//! What the repository's scripts, pipelines and pages pass to helmfile.

use std::collections::BTreeSet;

use crate::base::source::path;
use crate::deploy::deployer::Repository;

#[derive(Debug, Default)]
pub struct Callers {
    /// The environments that a command names in plain text.
    pub environments: BTreeSet<String>,
    /// A command has `--state-values-set` or `--state-values-file`.
    pub give_state_values: bool,
}

impl Callers {
    pub fn find(repository: &Repository) -> Callers {
        let mut callers = Callers::default();
        for candidate in repository.files.iter().filter(|file| may_hold_commands(path::name(file))) {
            let Ok(file) = repository.engines.workspace.files.read(candidate) else { continue };
            if !file.text.contains("helmfile") {
                continue;
            }
            callers.give_state_values |= file.text.contains("--state-values-");
            for line in file.text.lines() {
                callers.environments.extend(environment_in(line).map(str::to_owned));
            }
        }
        callers
    }
}

fn may_hold_commands(name: &str) -> bool {
    let extension = name.rsplit_once('.').map(|(_, extension)| extension);
    extension.is_none_or(|extension| ["sh", "bash", "ps1", "mk", "yaml", "yml", "md", "toml"].contains(&extension))
}

fn environment_in(line: &str) -> Option<&str> {
    let (_, arguments) = line.split_once("helmfile ")?;
    let mut words = arguments.split([' ', '=', '"', '\'', '`']).filter(|word| !word.is_empty());
    words.find(|word| matches!(*word, "-e" | "--environment"))?;
    words.next().filter(|name| name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c)))
}
