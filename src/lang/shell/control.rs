//! Follows branches and loops. Where the text does not decide a branch, both sides run and their states merge.

use std::ops::Range;
use std::sync::Arc;

use super::run::{Outcome, Shell};
use super::state::{Flow, State};
use super::syntax::{Script, children, fields, parts};
use super::tree::Node;
use super::{Stream, Word, condition};
use crate::base::source::Span;

/// A loop over a longer list runs once more, with an unknown item, for all the rest.
const MAX_ITERATIONS: usize = 64;

/// Splits `nodes` before the first one that is of one of these kinds.
fn split_before<'n, 't>(nodes: &'n [Node<'t>], kinds: &[&str]) -> (&'n [Node<'t>], &'n [Node<'t>]) {
    nodes.split_at(nodes.iter().position(|node| kinds.contains(&node.kind())).unwrap_or(nodes.len()))
}

fn is_negated(script: &Script, test: &[Node]) -> bool {
    test.iter().any(|node| script.text(*node).starts_with('!'))
}

impl Shell<'_> {
    /// Follows the right side of `&&` or `||`. `first` is the first invocation that the left side recorded.
    pub(super) fn and_or(
        &mut self,
        left: Outcome,
        first: usize,
        is_or: bool,
        right: impl FnOnce(&mut Self) -> Outcome,
    ) -> Outcome {
        match left.status {
            Some(status) if status == is_or => return left,
            Some(_) => return right(self),
            None => {}
        }
        let before = self.state.clone();
        let tested = first..self.trace.invocations.len();
        let was_guarded = self.is_guarded;
        self.is_guarded |= is_or && !tested.is_empty();
        let outcome = right(self);
        self.is_guarded = was_guarded;
        if is_or {
            self.tolerate(tested, outcome.status != Some(false));
        }
        self.state = before.join(std::mem::take(&mut self.state));
        let output = if is_or { left.output } else { Stream::join(vec![left.output, outcome.output]) };
        Outcome { status: outcome.status.filter(|status| *status == is_or), output }
    }

    pub(super) fn tolerate(&mut self, invocations: Range<usize>, is_tolerated: bool) {
        for invocation in self.trace.invocations[invocations].iter_mut() {
            invocation.is_tolerated = is_tolerated;
        }
    }

    /// Follows an `if`. `nodes` run from `if` or `elif` to the end of the statement.
    pub(super) fn branches(&mut self, script: &Arc<Script>, nodes: &[Node], input: &Stream) -> Outcome {
        let (first_branch, clauses) = split_before(nodes, &["elif_clause", "else_clause"]);
        let (test, body) = split_before(first_branch, &["then"]);
        let first = self.trace.invocations.len();
        match self.sequence(script, test, input).status {
            Some(true) => return self.sequence(script, body, input),
            Some(false) => return self.else_clauses(script, clauses, input),
            None => {}
        }
        let tested = first..self.trace.invocations.len();
        let before = self.state.clone();
        let was_guarded = self.is_guarded;
        self.is_guarded |= !tested.is_empty();
        let yes = self.sequence(script, body, input);
        let after_yes = std::mem::replace(&mut self.state, before);
        let no = self.else_clauses(script, clauses, input);
        self.is_guarded = was_guarded;
        self.state = after_yes.join(std::mem::take(&mut self.state));
        let status_after_failure = if is_negated(script, test) { yes.status } else { no.status };
        self.tolerate(tested, status_after_failure != Some(false));
        Outcome {
            status: yes.status.filter(|_| yes.status == no.status),
            output: Stream::either(yes.output, no.output),
        }
    }

    fn else_clauses(&mut self, script: &Arc<Script>, clauses: &[Node], input: &Stream) -> Outcome {
        let Some((&clause, rest)) = clauses.split_first() else { return Outcome::status(None) };
        if clause.kind() != "elif_clause" {
            return self.sequence(script, &parts(clause), input);
        }
        let nodes = [children(clause).as_slice(), rest].concat();
        self.nested(script.span(clause), |shell| shell.branches(script, &nodes, input))
    }

    pub(super) fn case(&mut self, script: &Arc<Script>, node: Node, input: &Stream) -> Outcome {
        let value = node.field("value").map(|value| self.value(script, value)).unwrap_or_default();
        let before = self.state.clone();
        let mut after = Vec::new();
        let mut is_settled = false;
        for item in parts(node).into_iter().filter(|part| part.kind() == "case_item") {
            let patterns = fields(item, "value");
            let mut matches = Some(false);
            for pattern in &patterns {
                matches = condition::or(matches, condition::matches(&self.value(script, *pattern).text, &value.text));
            }
            if matches == Some(false) {
                continue;
            }
            let body: Vec<Node> = parts(item).into_iter().filter(|part| !patterns.contains(part)).collect();
            let outcome = self.sequence(script, &body, input);
            is_settled = matches == Some(true);
            if is_settled && after.is_empty() {
                return outcome;
            }
            after.push(std::mem::replace(&mut self.state, before.clone()));
            if is_settled {
                break;
            }
        }
        if !is_settled {
            after.push(before);
        }
        self.state = after.into_iter().reduce(State::join).unwrap_or_default();
        Outcome::default()
    }

    /// Follows a loop of any kind.
    pub(super) fn repeat(&mut self, script: &Arc<Script>, node: Node, input: &Stream) -> Outcome {
        let Some(body) = node.field("body") else { return Outcome::default() };
        let Some(variable) = script.field_text(node, "variable") else {
            self.while_loop(script, node, body, input);
            return Outcome::default();
        };
        let mut items = self.loop_items(script, node);
        if items.len() > MAX_ITERATIONS {
            items.truncate(MAX_ITERATIONS);
            items.push(Word::unknown(Span::NONE));
        }
        if items.iter().any(|item| !item.is_known()) {
            self.forget_assigned(script, node);
        }
        let mut outputs = Vec::new();
        for item in items {
            self.set(variable, Word { is_loose: false, content: None, ..item });
            outputs.push(self.iteration(script, body, input));
        }
        Outcome::printing(Stream::join(outputs))
    }

    /// The words that `for` goes through. Without `in`, they are the script's arguments.
    fn loop_items(&mut self, script: &Arc<Script>, node: Node) -> Vec<Word> {
        let values = fields(node, "value");
        let mut items = Vec::new();
        if values.is_empty() {
            items = self.state.arguments.as_deref().map_or_else(|| vec![Word::unknown(Span::NONE)], <[Word]>::to_vec);
        }
        for value in values {
            items.extend(self.words(script, value));
        }
        items.into_iter().flat_map(|item| self.glob(item)).collect()
    }

    /// Follows `while`, `until` or `for ((…))`, whose body may run once or not at all.
    fn while_loop(&mut self, script: &Arc<Script>, node: Node, body: Node, input: &Stream) {
        self.forget_assigned(script, node);
        let test = fields(node, "condition");
        let first = self.trace.invocations.len();
        self.sequence(script, &test, input);
        // A loop that waits for a command to succeed never ends if the command is denied.
        let waits = script.text(node).starts_with("until") != is_negated(script, &test);
        self.tolerate(first..self.trace.invocations.len(), !waits);
        let before = self.state.clone();
        self.iteration(script, body, input);
        self.state = before.join(std::mem::take(&mut self.state));
    }

    /// Runs the body of a loop once, and gives what it prints.
    fn iteration(&mut self, script: &Arc<Script>, body: Node, input: &Stream) -> Stream {
        let output = self.statement(script, body, input).output;
        if self.state.flow == Flow::LeftLoop {
            self.state.flow = Flow::Running;
        }
        output
    }

    /// A loop that runs an unknown number of times leaves unknown all that it sets.
    fn forget_assigned(&mut self, script: &Script, node: Node) {
        let mut pending = vec![node];
        while let Some(node) = pending.pop() {
            match (node.kind(), script.field_text(node, "name")) {
                ("variable_assignment", Some(name)) => self.set(name, Word::unknown(Span::NONE)),
                ("command", Some("shift")) => self.state.arguments = None,
                _ => pending.extend(node.children().filter(Node::is_named)),
            }
        }
    }
}
