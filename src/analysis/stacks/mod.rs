//! The directories that Terragrunt or Terramate applies in order, and what they name that is not there.

mod terragrunt;
mod terramate;

use std::path::PathBuf;

use super::Analysis;
use crate::base::source::Span;

#[derive(Debug, Default)]
pub struct Stacks {
    pub stacks: Vec<Stack>,
    /// Each with the directory of the stack that has it.
    pub faults: Vec<(PathBuf, Span, Fault)>,
    /// What could not be worked out, each with the reason.
    pub blind_spots: Vec<(Span, String)>,
}

/// A unit of Terragrunt, or a stack of Terramate.
#[derive(Debug)]
pub struct Stack {
    pub directory: PathBuf,
    pub span: Span,
    /// The directories of the stacks that come before this one.
    pub after: Vec<(PathBuf, Span)>,
    pub is_terragrunt: bool,
}

#[derive(Clone, Debug)]
pub enum Fault {
    /// A dependency's path leads to no stack. `place` is where it leads.
    NoStack { written: String, place: PathBuf, is_ignored: bool },
    /// No stack has the tag that an order names.
    NoTag(String),
    /// A file to include or read, or a local module, is not there.
    NoFile(String),
    /// `dependency.NAME` is read, and there is no such block.
    NoDependency { name: String, known: Vec<String> },
    /// The module of a dependency lacks an output. If `is_guess`, the module may also come from elsewhere.
    NoOutput { dependency: String, name: String, known: Vec<String>, is_guess: bool },
    /// An input is a typo of a variable that is not set.
    MisspeltInput { name: String, meant: String },
}

impl Analysis<'_> {
    pub fn stacks(&self) -> &Stacks {
        self.stacks.get_or_init(|| {
            let mut stacks = Stacks::default();
            terragrunt::read(self, &mut stacks);
            terramate::read(self.project, &mut stacks);
            stacks
        })
    }
}
