//! The one YAML tree. Every node knows where it was written.

mod de;
mod dialect;
mod emit;
#[allow(unsafe_code)]
mod engine;
mod explain;
mod json;
mod node;
mod parse;
mod quick;
mod quote;
mod reprint;
mod scalar;
#[cfg(test)]
mod tests;

pub use de::{Spanned, deserialize, deserialize_within, own_file, table};
pub use dialect::{Dialect, DuplicateKey};
pub use emit::{Layout, emit, emit_traced};
pub use json::indent_json;
pub use node::{Entry, Node, Value};
pub use parse::{Document, Parsed, parse, parse_embedded};
#[cfg(any(test, fuzzing))]
pub use quick::assert_readers_agree;
pub use quote::quoted;
pub use reprint::reprint;
pub use scalar::{Kind, Scalar, Style, format_float};
