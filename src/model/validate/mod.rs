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
use crate::kube::placeholder::{is_placeholder, is_unknown_text};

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

fn holds_unknown(node: &Node) -> bool {
    is_unknown(node) || node.keys().any(is_placeholder) || node.children().any(holds_unknown)
}
