//! The place of a release among those that a procedure installs together.

use crate::base::source::Span;

#[derive(Debug)]
pub struct Step {
    pub namespace: String,
    pub name: String,
    pub needs: Vec<Need>,
}

/// A release that must be installed first.
#[derive(Debug)]
pub struct Need {
    pub namespace: String,
    pub name: String,
    pub span: Span,
    /// The procedure has no such release, not even one that is switched off, and so refuses to run.
    pub is_undefined: bool,
}
