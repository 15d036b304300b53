//! Compares the Required and Default cells of a README's row with the module's variable.

use serde_json::Value;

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
        wrongly_required.or_else(|| self.compare_default(&row[table.column(&["default", "default value"])?]))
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

/// The value in a cell. None for prose, such as "the region's own".
fn literal(cell: &Text) -> Option<Value> {
    let text = cell.words.as_str();
    let is_unquoted_string = cell.code == [text]
        && text.chars().all(|c| c.is_alphanumeric() || "-_./".contains(c))
        && text.contains(char::is_alphanumeric)
        && !matches!(text.to_lowercase().as_str(), "n/a" | "none" | "required");
    serde_json::from_str(text).ok().or_else(|| is_unquoted_string.then(|| Value::from(text)))
}

/// Terraform converts between strings, numbers and booleans. An expression could be anything.
fn is_same(documented: &Value, actual: &Node) -> bool {
    match documented {
        _ if actual.text().contains("${") => true,
        Value::Null => actual.is_null(),
        Value::Array(items) => actual.as_list().is_some_and(|actual| {
            actual.len() == items.len() && items.iter().zip(actual).all(|(item, actual)| is_same(item, actual))
        }),
        Value::Object(fields) => {
            actual.as_map().is_some()
                && actual.entries().len() == fields.len()
                && fields.iter().all(|(key, value)| actual.get(key).is_some_and(|actual| is_same(value, actual)))
        }
        _ if actual.as_scalar().is_none() || actual.is_null() => false,
        // Markdown takes some characters of a longer text for its own.
        Value::String(text) => {
            without_spaces(text) == without_spaces(actual.text()) || actual.text().contains(['<', '*', '\\', '\n'])
        }
        Value::Bool(value) => actual.text() == value.to_string(),
        Value::Number(number) => number.as_f64() == actual.text().parse().ok(),
    }
}

fn without_spaces(text: &str) -> String {
    text.split_whitespace().collect()
}
