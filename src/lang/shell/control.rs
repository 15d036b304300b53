//! Follows branches and loops. Where the text does not decide a branch, both sides run and their states merge.

use std::ops::Range;
use std::sync::Arc;

use super::run::{Outcome, Shell};
use super::state::{self, Branch, Flow, Jump};
use super::syntax::{CaseItem, Clause, Connector, Loop, LoopHeader, RawWord, Statement};
use super::{Stream, Word, condition};
use crate::base::source::{File, Span};

/// A loop over a longer list runs once more, with an unknown item, for all the rest.
const MAX_ITERATIONS: usize = 64;

impl Shell<'_> {
    /// Runs `body`, and puts the shell back as it was.
    fn branch<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> (Branch, T) {
        let before = self.state.clone();
        let mark = self.variables.mark();
        let first_invocation = self.trace.invocations.len();
        let result = body(self);
        for invocation in &mut self.trace.invocations[first_invocation..] {
            invocation.is_conditional = true;
        }
        let state = std::mem::replace(&mut self.state, before);
        let changes = self.variables.changes(mark);
        self.variables.undo(mark);
        (Branch { state, changes }, result)
    }

    /// The branch in which nothing runs.
    fn empty_branch(&self) -> Branch {
        Branch { state: self.state.clone(), changes: Vec::new() }
    }

    fn join(&mut self, branches: Vec<Branch>) {
        self.state = state::join(branches, &mut self.variables);
    }

    /// Follows something that may run or not.
    fn perhaps<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        let (taken, result) = self.branch(body);
        if taken.state.flow == Flow::Running {
            self.join(vec![self.empty_branch(), taken]);
        }
        result
    }

    pub(super) fn and_or(
        &mut self,
        file: &Arc<File>,
        first: &Statement,
        rest: &[(Connector, Statement)],
        input: &Stream,
    ) -> Outcome {
        let first_invocation = self.trace.invocations.len();
        let mut left = self.statement(file, first, input);
        for (connector, right) in rest {
            let is_or = *connector == Connector::Or;
            left = match left.status {
                Some(status) if status == is_or => left,
                Some(_) => self.statement(file, right, input),
                None => self.undecided(left, first_invocation, is_or, |shell| shell.statement(file, right, input)),
            };
        }
        left
    }

    /// Follows the right side of `&&` or `||`, after a left side that recorded the invocations from `first` on.
    fn undecided(
        &mut self,
        left: Outcome,
        first: usize,
        is_or: bool,
        right: impl FnOnce(&mut Self) -> Outcome,
    ) -> Outcome {
        let tested = first..self.trace.invocations.len();
        let was_guarded = self.is_guarded;
        self.is_guarded |= is_or && !tested.is_empty();
        let outcome = self.perhaps(right);
        self.is_guarded = was_guarded;
        if is_or {
            self.tolerate(tested, outcome.status != Some(false));
        }
        let output =
            if is_or || !self.is_output_read { left.output } else { Stream::join(vec![left.output, outcome.output]) };
        Outcome { status: outcome.status.filter(|status| *status == is_or), output }
    }

    pub(super) fn tolerate(&mut self, invocations: Range<usize>, is_tolerated: bool) {
        for invocation in self.trace.invocations[invocations].iter_mut() {
            invocation.is_tolerated = is_tolerated || invocation.is_handled;
        }
    }

    /// Follows an `if`, or what is left of one from an `elif` on.
    pub(super) fn branches(
        &mut self,
        file: &Arc<File>,
        clauses: &[Clause],
        otherwise: &[Statement],
        input: &Stream,
    ) -> Outcome {
        let Some((Clause { test, body }, later)) = clauses.split_first() else {
            return self.sequence(file, otherwise, input);
        };
        let span = test.first().map_or(Span::NONE, |first| file.span(first.bytes.clone()));
        let run_later = |shell: &mut Self| shell.nested(span, |shell| shell.branches(file, later, otherwise, input));
        let first = self.trace.invocations.len();
        match self.with_output_read(false, |shell| shell.sequence(file, test, input)).status {
            Some(true) => return self.sequence(file, body, input),
            Some(false) => return run_later(self),
            None => {}
        }
        let tested = first..self.trace.invocations.len();
        let was_guarded = self.is_guarded;
        self.is_guarded |= !tested.is_empty();
        let (after_yes, yes) = self.branch(|shell| shell.sequence(file, body, input));
        let no = if after_yes.state.flow == Flow::Running || !later.is_empty() || !otherwise.is_empty() {
            let (after_no, no) = self.branch(run_later);
            self.join(vec![after_yes, after_no]);
            no
        } else {
            // Most are of this kind: if something fails, the script leaves.
            Outcome::status(None)
        };
        self.is_guarded = was_guarded;
        let status_after_failure = if test.iter().any(Statement::is_negated) { yes.status } else { no.status };
        self.tolerate(tested, status_after_failure != Some(false));
        Outcome {
            status: yes.status.filter(|_| yes.status == no.status),
            output: Stream::either(yes.output, no.output),
        }
    }

    pub(super) fn case(&mut self, file: &Arc<File>, value: &RawWord, items: &[CaseItem], input: &Stream) -> Outcome {
        let value = self.value(file, value);
        let mut branches = Vec::new();
        let mut is_settled = false;
        for item in items {
            let mut matches = Some(false);
            for pattern in &item.patterns {
                matches = condition::or(matches, condition::matches(&self.value(file, pattern).text, &value.text));
            }
            if matches == Some(false) {
                continue;
            }
            is_settled = matches == Some(true);
            if is_settled && branches.is_empty() {
                return self.sequence(file, &item.body, input);
            }
            branches.push(self.branch(|shell| shell.sequence(file, &item.body, input)).0);
            if is_settled {
                break;
            }
        }
        if !is_settled {
            branches.push(self.empty_branch());
        }
        self.join(branches);
        Outcome::default()
    }

    pub(super) fn repeat(&mut self, file: &Arc<File>, repeated: &Loop, input: &Stream) -> Outcome {
        match &repeated.header {
            LoopHeader::For { variable, items } => self.for_loop(file, repeated, variable, items.as_deref(), input),
            LoopHeader::While(test) | LoopHeader::Until(test) => self.while_loop(file, repeated, test, input),
        }
    }

    fn for_loop(
        &mut self,
        file: &Arc<File>,
        repeated: &Loop,
        variable: &str,
        written: Option<&[RawWord]>,
        input: &Stream,
    ) -> Outcome {
        let words = match written {
            Some(written) => self.words(file, written),
            None => self.state.arguments.as_deref().map_or_else(|| vec![Word::unknown(Span::NONE)], <[Word]>::to_vec),
        };
        let mut items: Vec<Word> = words.into_iter().flat_map(|word| self.glob(word)).collect();
        if items.len() > MAX_ITERATIONS {
            items.truncate(MAX_ITERATIONS);
            items.push(Word::unknown(Span::NONE));
        }
        if items.iter().any(|item| !item.is_known()) {
            self.forget_assigned(repeated);
        }
        let mut outputs = Vec::new();
        let mut may_have_jumped = false;
        for item in items {
            let may_be_none = item.is_loose;
            self.set(variable, Word { is_loose: false, content: None, ..item });
            let first_invocation = self.trace.invocations.len();
            let (output, jump) = self.iteration(file, repeated, input);
            for invocation in &mut self.trace.invocations[first_invocation..] {
                invocation.is_conditional |= may_be_none;
            }
            outputs.push(output);
            may_have_jumped |= jump.is_none();
            if jump == Some(Jump::Break) {
                break;
            }
        }
        // What a branch sets before it jumps is lost where the branches join.
        if may_have_jumped {
            self.forget_assigned(repeated);
        }
        Outcome::printing(Stream::join(outputs))
    }

    /// Follows `while`, `until` or `for ((…))`, whose body may run once or not at all, unless it reads options.
    fn while_loop(&mut self, file: &Arc<File>, repeated: &Loop, test: &[Statement], input: &Stream) -> Outcome {
        if self.read_options(file, repeated, test, input) {
            return Outcome::default();
        }
        self.forget_assigned(repeated);
        let first = self.trace.invocations.len();
        self.sequence(file, test, input);
        // A loop that waits for a command to succeed never ends if the command is denied.
        let waits = matches!(repeated.header, LoopHeader::Until(_)) != test.iter().any(Statement::is_negated);
        self.tolerate(first..self.trace.invocations.len(), !waits);
        self.perhaps(|shell| shell.iteration(file, repeated, input));
        Outcome::default()
    }

    /// Runs the body of a loop once. Gives what it prints, and how the loop goes on: None if only some branches jump.
    pub(super) fn iteration(&mut self, file: &Arc<File>, repeated: &Loop, input: &Stream) -> (Stream, Option<Jump>) {
        let outer_jump = self.last_jump.take();
        let output = self.sequence(file, &repeated.body, input).output;
        let own_jump = std::mem::replace(&mut self.last_jump, outer_jump);
        let jump = match self.state.flow {
            Flow::Running => own_jump.is_none().then_some(Jump::Continue),
            Flow::LeftLoop => {
                self.state.flow = Flow::Running;
                own_jump
            }
            Flow::Returned | Flow::Exited => Some(Jump::Break),
        };
        (output, jump)
    }

    /// A loop that runs an unknown number of times leaves unknown all that it sets.
    fn forget_assigned(&mut self, repeated: &Loop) {
        self.forget(&repeated.assigned);
        if repeated.shifts {
            self.state.arguments = None;
        }
    }
}
