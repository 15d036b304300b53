//! Follows the pipelines and task files whose formats `rules/tables/pipelines.yaml` describes.

use std::path::Path;
use std::sync::{LazyLock, OnceLock};

use regex::{Captures, Regex};
use serde::Deserialize;

use super::run::Shell;
use super::{UNKNOWN, Word};
use crate::base::source::{File, Span, path};
use crate::base::yaml::{self, Node};

/// The table explains each field.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Description {
    names: Vec<String>,
    directories: Vec<String>,
    scripts: Vec<String>,
    variables: Vec<String>,
    jobs: Vec<String>,
    working_directory: Option<String>,
    tolerant: Option<String>,
    placeholder: Option<String>,
    image: Option<String>,
    unread: Option<String>,
    #[serde(skip)]
    compiled_placeholder: OnceLock<Regex>,
}

static TABLE: LazyLock<Vec<Description>> =
    LazyLock::new(|| yaml::table(include_str!("../../../rules/tables/pipelines.yaml")));

impl Description {
    /// `file` is a YAML file.
    pub(super) fn of(file: &Path) -> Option<&'static Description> {
        let name = path::name(file).to_lowercase();
        let is_below_hidden = file.to_str().is_some_and(|text| text.contains("/.") || text.contains("\\."));
        TABLE.iter().find(|row| {
            row.names.iter().any(|part| name.contains(part))
                || (is_below_hidden && file.iter().any(|part| row.directories.iter().any(|known| part == &**known)))
        })
    }

    fn placeholder(&self) -> Option<&Regex> {
        let pattern = self.placeholder.as_ref()?;
        Some(self.compiled_placeholder.get_or_init(|| compile(pattern)))
    }
}

fn compile(pattern: &str) -> Regex {
    Regex::new(&pattern.replace(r"\w", "[0-9A-Za-z_]")).expect("the table's patterns are valid")
}

impl Shell<'_> {
    pub(super) fn run_described(&mut self, format: &Description, file: &File, root: &Node) {
        if let Some(pattern) = &format.unread {
            for step in compile(pattern).find_iter(&file.text) {
                self.blind_spot(file.span(step.range()), "this step reaches the cluster without a shell".to_owned());
            }
        }
        self.described_part(format, root);
    }

    fn described_part(&mut self, format: &Description, part: &Node) {
        if part.as_scalar().is_some() || self.is_exhausted() {
            return;
        }
        if format.jobs.iter().any(|key| part.get(key).is_some()) {
            self.start_job();
        }
        self.in_subshell(|shell| {
            shell.enter_described(format, part);
            for entry in part.entries().iter().filter(|entry| !format.variables.iter().any(|key| entry.key == *key)) {
                match format.scripts.iter().any(|key| entry.key == *key) {
                    true => shell.described_script(format, &entry.value),
                    false => shell.described_part(format, &entry.value),
                }
            }
            for item in part.items() {
                shell.described_part(format, item);
            }
            shell.run_image(format, part);
        });
    }

    /// Takes on the variables, the directory and the tolerance that a job or a step sets.
    fn enter_described(&mut self, format: &Description, part: &Node) {
        for variables in format.variables.iter().filter_map(|key| part.get(key)) {
            for (name, value) in assignments(variables) {
                let text = value.map_or(UNKNOWN.to_owned(), |value| self.filled(format, value));
                self.set(name, Word::new(text, variables.span));
            }
        }
        if let Some(directory) = format.working_directory.as_ref().and_then(|key| part[key.as_str()].non_empty()) {
            self.state.directory = self.resolve(&self.filled(format, directory)).map(Into::into);
        }
        self.state.is_tolerant |= format.tolerant.as_ref().is_some_and(|key| part[key.as_str()].is_true());
    }

    fn described_script(&mut self, format: &Description, script: &Node) {
        if let Some(text) = script.as_str() {
            let mut filled = script.clone();
            if let yaml::Value::Scalar(scalar) = &mut filled.value {
                scalar.text = self.filled(format, text).into();
            }
            return self.run_string(&filled);
        }
        match script.as_list() {
            Some(lines) => {
                for line in lines {
                    self.described_script(format, line);
                }
            }
            None => self.described_part(format, script),
        }
    }

    /// Follows a step that is an image with arguments.
    fn run_image(&mut self, format: &Description, step: &Node) {
        let Some(image) = format.image.as_ref().and_then(|key| step[key.as_str()].non_empty()) else { return };
        let name = image.rsplit('/').next().and_then(|name| name.split([':', '@']).next()).unwrap_or(image);
        let program = Word::new(step["entrypoint"].non_empty().unwrap_or(name), Span::NONE);
        let arguments = step["args"].items().iter().map(|node| Word::new(self.filled(format, node.text()), node.span));
        let words = std::iter::once(program).chain(arguments).collect();
        self.run_program(words, step.span_of("args"));
    }

    /// The text as the shell gets it.
    fn filled(&self, format: &Description, text: &str) -> String {
        let Some(placeholder) = format.placeholder().filter(|_| text.contains(['$', '<', '{'])) else {
            return text.to_owned();
        };
        let filled = placeholder.replace_all(text, |found: &Captures| {
            match found.iter().skip(1).flatten().next().map(|name| name.as_str()) {
                Some("$") => "$",
                name => name.and_then(|name| self.variable(name)).unwrap_or(UNKNOWN),
            }
        });
        filled.into_owned()
    }
}

/// Each variable's name, with its text unless that comes from a secret or a command.
fn assignments(variables: &Node) -> Vec<(&str, Option<&str>)> {
    let of_map = variables.entries().iter().map(|entry| (entry.key.as_str(), entry.value.as_str()));
    let of_list = variables.items().iter().filter_map(|item| match item.text().split_once('=') {
        Some((name, value)) => Some((name, Some(value))),
        None => Some((item["name"].non_empty()?, item["value"].as_str())),
    });
    of_map.chain(of_list).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_pattern_is_valid_and_needs_some_text() {
        for pattern in super::TABLE.iter().flat_map(|row| row.placeholder.iter().chain(&row.unread)) {
            assert!(!super::compile(pattern).is_match(""), "{pattern}");
        }
    }
}
