//! Why a template stopped, and where.

use smol_str::SmolStr;

use super::Source;
use crate::base::source::Span;

pub type Outcome<T> = Result<T, Box<Failure>>;

#[derive(Clone, Debug)]
pub struct Failure {
    pub cause: Cause,
    /// Only a chart's own message can hold a value.
    pub message: String,
    pub help: Option<String>,
    pub span: Span,
    /// The value that holds the failing action, if `tpl` ran one. `span` is then the call of `tpl`.
    pub in_value: Source,
    /// The calls that led here, innermost first, each with the name of what it called.
    pub calls: Vec<(Span, SmolStr)>,
    /// The values that may be to blame, likeliest first.
    pub suspects: Vec<Source>,
    /// What failed was given a value that is not set, or is empty.
    pub lacks_value: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Broken,
    /// A strict template names a key that a map lacks.
    MissingKey,
    /// By `required`.
    Required,
    /// By `fail`.
    Refused,
    /// A named template is not there.
    Undefined,
    /// It ran too long, too deep or too large.
    Limit,
}

impl Cause {
    pub fn because(self, message: impl Into<String>) -> Box<Failure> {
        let message = message.into();
        Box::new(Failure {
            cause: self,
            message,
            help: None,
            span: Span::NONE,
            in_value: Source::NONE,
            calls: Vec::new(),
            suspects: Vec::new(),
            lacks_value: false,
        })
    }
}

pub(super) fn broken<T>(message: impl Into<String>) -> Outcome<T> {
    Err(Cause::Broken.because(message))
}

impl From<&str> for Box<Failure> {
    fn from(message: &str) -> Box<Failure> {
        Cause::Broken.because(message)
    }
}

impl From<String> for Box<Failure> {
    fn from(message: String) -> Box<Failure> {
        Cause::Broken.because(message)
    }
}
