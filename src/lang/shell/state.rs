//! What is known about a shell at one point of a script, and how the knowledge of two branches merges.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use smol_str::SmolStr;

use super::syntax::Script;
use super::{Variables, Word, builtins};
use crate::base::source::Span;

/// The part of a shell that a subshell gets a copy of.
#[derive(Clone, Debug, Default)]
pub(super) struct State {
    pub variables: Variables,
    /// `$1` and onwards. None if they are not known.
    pub arguments: Option<Arc<[Word]>>,
    /// The path in `$0`.
    pub script: Option<Arc<Path>>,
    pub functions: Arc<BTreeMap<SmolStr, Function>>,
    /// The variables that the running function declared local.
    pub locals: Arc<Vec<SmolStr>>,
    pub directory: Option<Arc<Path>>,
    pub former_directories: Arc<Vec<Option<Arc<Path>>>>,
    /// Whether the whole environment is known, so that `${NAME:-default}` gives the default for any other name.
    pub is_closed: bool,
    /// Whether a failed command lets the script go on, as after `set +e` or in a step that may fail.
    pub is_tolerant: bool,
    pub flow: Flow,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Flow {
    #[default]
    Running,
    LeftLoop,
    Returned,
    Exited,
}

#[derive(Clone, Debug)]
pub(super) struct Function {
    pub script: Arc<Script>,
    /// The position of its body in the script's tree.
    pub node: u32,
    pub body: Span,
    /// How often its text says `return`.
    pub returns: usize,
}

impl State {
    /// What is known after one of two branches has run.
    pub fn join(self, other: State) -> State {
        if other.flow != Flow::Running {
            return self;
        }
        if self.flow != Flow::Running {
            return other;
        }
        let mut joined = self.clone();
        let mut names = Vec::new();
        self.variables.names_that_may_differ(&other.variables, &mut names);
        for name in names {
            let mine = self.variables.get(name);
            let theirs = other.variables.get(name);
            if mine.zip(theirs).is_some_and(|(mine, theirs)| have_same_texts(mine, theirs)) {
                continue;
            }
            // `kubectl` in one branch and `/usr/bin/kubectl` in the other are the same program.
            let program = mine.into_iter().chain(theirs).find(|value| is_program(value)).cloned();
            let value = program.unwrap_or_else(|| Arc::new(vec![Word::unknown(Span::NONE)]));
            joined.variables.set(name, Some(value));
        }
        if !Arc::ptr_eq(&self.functions, &other.functions) {
            Arc::make_mut(&mut joined.functions).extend(BTreeMap::clone(&other.functions));
        }
        joined.arguments =
            self.arguments.filter(|mine| other.arguments.is_some_and(|theirs| have_same_texts(mine, &theirs)));
        joined.directory = self.directory.filter(|mine| other.directory.as_ref() == Some(mine));
        joined.is_closed &= other.is_closed;
        joined.is_tolerant |= other.is_tolerant;
        joined
    }
}

fn have_same_texts(first: &[Word], second: &[Word]) -> bool {
    std::ptr::eq(first, second) || first.iter().map(|word| &word.text).eq(second.iter().map(|word| &word.text))
}

fn is_program(value: &[Word]) -> bool {
    matches!(value, [word] if builtins::program(&word.text).is_some())
}
