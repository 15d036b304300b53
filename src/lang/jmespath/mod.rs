//! JMESPath as Kyverno runs it, directly on the YAML tree, so that a result keeps its origin.
//!
//! The `jmespath` crate parses. The evaluation is ours, for two reasons. Kyverno's fork (kyverno/go-jmespath at a1d46ef)
//! fails on a key that is not there, and a placeholder must make every answer unknown that depends on it.

mod evaluate;
mod kyverno;
mod standard;
#[cfg(test)]
mod tests;
mod values;

pub use values::{as_number, boolean, is_same, is_unknown, known, list, number, string, unknown, wildcard};

use smol_str::SmolStr;

use crate::base::yaml::Node;

/// The parser has no limit on depth of its own.
const MAX_LENGTH: usize = 4096;

/// Why a query has no answer. No message holds a value of the data.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    NoKey(SmolStr),
    /// It fails in Kyverno too.
    Failed(String),
    /// The repository does not decide it, for this reason.
    Unknown(&'static str),
}

pub type Outcome<T> = Result<T, Error>;

pub const PLACEHOLDER: Error = Error::Unknown("it depends on a placeholder, or on what only the cluster knows");

pub fn search(query: &str, data: &Node) -> Outcome<Node> {
    evaluate::Evaluator::new(query).run(&parse(query)?, data)
}

pub fn check_syntax(query: &str) -> Outcome<()> {
    parse(query).map(drop)
}

fn parse(query: &str) -> Outcome<jmespath::ast::Ast> {
    if query.len() > MAX_LENGTH {
        return Err(Error::Unknown("a query is longer than is followed"));
    }
    jmespath::parse(query).map_err(|error| match query.contains(['`', '\\', '$']) {
        // Go's parser is more lenient with literals and escapes.
        true => Error::Unknown("a query has a literal that is not read here"),
        false => Error::Failed(format!("the query is not JMESPath: {}", error.reason)),
    })
}

impl std::fmt::Display for Error {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Error::NoKey(key) => write!(out, "there is no key `{key}`"),
            Error::Failed(reason) => out.write_str(reason),
            Error::Unknown(reason) => out.write_str(reason),
        }
    }
}
