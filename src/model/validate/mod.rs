//! Validates one rendered object as the API server would.
//!
//! A [`Catalog`] finds the object's schema, [`check`] compares the object with it, and [`server`]
//! adds the checks that the server has in code. All of them give typed [`Violation`]s.

mod api_versions;
mod catalog;
mod cel_rules;
mod choices;
mod crd;
mod defaults;
mod directories;
pub mod error;
mod formats;
mod limits;
mod lists;
mod required_fields;
pub mod server;
#[cfg(test)]
mod tests;
mod types;
mod unknown_fields;
mod validator;
mod versions;

pub use catalog::{Catalog, KindSchemas};
pub use crd::Crd;
pub use defaults::apply_defaults;
pub use directories::{Directories, file_name};
pub use error::{SchemaError, Violation};
pub use validator::{Blank, Input, SkippedCheck, check, check_metadata};
pub use versions::Versions;

use crate::base::yaml::Node;
use crate::kube::placeholder::{is_placeholder, is_unknown_text};

/// Whether a scalar only stands in for a value, which may then be of any type.
pub fn is_unknown(node: &Node) -> bool {
    node.as_scalar().is_some_and(|scalar| scalar.is_text() && is_unknown_text(&scalar.text))
}

/// Whether a placeholder stands anywhere in the node, as a value or as a key.
fn holds_unknown(node: &Node) -> bool {
    is_unknown(node) || node.keys().any(is_placeholder) || node.children().any(holds_unknown)
}
