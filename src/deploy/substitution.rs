//! What came to light while a unit's variables were filled in.

use std::collections::BTreeMap;
use std::sync::Arc;

use smol_str::SmolStr;

use crate::base::source::Span;
use crate::base::yaml::Spanned;

#[derive(Debug, Default)]
pub struct Substitution {
    /// Of two that have a variable, the later one counts. Units that name the same source share it.
    pub sources: Vec<Arc<Variables>>,
    /// Each use of a variable that has neither a source nor a default.
    pub undefined: Vec<Spanned<SmolStr>>,
    /// Optional sources that the cluster does not have, and that someone may yet make by hand.
    pub absent_sources: Vec<Spanned<String>>,
    /// The variables whose values are not known, so that `${NAME}` still stands in the objects.
    pub unknown: Vec<SmolStr>,
    pub uses: Vec<Use>,
}

impl Substitution {
    pub fn definition(&self, name: &str) -> Option<&Definition> {
        self.sources.iter().rev().find_map(|source| source.by_name.get(name))
    }

    /// The variables that have a source. One with several comes several times.
    pub fn defined_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.sources.iter().flat_map(|source| source.by_name.keys()).map(SmolStr::as_str)
    }
}

/// The variables of one ConfigMap, Secret or `substitute`.
#[derive(Debug, Default)]
pub struct Variables {
    pub by_name: BTreeMap<SmolStr, Definition>,
    /// The names that Flux refuses.
    pub invalid: Vec<SmolStr>,
    /// It may have any other variable too.
    pub is_open: bool,
}

#[derive(Debug)]
pub struct Definition {
    /// Where the name is written.
    pub span: Span,
    /// None if it is not known.
    pub value: Option<Spanned<String>>,
    pub is_secret: bool,
}

/// A variable that was filled in.
#[derive(Clone, Copy, Debug)]
pub struct Use {
    /// The whole scalar or key that names the variable.
    pub site: Span,
    pub value: Span,
    pub is_secret: bool,
}
