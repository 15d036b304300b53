//! The functions that templates can call: Go's, Sprig's and Helm's.

mod builtin;
mod casing;
mod crypto;
mod encoding;
mod lists;
mod maps;
mod numbers;
mod patterns;
mod stand_ins;
mod strings;
mod time;
mod toml;
mod url;

use std::sync::LazyLock;

pub use casing::snake_case;
use rustc_hash::FxHashMap;
pub use stand_ins::StandIns;
pub use time::METHODS as TIME_METHODS;

use super::failure::Outcome;
use super::{Machine, Value};

type Run = fn(&mut Machine, &[Value]) -> Outcome<Value>;

pub struct Function {
    /// With spaces between them. Most `must` forms differ only in how Go reports their failure.
    pub names: &'static str,
    /// A letter for each parameter, and `*` after the last if it may stand any number of times.
    /// Arguments are checked against them before `run` is called.
    ///
    /// `s` string, `i` int, `f` float64, `b` bool, `t` time, `m` map, `l` any list, `L` a list of
    /// anything or nil. `a` is anything, which is looked at as a whole and so counts as read. `v` is
    /// anything that is only passed on, or that `run` tells the machine about itself.
    parameters: &'static str,
    pub run: Run,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Passage {
    /// The text is handed on with all its settings, or not used.
    Whole,
    /// The result tells which settings it still has.
    Partial,
    /// They are read. So no collection holds a text with settings that are yet to be read.
    Closed,
}

pub const fn function(names: &'static str, parameters: &'static str, run: Run) -> Function {
    Function { names, parameters, run }
}

impl Function {
    /// How many arguments it needs, and whether it takes more.
    pub fn arity(&self) -> (usize, bool) {
        let repeats = self.parameters.ends_with('*');
        (self.parameters.len() - 2 * usize::from(repeats), repeats)
    }

    pub fn parameter(&self, index: usize) -> u8 {
        self.parameters.as_bytes()[index.min(self.arity().0)]
    }

    pub fn takes_only_strings(&self) -> bool {
        self.parameters.bytes().all(|parameter| b"si".contains(&parameter))
    }

    /// The truth of the argument after which no other is evaluated.
    pub fn stops_at(&self) -> Option<bool> {
        matches!(self.names, "and" | "or").then_some(self.names == "or")
    }

    /// Its result is one of its arguments or a part of one, and owes nothing to the others.
    pub fn selects(&self) -> bool {
        matches!(self.names, "default" | "coalesce" | "index" | "get" | "dig" | "include" | "tpl")
    }

    /// What becomes of the settings in a text that it is given.
    pub fn passage(&self) -> Passage {
        match self.names {
            "trim" | "indent" | "nindent" | "default" | "coalesce" | "ternary" | "and" | "or" | "not empty" => {
                Passage::Whole
            }
            "tpl" | "fromYaml" | "fromYamlArray" => Passage::Partial,
            _ => Passage::Closed,
        }
    }
}

static BY_NAME: LazyLock<FxHashMap<&str, &Function>> = LazyLock::new(|| {
    let families = [
        builtin::FUNCTIONS,
        casing::FUNCTIONS,
        crypto::FUNCTIONS,
        encoding::FUNCTIONS,
        lists::FUNCTIONS,
        maps::FUNCTIONS,
        numbers::FUNCTIONS,
        patterns::FUNCTIONS,
        stand_ins::FUNCTIONS,
        strings::FUNCTIONS,
        time::FUNCTIONS,
        toml::FUNCTIONS,
        url::FUNCTIONS,
    ];
    families
        .into_iter()
        .flatten()
        .flat_map(|function| function.names.split(' ').map(move |name| (name, function)))
        .collect()
});

pub fn find(name: &str) -> Option<&'static Function> {
    BY_NAME.get(name).copied()
}

pub fn names() -> impl Iterator<Item = &'static str> {
    BY_NAME.keys().copied()
}
