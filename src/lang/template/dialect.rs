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
    /// Go's `missingkey=error`. Such a tool also leaves `<no value>` in its output, which Helm removes.
    pub is_strict: bool,
    /// What opens and closes an action. Each is one character twice.
    pub delimiters: [&'static str; 2],
}

impl Dialect {
    pub const HELM: Dialect = Dialect {
        tool: "Helm",
        functions: &[],
        lacks: &[],
        any_other: None,
        is_strict: false,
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
