//! How another tool's templates differ from Helm's.

use super::functions::{self, Function};

pub struct Dialect {
    /// For messages, such as "Helm".
    pub tool: &'static str,
    /// These come before Helm's functions of the same names.
    pub functions: &'static [Function],
    /// The functions of Helm that the tool lacks.
    pub lacks: &'static [&'static str],
    /// Stands for every function that neither Helm nor `functions` has.
    pub any_other: Option<Function>,
    pub missing_key: MissingKey,
    /// What opens and closes an action. Each is one character twice.
    pub delimiters: [&'static str; 2],
}

/// Go's option `missingkey`: what `.name` gives where a map lacks the key.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MissingKey {
    /// Helm's way: as `Zero`, and `<no value>` is removed from the output.
    Blank,
    /// The zero value of the map's items.
    Zero,
    /// Go's default: no value at all, whose own fields have none either.
    Invalid,
    Error,
}

impl Dialect {
    pub const HELM: Dialect = Dialect {
        tool: "Helm",
        functions: &[],
        lacks: &[],
        any_other: None,
        missing_key: MissingKey::Blank,
        delimiters: ["{{", "}}"],
    };

    pub(super) fn find(&'static self, name: &str) -> Option<&'static Function> {
        let own = self.functions.iter().find(|function| function.names.split(' ').any(|known| known == name));
        own.or_else(|| functions::find(name).filter(|_| !self.lacks.contains(&name))).or(self.any_other.as_ref())
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &'static str> {
        let own = self.functions.iter().flat_map(|function| function.names.split(' '));
        own.chain(functions::names().filter(|name| !self.lacks.contains(name)))
    }
}
