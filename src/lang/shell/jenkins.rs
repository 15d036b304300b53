//! Follows the `sh` steps of a Jenkinsfile. The Groovy around them is not run, so every step counts.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::run::Shell;
use super::{UNKNOWN, Word};
use crate::base::source::File;
use crate::base::yaml::Node;

/// A comment, an assignment of a literal, or an `sh` step. Groups 3 and 4 are plain strings, and in 5 and 6 Groovy
/// fills in variables.
static STATEMENT: LazyLock<Regex> = LazyLock::new(|| {
    let comment = r"^[ \t]*//.*|^[ \t]*/\*(?s:.*?)\*/";
    let assignment = r#"^[ \t]*(?:def |env\.)?([A-Za-z_][0-9A-Za-z_]*) *= *["']([^"'$\n]*)["'][ \t\r]*$"#;
    let start = r"(?-u:\b)sh[ (]+(?:[a-zA-Z]+: *[^,\n]+, *)*?(?:script: *)?";
    let string = r#"(?s:'''(.*?)'''|'((?:\\.|[^'\\])*)'|"""(.*?)"""|"((?:\\.|[^"\\])*)")"#;
    Regex::new(&format!("(?m){comment}|{assignment}|{start}{string}")).expect("the pattern is valid")
});

/// An escape, or what Groovy fills in.
static GROOVY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"\\([\\$"'])|\$\{([^}]*)\}|\$([A-Za-z_][0-9A-Za-z_.]*[0-9A-Za-z_])"#).expect("the pattern is valid")
});

impl Shell<'_> {
    pub(super) fn run_jenkinsfile(&mut self, file: &File) {
        for statement in STATEMENT.captures_iter(&file.text) {
            if let (Some(name), Some(value)) = (statement.get(1), statement.get(2)) {
                // Which of two assignments holds depends on the Groovy.
                let is_settled = self.variable(name.as_str()).is_none_or(|known| known == value.as_str());
                let text = if is_settled { value.as_str() } else { UNKNOWN };
                self.set(name.as_str(), Word::new(text, file.span(value.range())));
            }
            let Some((group, string)) = (3..=6).find_map(|group| Some((group, statement.get(group)?))) else {
                continue;
            };
            let script = Node::string(self.groovy_string(string.as_str(), group >= 5), file.span(string.range()));
            self.in_subshell(|shell| {
                let rest_of_line = file.text[string.end()..].lines().next().unwrap_or_default();
                shell.state.is_tolerant = [&statement[0], rest_of_line].iter().any(|it| it.contains("returnStatus"));
                shell.run_string(&script);
            });
        }
    }

    fn groovy_string(&self, text: &str, fills_in: bool) -> String {
        let replaced =
            GROOVY.replace_all(text, |found: &Captures| match (found.get(1), found.get(2).or(found.get(3))) {
                (Some(escaped), _) => escaped.as_str().to_owned(),
                (_, Some(name)) if fills_in => {
                    self.variable(name.as_str().trim().trim_start_matches("env.")).unwrap_or(UNKNOWN).to_owned()
                }
                _ => found[0].to_owned(),
            });
        replaced.into_owned()
    }
}
