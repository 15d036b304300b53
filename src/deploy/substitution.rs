//! What came to light while a unit's variables were filled in.

use smol_str::SmolStr;

use crate::base::source::Span;
use crate::base::yaml::Spanned;

#[derive(Debug, Default)]
pub struct Substitution {
    /// Every variable that has a source.
    pub defined: Vec<Spanned<SmolStr>>,
    /// Each use of a variable that has neither a source nor a default.
    pub undefined: Vec<Spanned<SmolStr>>,
    /// Optional sources that the cluster does not have, and that someone may yet make by hand.
    pub absent_sources: Vec<Spanned<String>>,
    /// The variables whose values are not known, so that `${NAME}` still stands in the objects.
    pub unknown: Vec<SmolStr>,
    pub uses: Vec<Use>,
}

/// A variable that was filled in.
#[derive(Clone, Copy, Debug)]
pub struct Use {
    /// The whole scalar or key that names the variable.
    pub site: Span,
    pub value: Span,
    pub is_secret: bool,
}
