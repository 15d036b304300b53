//! A compiled expression: its names are resolved and its macros expanded.

use smol_str::SmolStr;

use super::Value;
use super::library::Function;

#[derive(Debug)]
pub enum Expression {
    Literal(Value<'static>),
    Variable(SmolStr),
    /// A macro's variable, by its position among those in scope.
    Local(usize),
    /// A field, a key or an index.
    Member(Access, Box<[Expression; 2]>),
    /// The overloads that may fit.
    Call(Vec<&'static Function>, Vec<Expression>),
    /// A function of whoever runs the program.
    Host(SmolStr, Vec<Expression>),
    /// `||` if `decisive` is true, and otherwise `&&`.
    Logic {
        decisive: bool,
        operands: Vec<Expression>,
    },
    Conditional(Box<[Expression; 3]>),
    /// `or`, or `orValue` if it unwraps. The second is evaluated only if it is needed.
    Fallback {
        unwraps: bool,
        operands: Box<[Expression; 2]>,
    },
    /// Each item tells whether it is an optional that is left out when empty.
    List(Vec<(bool, Expression)>),
    Map(Vec<(bool, Expression, Expression)>),
    Loop(Box<Loop>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Required,
    /// `a.?b` and `a[?b]`.
    Optional,
    /// `has(a.b)`.
    Test,
}

#[derive(Debug)]
pub struct Loop {
    pub kind: Macro,
    pub range: Expression,
    /// Whether it binds an index or key and a value, not just an item or key.
    pub has_two_variables: bool,
    pub filter: Option<Expression>,
    pub body: Expression,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Macro {
    All,
    Exists,
    ExistsOne,
    Filter,
    ToList,
    ToMap,
    ToEntries,
    SortBy,
    OptMap,
    OptFlatMap,
}

/// The name, the number of variables, and whether a filter stands before the body.
pub const MACROS: &[(&str, usize, bool, Macro)] = &[
    ("all", 1, false, Macro::All),
    ("all", 2, false, Macro::All),
    ("exists", 1, false, Macro::Exists),
    ("exists", 2, false, Macro::Exists),
    ("exists_one", 1, false, Macro::ExistsOne),
    ("exists_one", 2, false, Macro::ExistsOne),
    ("existsOne", 1, false, Macro::ExistsOne),
    ("existsOne", 2, false, Macro::ExistsOne),
    ("filter", 1, false, Macro::Filter),
    ("map", 1, false, Macro::ToList),
    ("map", 1, true, Macro::ToList),
    ("transformList", 2, false, Macro::ToList),
    ("transformList", 2, true, Macro::ToList),
    ("transformMap", 2, false, Macro::ToMap),
    ("transformMap", 2, true, Macro::ToMap),
    ("transformMapEntry", 2, false, Macro::ToEntries),
    ("transformMapEntry", 2, true, Macro::ToEntries),
    ("sortBy", 1, false, Macro::SortBy),
    ("optMap", 1, false, Macro::OptMap),
    ("optFlatMap", 1, false, Macro::OptFlatMap),
];
