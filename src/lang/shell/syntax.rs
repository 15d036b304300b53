//! The syntax tree of a script. It depends on the text alone, so it holds offsets and not spans.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use smol_str::SmolStr;

/// Statements that run one after the other.
pub type Block = Vec<Statement>;

#[derive(Debug)]
pub struct Statement {
    /// For a simple command, without the redirections after its last word.
    pub bytes: Range<usize>,
    pub kind: Kind,
    pub redirects: Vec<Redirect>,
}

#[derive(Debug)]
pub enum Kind {
    Simple {
        assignments: Vec<Assignment>,
        words: Vec<RawWord>,
    },
    Declaration(Keyword, Vec<Declared>),
    Pipeline(Vec<Statement>),
    Not(Box<Statement>),
    AndOr(Box<Statement>, Vec<(Connector, Statement)>),
    Group(Block),
    Subshell(Block),
    /// The clauses of `if` and each `elif`, and the block of `else`.
    If(Vec<Clause>, Block),
    Case(RawWord, Vec<CaseItem>),
    Loop(Box<Loop>),
    /// `[[ … ]]`
    Test(Condition),
    /// `(( … ))`
    Arithmetic(Arithmetic),
    Function(Arc<Function>),
    /// A syntax error.
    Unreadable,
    /// It nests more deeply than the parser goes.
    TooDeep,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Connector {
    And,
    Or,
}

/// The builtins whose arguments may be assignments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keyword {
    Local,
    /// Or `typeset`.
    Declare,
    /// Or `readonly`.
    Export,
    Unset,
}

#[derive(Debug)]
pub enum Declared {
    Assignment(Assignment),
    Word(RawWord),
}

#[derive(Debug)]
pub struct Assignment {
    pub name: SmolStr,
    pub appends: bool,
    pub value: Assigned,
}

#[derive(Debug)]
pub enum Assigned {
    Word(RawWord),
    Array(Vec<RawWord>),
    /// `name[index]=word`
    Element(RawWord),
}

#[derive(Debug)]
pub struct Clause {
    pub test: Block,
    pub body: Block,
}

#[derive(Debug)]
pub struct CaseItem {
    pub patterns: Vec<RawWord>,
    pub body: Block,
}

#[derive(Debug)]
pub struct Loop {
    pub header: LoopHeader,
    pub body: Block,
    /// The variables that are set anywhere inside.
    pub assigned: Vec<SmolStr>,
    /// Whether `shift` stands anywhere inside.
    pub shifts: bool,
}

#[derive(Debug)]
pub enum LoopHeader {
    /// Without `in` there are no items, and the loop goes through the script's arguments.
    For {
        variable: SmolStr,
        items: Option<Vec<RawWord>>,
    },
    /// Also `for ((…))`, whose test is the arithmetic.
    While(Block),
    Until(Block),
}

#[derive(Debug)]
pub enum Condition {
    /// Such as `-z $name` or `$a == b`.
    Words(Vec<RawWord>),
    Not(Box<Condition>),
    All(Vec<Condition>),
    Any(Vec<Condition>),
}

#[derive(Debug)]
pub struct Arithmetic {
    pub text: RawWord,
    /// The variables that it changes.
    pub assigned: Vec<SmolStr>,
}

#[derive(Debug)]
pub struct Function {
    pub name: SmolStr,
    pub body: Statement,
    /// How many `return` commands the body has.
    pub returns: usize,
    /// How many of those spell out a status other than 0.
    pub failing_returns: usize,
}

#[derive(Debug)]
pub enum Redirect {
    /// `< file`
    Read(RawWord),
    /// `<<< word`
    Text(RawWord),
    /// `<<END`. The parser reaches the body only after the end of the line. It stays unset if it cannot be read.
    Document(Arc<OnceLock<HereDocument>>),
    Write {
        file: RawWord,
        appends: bool,
    },
    /// Standard output goes to another descriptor, as with `>&2`.
    Divert,
    /// A descriptor other than standard input and output.
    Other(RawWord),
}

#[derive(Debug)]
pub struct HereDocument {
    pub body: RawWord,
    /// `<<-`
    pub strips_tabs: bool,
}

/// A word as it is written, before it is expanded.
#[derive(Debug)]
pub struct RawWord {
    pub bytes: Range<usize>,
    pub parts: Vec<Part>,
    /// Whether a `{` stands outside quotes, as in `deploy/{api,web}`.
    pub has_braces: bool,
}

#[derive(Debug)]
pub struct Part {
    pub bytes: Range<usize>,
    pub is_quoted: bool,
    pub kind: PartKind,
}

#[derive(Debug)]
pub enum PartKind {
    /// Without its quotes and backslashes.
    Literal(SmolStr),
    Expansion(Box<Expansion>),
    /// `$(…)`, or backquotes.
    Output(Block),
    /// `<(…)` or `>(…)`
    Process(Block),
    Arithmetic(Box<Arithmetic>),
}

/// `$name` or `${name[index]operation}`.
#[derive(Debug)]
pub struct Expansion {
    pub parameter: Parameter,
    pub index: Index,
    pub operation: Operation,
    /// `$*` or `${name[*]}`, whose items are one argument in quotes.
    pub is_joined: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Parameter {
    Variable(SmolStr),
    /// `$1` and onwards.
    Position(usize),
    /// `$@` or `$*`
    Arguments,
    /// `$#`
    Count,
    /// `$0` or `$BASH_SOURCE`
    Script,
    /// `$PWD`
    Directory,
    /// Such as `$?`, `${#name}` and `${!name}`.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Index {
    /// An array's name alone means its first item.
    At(usize),
    /// `[@]` or `[*]`
    All,
    Computed,
}

#[derive(Debug)]
pub enum Operation {
    /// Also `${name:?message}`, which gives the value if the script goes on.
    None,
    /// `${name:-word}`, or `${name:=word}` if it assigns.
    Default { operand: Operand, assigns: bool },
    /// `${name:+word}`
    Alternative(Operand),
    /// A slice or a pattern, as it is written.
    Edit(SmolStr),
}

#[derive(Debug)]
pub struct Operand {
    pub word: RawWord,
    /// After a colon, an empty value counts as a missing one.
    pub has_colon: bool,
}

impl Statement {
    pub fn new(bytes: Range<usize>, kind: Kind) -> Statement {
        Statement { bytes, kind, redirects: Vec::new() }
    }

    /// Whether it starts with `!`.
    pub fn is_negated(&self) -> bool {
        match &self.kind {
            Kind::Not(_) => true,
            Kind::AndOr(first, _) => first.is_negated(),
            _ => false,
        }
    }
}

impl RawWord {
    /// A word of one piece, in which nothing is expanded.
    pub fn literal(bytes: Range<usize>, text: &str, is_quoted: bool) -> RawWord {
        let part = Part { bytes: bytes.clone(), is_quoted, kind: PartKind::Literal(text.into()) };
        RawWord { bytes, parts: vec![part], has_braces: false }
    }

    /// Its text, if it is one piece without quotes or expansions.
    pub fn as_bare(&self) -> Option<&str> {
        match self.parts.as_slice() {
            [Part { kind: PartKind::Literal(text), is_quoted: false, .. }] => Some(text),
            _ => None,
        }
    }

    /// Whether expanding it runs no command and sets no variable.
    pub fn is_pure(&self) -> bool {
        self.parts.iter().all(|part| match &part.kind {
            PartKind::Literal(_) => true,
            PartKind::Expansion(expansion) => matches!(expansion.operation, Operation::None | Operation::Edit(_)),
            PartKind::Output(_) | PartKind::Process(_) | PartKind::Arithmetic(_) => false,
        })
    }
}

impl Expansion {
    pub fn is_list(&self) -> bool {
        self.parameter == Parameter::Arguments || self.index == Index::All
    }
}
