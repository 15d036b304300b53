//! Judges one rendered object as the API server would.

mod apis;
mod catalog;
mod choices;
mod defaults;
mod directories;
mod fields;
mod formats;
mod limits;
mod lists;
mod rules;
pub mod server;
#[cfg(test)]
mod tests;
mod types;
mod walk;

pub use catalog::{Catalog, Versions};
pub use defaults::settle;
pub use directories::{Directories, file_name};
pub use types::WORD_IN_BRACES;
pub use walk::{Subject, check};

use crate::base::diagnostic::Finding;
use crate::base::yaml::Node;
use crate::kube::is_placeholder;

/// The ways in which an object can differ from its schema. Each has a rule that reports it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SchemaErrorKind {
    UnknownField,
    WrongType,
    MissingField,
    InvalidValue,
    UnknownKind,
    RemovedApi,
    DeprecatedApi,
    /// It fits its schema, and the server's own validation refuses it.
    Rejected,
}

#[derive(Clone, Debug)]
pub struct SchemaError {
    pub flaw: SchemaErrorKind,
    pub finding: Finding,
}

/// Whether a scalar only stands in for a value, which may then be of any type.
pub fn is_unknown(node: &Node) -> bool {
    node.as_scalar().is_some_and(|scalar| scalar.is_text() && is_unknown_text(&scalar.text))
}

/// Besides what a tool fills in, `$NAME`, `<your key>` and `CHANGE_ME` wait for someone to do so.
pub fn is_unknown_text(text: &str) -> bool {
    let has_variable = || text.split('$').skip(1).any(|rest| rest.starts_with(|c: char| c.is_ascii_uppercase()));
    let is_reminder = || {
        let holds = |part: &[u8]| text.as_bytes().windows(5).any(|window| window.eq_ignore_ascii_case(part));
        if !holds(b"hange") && !holds(b"place") {
            return false;
        }
        let words = text.to_ascii_lowercase().replace(['_', '-', ' '], "");
        ["changeme", "replaceme", "replacewith", "placeholder"].iter().any(|word| words.contains(word))
    };
    is_placeholder(text) || has_variable() || (text.contains('<') && text.contains('>')) || is_reminder()
}

fn holds_unknown(node: &Node) -> bool {
    is_unknown(node) || node.keys().any(is_placeholder) || node.children().any(holds_unknown)
}
