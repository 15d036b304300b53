//! Compares the Required, Type and Default cells of a README's row with the module's variable.

use super::defaults::{is_same, literal};
use crate::analysis::terraform::block_header;
use crate::base::diagnostic::{Finding, Fix, Safety};
use crate::base::source::Files;
use crate::base::yaml::Node;
use crate::lang::hcl::Block;
use crate::lang::markdown::{Table, Text};

/// The cells that a fix can turn into each other.
const OPPOSITES: [(&str, &str); 5] =
    [("yes", "no"), ("Yes", "No"), ("true", "false"), ("required", "optional"), ("✅", "❌")];

pub struct Variable<'a> {
    pub files: &'a Files,
    pub name: &'a str,
    pub block: &'a Block,
}

impl Variable<'_> {
    pub fn compare(&self, table: &Table, row: &[Text]) -> Option<Finding> {
        let wrongly_required = table.column(&["required"]).and_then(|column| self.compare_required(&row[column]));
        wrongly_required
            .or_else(|| self.compare_type(&row[table.column(&["type"])?]))
            .or_else(|| self.compare_default(&row[table.column(&["default", "default value"])?]))
    }

    /// A cell may give only the start of a type, as `list` for `list(string)`.
    fn compare_type(&self, cell: &Text) -> Option<Finding> {
        const TYPES: [&str; 8] = ["string", "number", "bool", "list", "map", "set", "object", "tuple"];
        let span = self.block.body.get("type")?.span;
        let file = self.files.of(span)?;
        let actual = bare_type(file.slice(span));
        let is_a_type = TYPES.contains(&cell.words.split('(').next()?.trim()) && !cell.words.contains("...");
        let is_comparable = is_a_type
            && actual != "any"
            && (cell.code.len() == 1 || !cell.words.contains(' ') || cell.words.contains('{'));
        // A README's default inside a type is spelt in many ways.
        let has_literals = file.slice(span).contains(['"', '*', '<']);
        if !is_comparable || has_literals || actual.starts_with(&bare_type(&cell.words)) {
            return None;
        }
        let finding =
            Finding::warning(cell.span, format!("the README gives `{}` another type than the module", self.name));
        Some(
            finding.key("other-type", &[self.name]).label(span, "the variable's type").help("bring the row up to date"),
        )
    }

    fn default(&self) -> Option<&Node> {
        self.block.body.get("default")
    }

    fn compare_required(&self, cell: &Text) -> Option<Finding> {
        let name = self.name;
        let finding = match (cell.words.to_lowercase().as_str(), self.default()) {
            ("yes" | "true" | "required" | "✅" | "✓", Some(_)) => {
                self.finding("not-required", cell, format!("the README calls `{name}` required, but it has a default"))
            }
            ("no" | "false" | "optional" | "❌", None) => {
                self.finding("not-optional", cell, format!("the README calls `{name}` optional, but it has no default"))
            }
            _ => return None,
        };
        Some(finding.fix(opposite(&cell.words).map(|new| Fix::rename(Safety::Safe, cell.span, &cell.words, new))))
    }

    fn compare_default(&self, cell: &Text) -> Option<Finding> {
        let name = self.name;
        let documented = literal(cell)?;
        let Some(default) = self.default() else {
            let message = format!("the README gives `{name}` a default, but it has none");
            return (!documented.is_null()).then(|| self.finding("no-default", cell, message));
        };
        if is_same(&documented, default) {
            return None;
        }
        // The value of a sensitive variable is not repeated.
        if default.as_scalar().is_none() || self.block.body["sensitive"].is_true() {
            let message = format!("the README gives `{name}` another default than the module");
            return Some(self.finding("other-default", cell, message));
        }
        let actual = default.to_json().to_string();
        let message = format!("the README gives `{name}` the default {documented}, but it is {actual}");
        let is_unquoted = documented.as_str() == Some(&cell.words) && !default.text().is_empty();
        let new = if is_unquoted { default.text() } else { &actual };
        let fits_a_cell = !new.contains(['|', '`', '\n', '\\', '<', '*']);
        let fix = fits_a_cell.then(|| Fix::rename(Safety::Safe, cell.span, &cell.words, new));
        Some(self.finding("other-default", cell, message).fix(fix))
    }

    fn finding(&self, code: &'static str, cell: &Text, message: String) -> Finding {
        let definition = self.default().map_or(block_header(self.files, self.block), |default| default.span);
        Finding::warning(cell.span, message)
            .key(code, &[self.name])
            .label(definition, "the variable")
            .help("bring the row up to date")
    }
}

fn opposite(word: &str) -> Option<&'static str> {
    let mut both_ways = OPPOSITES.into_iter().flat_map(|(yes, no)| [(yes, no), (no, yes)]);
    both_ways.find(|(own, _)| *own == word).map(|(_, other)| other)
}

/// The type without the punctuation and layout that a README may give it.
fn bare_type(text: &str) -> String {
    let code = text.lines().map(|line| line.split('#').next().and_then(|line| line.split("//").next()).unwrap_or(line));
    code.flat_map(str::chars).filter(char::is_ascii_alphanumeric).collect::<String>().to_lowercase()
}
