//! What is known about a shell at one point of a script, and how the knowledge of two branches merges.

use std::collections::BTreeMap;
use std::path::PathBuf;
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
    pub arguments: Option<Vec<Word>>,
    /// The path in `$0`.
    pub script: Option<PathBuf>,
    pub functions: Arc<BTreeMap<SmolStr, Function>>,
    /// The variables that the running function declared local.
    pub locals: Vec<SmolStr>,
    pub directory: Option<PathBuf>,
    pub former_directories: Vec<Option<PathBuf>>,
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
    pub body: Span,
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
        for name in names_that_may_differ(&self.variables, &other.variables) {
            let mine = self.variables.get(name);
            let theirs = other.variables.get(name);
            if mine.zip(theirs).is_some_and(|(mine, theirs)| have_same_texts(mine, theirs)) {
                continue;
            }
            // `kubectl` in one branch and `/usr/bin/kubectl` in the other are the same program.
            let program = mine.into_iter().chain(theirs).find(|value| is_program(value)).cloned();
            let value = program.unwrap_or_else(|| Arc::new(vec![Word::unknown(Span::NONE)]));
            Arc::make_mut(&mut joined.variables).insert(name.clone(), value);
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

/// The variables that only one side has, or that either side has set since they parted. Both sides
/// are sorted and nearly the same, so one pass finds them.
fn names_that_may_differ<'a>(mine: &'a Variables, theirs: &'a Variables) -> Vec<&'a SmolStr> {
    let mut names = Vec::new();
    if Arc::ptr_eq(mine, theirs) {
        return names;
    }
    let mut theirs = theirs.iter().peekable();
    for (name, value) in mine.iter() {
        while let Some((only_theirs, _)) = theirs.next_if(|(other, _)| *other < name) {
            names.push(only_theirs);
        }
        let counterpart = theirs.next_if(|(other, _)| *other == name);
        if counterpart.is_none_or(|(_, other)| !Arc::ptr_eq(value, other)) {
            names.push(name);
        }
    }
    names.extend(theirs.map(|(name, _)| name));
    names
}

fn have_same_texts(first: &[Word], second: &[Word]) -> bool {
    first.iter().map(|word| &word.text).eq(second.iter().map(|word| &word.text))
}

fn is_program(value: &[Word]) -> bool {
    matches!(value, [word] if builtins::program(&word.text).is_some())
}
