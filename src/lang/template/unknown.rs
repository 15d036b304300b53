//! Follows the values that are not known offline, such as a program's output, through a run.
//!
//! Such a value is a string with one of the lowest sources, so what is computed from it has that source too. Its text
//! is a placeholder. An unset variable is the empty string instead, so that `default` replaces it, and turns into its
//! placeholder when it is used.

use smol_str::SmolStr;

use super::functions::Function;
use super::{Data, Source, Value};

/// The functions that ask whether a value is empty, or leave an empty one empty.
const KEEP_EMPTY: &[&str] =
    &["default", "coalesce", "and", "or", "not", "empty", "eq", "ne", "trim", "lower", "upper", "toString"];

#[derive(Default)]
pub struct Unknowns {
    /// By source.
    placeholders: Vec<SmolStr>,
    /// Those that went into the output or into a function.
    pub used: Vec<Source>,
    /// Those that decided a condition or the shape of a collection, so that the output is a guess.
    pub guesses: Vec<Source>,
    /// What a strict template gets for a key that a map lacks, in place of a failure.
    pub missing_key: Option<Value>,
}

fn add_once(sources: &mut Vec<Source>, source: Source) {
    if !sources.contains(&source) {
        sources.push(source);
    }
}

impl Unknowns {
    /// The caller's own sources must start here.
    pub const LIMIT: u32 = 4096;

    /// None if there are too many.
    pub fn add(&mut self, placeholder: &str) -> Option<Source> {
        let source = Source(self.placeholders.len() as u32);
        (source.0 < Unknowns::LIMIT).then(|| {
            self.placeholders.push(placeholder.into());
            source
        })
    }

    /// The unknown value that `value` is, or that it was computed from.
    pub fn source_of(&self, value: &Value) -> Option<Source> {
        if self.placeholders.is_empty() {
            return None;
        }
        Some(value.origin()).filter(|source| (source.0 as usize) < self.placeholders.len())
    }

    fn placeholder(&self, source: Source) -> Value {
        Value::from(self.placeholders[source.0 as usize].clone()).with_source(source)
    }

    /// Records that `value` is used. Gives the placeholder to use instead, if it is an unset variable.
    pub(super) fn reveal(&mut self, value: &Value) -> Option<Value> {
        let source = self.source_of(value)?;
        add_once(&mut self.used, source);
        value.as_text().filter(|text| text.text.is_empty()).map(|_| self.placeholder(source))
    }

    /// Records that something is decided by `value`.
    pub fn decide_by(&mut self, value: &Value) {
        if let Some(source) = self.source_of(value) {
            add_once(&mut self.guesses, source);
        }
    }

    /// Reveals the arguments of a call, and returns the first that is an unknown string.
    pub(super) fn before_call(&mut self, name: &str, arguments: &mut [Value]) -> Option<Source> {
        if self.placeholders.is_empty() {
            return None;
        }
        for argument in arguments.iter_mut().filter(|_| !KEEP_EMPTY.contains(&name)) {
            if let Some(placeholder) = self.reveal(argument) {
                *argument = placeholder;
            }
        }
        arguments.iter().filter(|argument| argument.as_text().is_some()).find_map(|argument| self.source_of(argument))
    }

    /// The result of a call that is too costly to make for nothing.
    pub(super) fn skip_call(&self, name: &str, unknown: Source) -> Option<Value> {
        (name == "derivePassword").then(|| self.placeholder(unknown))
    }

    /// Keeps the result of a call with an unknown argument from passing for a known value.
    pub(super) fn after_call(&mut self, function: &Function, name: &str, unknown: Source, result: Value) -> Value {
        match &result.data {
            _ if function.selects() || matches!(name, "and" | "or" | "ternary" | "required") => result,
            Data::Str(text) if text.text.contains("${") || text.text.contains("ENC[") => result,
            Data::Str(_) if KEEP_EMPTY.contains(&name) => result,
            Data::Str(_) | Data::Int(_) | Data::Int64(_) | Data::Float(_) => self.placeholder(unknown),
            Data::List(..) | Data::Map(..) if !function.takes_only_strings() => result,
            _ => {
                add_once(&mut self.guesses, unknown);
                result
            }
        }
    }
}
