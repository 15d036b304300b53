//! A parsed template. It holds offsets and no file, so charts that hold the same text share one.

use std::ops::Range;
use std::sync::Arc;

use smol_str::SmolStr;

use super::functions::Function;
use super::number::Number;

/// A range of bytes in a [`Tree`]'s text.
#[derive(Clone, Copy, Debug)]
pub struct At(pub u32, pub u32);

impl At {
    pub fn range(self) -> Range<usize> {
        self.0 as usize..self.1 as usize
    }
}

pub struct Tree {
    pub text: Arc<str>,
    /// What each `define` and `block` holds, and last, without a name, what lies outside them.
    pub bodies: Vec<Body>,
}

pub struct Body {
    pub name: SmolStr,
    pub statements: Vec<Statement>,
    /// Such a body does not replace another of its name.
    pub is_blank: bool,
}

pub enum Statement {
    Text(At),
    /// Prints its value, unless it sets a variable.
    Action(Pipeline),
    If(Box<Branch>),
    With(Box<Branch>),
    Range(Box<Branch>),
    Template(Box<(SmolStr, Option<Pipeline>)>, At),
    Break,
    Continue,
}

pub struct Branch {
    pub pipeline: Pipeline,
    pub body: Vec<Statement>,
    pub otherwise: Vec<Statement>,
}

pub struct Pipeline {
    pub at: At,
    pub variables: Vec<SmolStr>,
    /// `=` rather than `:=`.
    pub assigns: bool,
    pub commands: Vec<Command>,
}

pub struct Command {
    pub head: Term,
    pub arguments: Vec<Term>,
}

impl Command {
    pub fn at(&self) -> At {
        At(self.head.at.0, self.arguments.last().unwrap_or(&self.head).at.1)
    }
}

/// Something followed by any number of `.fields`.
pub struct Term {
    pub at: At,
    pub base: Base,
    /// Where the fields start, which are read from the text. The end of the term if there are none.
    pub fields: u32,
}

impl Term {
    pub fn has_fields(&self) -> bool {
        self.fields < self.at.1
    }
}

pub enum Base {
    Dot,
    Variable(SmolStr),
    Function(&'static Function),
    Group(Box<Pipeline>),
    Nil,
    Bool(bool),
    Number(Number),
    Text(SmolStr),
}

#[derive(Clone, Debug)]
pub struct SyntaxError {
    pub at: At,
    pub message: String,
    pub help: Option<String>,
}
