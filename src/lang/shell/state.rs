//! What is known about a shell at one point of a script, and how the knowledge of several branches merges.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::variables::{Binding, Value, Variables};
use super::{Word, program, syntax};
use crate::base::source::{File, Span};

/// The part of a shell that a subshell gets a copy of, besides the variables.
#[derive(Clone, Debug, Default)]
pub(super) struct State {
    /// `$1` and onwards. None if they are not known.
    pub arguments: Option<Rc<[Word]>>,
    /// The path in `$0`.
    pub script: Option<Rc<Path>>,
    pub functions: Rc<FxHashMap<SmolStr, Function>>,
    /// The same for shells that have defined the same functions in the same order, as each run of a script does.
    pub functions_digest: u64,
    pub directory: Option<Rc<Path>>,
    pub former_directories: Rc<Vec<Option<Rc<Path>>>>,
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Jump {
    Break,
    Continue,
}

#[derive(Clone, Debug)]
pub(super) struct Function {
    pub file: Arc<File>,
    pub definition: Arc<syntax::Function>,
}

/// What a shell is like at the end of one branch.
pub(super) struct Branch {
    pub state: State,
    /// The variables that the branch has set.
    pub changes: Vec<Binding>,
}

impl Function {
    pub fn body(&self) -> Span {
        self.file.span(self.definition.body.bytes.clone())
    }
}

/// What is known after one of `branches` has run. `variables` are those from before the branches, and are updated.
pub(super) fn join(mut branches: Vec<Branch>, variables: &mut Variables) -> State {
    // A branch that has left counts only if all have.
    if branches.iter().any(|branch| branch.state.flow == Flow::Running) {
        branches.retain(|branch| branch.state.flow == Flow::Running);
    } else {
        branches.truncate(1);
    }
    let mut changes: Vec<Binding> = Vec::new();
    for branch in &mut branches {
        changes.append(&mut branch.changes);
    }
    changes.sort_by_key(|(slot, _)| *slot);
    for of_variable in changes.chunk_by(|(first, _), (second, _)| first == second) {
        let slot = of_variable[0].0;
        let unchanged = (of_variable.len() < branches.len()).then(|| variables.at(slot));
        let value = one_of(unchanged.into_iter().chain(of_variable.iter().map(|(_, value)| value.as_ref())));
        variables.bind((slot, value));
    }
    branches.into_iter().map(|branch| branch.state).reduce(State::join).unwrap_or_default()
}

/// What is known about a variable that has one of these values.
fn one_of<'a>(values: impl Iterator<Item = Option<&'a Value>> + Clone) -> Option<Value> {
    let first = values.clone().next().flatten();
    let is_like_first = |value: Option<&Value>| match (first, value) {
        (Some(first), Some(value)) => have_same_texts(first, value),
        (first, value) => first.is_none() && value.is_none(),
    };
    if values.clone().all(is_like_first) {
        return first.cloned();
    }
    // `kubectl` in one branch and `/usr/bin/kubectl` in the other are the same program.
    let program = values.flatten().find(|value| matches!(&value[..], [word] if program(&word.text).is_some()));
    Some(program.cloned().unwrap_or_else(|| Rc::new([Word::unknown(Span::NONE)])))
}

impl State {
    pub fn define(&mut self, function: Function) {
        self.add_to_digest(function.body());
        Rc::make_mut(&mut self.functions).insert(function.definition.name.clone(), function);
    }

    fn add_to_digest(&mut self, change: impl Hash) {
        self.functions_digest = BuildHasherDefault::<DefaultHasher>::new().hash_one((self.functions_digest, change));
    }

    fn join(mut self, other: State) -> State {
        if !Rc::ptr_eq(&self.functions, &other.functions) {
            self.add_to_digest(other.functions_digest);
            Rc::make_mut(&mut self.functions).extend(FxHashMap::clone(&other.functions));
        }
        self.arguments.take_if(|mine| !other.arguments.is_some_and(|theirs| have_same_texts(mine, &theirs)));
        self.directory
            .take_if(|mine| !other.directory.is_some_and(|theirs| Rc::ptr_eq(mine, &theirs) || *mine == theirs));
        self.is_closed &= other.is_closed;
        self.is_tolerant |= other.is_tolerant;
        self
    }
}

fn have_same_texts(first: &[Word], second: &[Word]) -> bool {
    std::ptr::eq(first, second) || first.iter().map(|word| &word.text).eq(second.iter().map(|word| &word.text))
}
