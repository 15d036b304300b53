//! What the repository's scripts, pipelines and pages pass to helmfile.

use std::collections::BTreeSet;

use crate::base::source::path;
use crate::base::text;
use crate::deploy::deployer::Repository;

#[derive(Debug, Default)]
pub struct Callers {
    /// The environments that a command names in plain text.
    pub environments: BTreeSet<String>,
    /// A command outside a page installs releases.
    pub deploy: bool,
    /// A command has `--state-values-set` or `--state-values-file`.
    pub give_state_values: bool,
    /// A command outside a page gives every release values, with `--set` or `--values`.
    pub give_release_values: bool,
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
            let is_a_page = path::name(candidate).ends_with(".md");
            for line in text::joined_lines(&file.text) {
                callers.give_release_values |= !is_a_page && has_argument(&line, &["--set", "--values"]);
                callers.deploy |= !is_a_page && has_argument(&line, &["apply", "sync"]);
                callers.environments.extend(environment_in(&line).map(str::to_owned));
            }
        }
        callers
    }
}

fn may_hold_commands(name: &str) -> bool {
    let extension = name.rsplit_once('.').map(|(_, extension)| extension);
    extension.is_none_or(|extension| ["sh", "bash", "ps1", "mk", "yaml", "yml", "md", "toml"].contains(&extension))
}

fn has_argument(line: &str, wanted: &[&str]) -> bool {
    let arguments = line.split_once("helmfile ").map_or("", |(_, arguments)| arguments);
    arguments.split([' ', '=', '"', '\'']).any(|word| wanted.contains(&word))
}

fn environment_in(line: &str) -> Option<&str> {
    let (_, arguments) = line.split_once("helmfile ")?;
    let mut words = arguments.split([' ', '=', '"', '\'', '`']).filter(|word| !word.is_empty());
    words.find(|word| matches!(*word, "-e" | "--environment"))?;
    words.next().filter(|name| name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c)))
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    #[test]
    fn a_continued_command_selects_its_environment_with_either_line_ending() {
        for ending in ["\n", "\r\n"] {
            let found = check(&format!(
                "#- helmfile.yaml\nenvironments:\n  prod: {{}}\n  old: {{values: [gone.yaml]}}\n---\n\
                 releases:\n- {{name: web, chart: ./web}}\n\
                 #- web/Chart.yaml\napiVersion: v2\nname: web\nversion: 1.0.0\n\
                 #- deploy.sh\nhelmfile \\{ending}  -e prod apply{ending}"
            ));
            assert!(found.contains("Warning[build/missing-file]") && !found.contains("Error["), "{found}");
        }
    }
}
