//! Policies in CEL: the user's own files and the built-in packs, which have the same format.

mod by_field;
mod examples;
mod file;
mod judge;
mod load;
mod message;
mod page;
#[cfg(test)]
mod tests;
mod view;

use std::sync::{Arc, OnceLock};

pub use examples::run_examples;
#[cfg(test)]
pub use file::Written;
pub use judge::{applies, judge};
pub use load::{PACKS, Policies};
pub use view::{PolicyInputCache, View};

use crate::base::config::Match;
use crate::base::diagnostic::{Finding, Severity};
use crate::base::source::{Files, Quoting, Span};
use crate::base::yaml::Node;
use crate::lang::cel::{CompileError, Program, Type};

pub struct Policy {
    /// The name of its rule: `policy/ID`.
    pub name: String,
    /// None for the user's own policy.
    pub pack: Option<&'static str>,
    pub severity: Severity,
    /// Where its id is written. None in a pack.
    pub span: Span,
    /// The policy as it is written.
    pub node: Node,
    /// The policy's own `match`, and that of the config's entry.
    pub matches: Vec<Match>,
    excludes: Vec<Match>,
    variables: Vec<Arc<(String, Program)>>,
    when: Option<Program>,
    each: Option<Program>,
    expression: Program,
    field: Option<Program>,
    message: message::Template,
    page: OnceLock<String>,
}

/// A compile error as a finding at its place in the string that holds the expression.
pub fn compile_error(files: &Files, string: &Node, error: &CompileError) -> Finding {
    let text = string.text();
    let quoting = string.as_scalar().map_or(Quoting::Plain, |scalar| scalar.quoting);
    let start = text.floor_char_boundary(error.offset.min(text.trim_end().len().saturating_sub(1)));
    let length = text[start..].find(|c: char| !c.is_alphanumeric()).unwrap_or(text.len() - start).max(1);
    let span = files.within(string.span, quoting, text, start..text.ceil_char_boundary(start + length));
    Finding::error(span, format!("the expression does not compile: {}", error.message))
        .key("compile-error", &[text.trim(), &error.message])
}

/// Compiles an expression that must give a value of one type.
pub fn compile(text: &str, declared: &[&str], wanted: Type) -> Result<Program, CompileError> {
    let program = Program::compile(text, declared)?;
    if wanted.admits(program.result) {
        return Ok(program);
    }
    let message = format!("it must give {}, and gives {}", wanted.name(), program.result.name());
    Err(CompileError { offset: 0, message, is_unsupported: false })
}
