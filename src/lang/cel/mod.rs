//! CEL as the API server runs it, with Kubernetes' libraries, directly on the YAML tree.
//!
//! ```text
//! let program = Program::compile("self.min <= self.max", &["self"])?;
//! let mut scope = Scope::default();
//! scope.set("self", Value::typed(node, schema));
//! let holds = scope.test(&program)?;
//! ```
//!
//! A placeholder in the data is unknown, and so is every answer that depends on it.

mod budget;
mod check;
mod evaluate;
mod expression;
mod lex;
mod library;
mod loops;
mod object;
mod parse;
#[cfg(test)]
mod tests;
mod types;
mod value;

use std::fmt;

use budget::Budget;
pub use evaluate::{Host, Scope};
pub use library::{show, timestamp};
pub use types::Type;
pub use value::Value;

/// As deep as the API server's parser goes.
const MAX_DEPTH: usize = 250;
const MAX_LENGTH: usize = 100_000;

#[derive(Debug)]
pub struct Program {
    expression: expression::Expression,
    /// What it gives, as far as that is known without the data.
    pub result: Type,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CompileError {
    /// In bytes.
    pub offset: usize,
    pub message: String,
    /// The API server might take it: it is beyond a limit here, or calls a function that is not known.
    pub is_unsupported: bool,
}

/// Why an evaluation has no answer. No message holds a value of the data, which may be a secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// It fails on the API server too.
    Failed(String),
    /// The answer depends on a placeholder, or on a variable that was not set.
    Unknown,
    TooCostly,
    /// It needs this, which is not built in.
    Unsupported(&'static str),
}

pub type Outcome<T> = Result<T, Error>;

impl Program {
    /// `declared` names the variables, which may have dots, the host's functions as `name/arity` and its methods as
    /// `.name/arity`, and as `Name{}` the types that may be built.
    pub fn compile(text: &str, declared: &[&str]) -> Result<Program, CompileError> {
        if text.len() > MAX_LENGTH {
            return Err(CompileError::unsupported(0, format!("it is longer than {MAX_LENGTH} bytes")));
        }
        let (expression, result) = check::Checker { declared, locals: Vec::new() }.check(&parse::parse(text)?)?;
        Ok(Program { expression, result })
    }

    /// Stands in for an expression that cannot be evaluated.
    pub fn unknown() -> Program {
        Program { expression: expression::Expression::Literal(Value::Unknown), result: Type::Dyn }
    }
}

/// Parses an expression, and looks at neither names nor types.
pub fn check_syntax(text: &str) -> Result<(), CompileError> {
    if text.len() > MAX_LENGTH {
        return Err(CompileError::unsupported(0, format!("it is longer than {MAX_LENGTH} bytes")));
    }
    parse::parse(text).map(drop)
}

impl CompileError {
    fn invalid(offset: usize, message: impl Into<String>) -> CompileError {
        CompileError { offset, message: message.into(), is_unsupported: false }
    }

    fn unsupported(offset: usize, message: String) -> CompileError {
        CompileError { offset, message, is_unsupported: true }
    }
}

impl From<&str> for Error {
    fn from(message: &str) -> Error {
        Error::Failed(message.to_owned())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Error::Failed(message) => f.write_str(message),
            Error::Unknown => f.write_str("it depends on a value that is not known"),
            Error::TooCostly => f.write_str("it exceeds the cost limit"),
            Error::Unsupported(what) => write!(f, "it needs {what}, which is not built in"),
        }
    }
}
