//! Follows the statements of a script: pipes, branches, loops and redirections.

use std::sync::Arc;

use tree_sitter::Node;

use super::run::{Flow, Function, Outcome, Script, Shell, State};
use super::{Stream, Word, condition, mentions_a_program};
use crate::base::source::Span;

/// A loop over a longer list runs once more, with an unknown item, for all the rest.
const MAX_ITERATIONS: usize = 64;

const UNREADABLE: &str = "it cannot be read as a shell script";

/// The grammar hangs a redirection on a whole list or pipeline, although it is the last command's.
#[derive(Default)]
struct Redirections {
    input: Option<Stream>,
    /// The file that is written, and whether it is appended to.
    output: Option<(Word, bool)>,
    /// Arguments that stand after a redirection.
    arguments: Vec<Word>,
}

impl Script {
    pub fn text(&self, node: Node) -> &str {
        self.file.text.get(node.byte_range()).unwrap_or("")
    }

    pub fn span(&self, node: Node) -> Span {
        self.file.span(node.byte_range())
    }
}

pub(super) fn children(node: Node) -> Vec<Node> {
    if node.child_count() == 0 { Vec::new() } else { node.children(&mut node.walk()).collect() }
}

pub(super) fn parts(node: Node) -> Vec<Node> {
    let mut parts = if node.named_child_count() == 0 { Vec::new() } else { children(node) };
    parts.retain(|child| child.is_named() && !(child.is_extra() && child.kind() == "comment"));
    parts
}

fn fields<'t>(node: Node<'t>, name: &str) -> Vec<Node<'t>> {
    node.children_by_field_name(name, &mut node.walk()).filter(Node::is_named).collect()
}

impl Shell<'_> {
    pub(super) fn statement(&mut self, script: &Arc<Script>, node: Node, input: &Stream) -> Outcome {
        self.redirected(script, node, input, Redirections::default())
    }

    fn redirected(&mut self, script: &Arc<Script>, node: Node, input: &Stream, mut with: Redirections) -> Outcome {
        if self.state.flow != Flow::Running {
            return Outcome::status(None);
        }
        self.nested(script.span(node), |shell| match node.kind() {
            "list" => shell.list(script, node, input, with),
            "pipeline" => shell.pipeline(script, &parts(node), input.clone(), with),
            "redirected_statement" => shell.redirection(script, node, input, with),
            "negated_command" => {
                let first = shell.trace.invocations.len();
                let inner = parts(node).pop().map(|inner| shell.redirected(script, inner, input, with));
                shell.tolerate(first..shell.trace.invocations.len(), true);
                Outcome::status(inner.and_then(|outcome| outcome.status).map(|status| !status))
            }
            kind => {
                let outcome = if kind == "command" {
                    shell.simple_command(script, node, input, &mut with)
                } else {
                    shell.compound(script, node, with.input.as_ref().unwrap_or(input))
                };
                let Some((file, appends)) = with.output else { return outcome };
                shell.write(&file, outcome.output, appends);
                Outcome::status(outcome.status)
            }
        })
    }

    fn compound(&mut self, script: &Arc<Script>, node: Node, input: &Stream) -> Outcome {
        match node.kind() {
            "subshell" => self.in_subshell(|shell| shell.sequence(script, &parts(node), input)),
            "if_statement" => self.branches(script, &children(node), input),
            "case_statement" => self.case(script, node, input),
            "for_statement" | "while_statement" | "c_style_for_statement" => self.repeat(script, node, input),
            "test_command" => Outcome::status(self.test(script, node)),
            "variable_assignment" => self.assign(script, node),
            "declaration_command" | "unset_command" => self.declare(script, node),
            "function_definition" => {
                if let (Some(name), Some(body)) = (node.child_by_field_name("name"), node.child_by_field_name("body")) {
                    let function = Function { script: script.clone(), body: script.span(body) };
                    Arc::make_mut(&mut self.state.functions).insert(script.text(name).into(), function);
                }
                Outcome::status(None)
            }
            "command_substitution" | "string" | "concatenation" => {
                self.value(script, node);
                Outcome::default()
            }
            kind => {
                let is_stray = |child: &Node| child.child_count() == 0 && mentions_a_program(script.text(*child));
                let is_named = |child: &Node| child.kind() == "command_name" && mentions_a_program(script.text(*child));
                if kind == "ERROR" && parts(node).iter().any(|child| is_stray(child) || is_named(child)) {
                    self.blind_spot(script.span(node), UNREADABLE.to_owned());
                }
                self.sequence(script, &parts(node), input)
            }
        }
    }

    pub(super) fn sequence(&mut self, script: &Arc<Script>, nodes: &[Node], input: &Stream) -> Outcome {
        let mut status = None;
        let mut outputs = Vec::new();
        for node in nodes.iter().filter(|node| node.is_named() && node.kind() != "comment") {
            if self.state.flow != Flow::Running {
                break;
            }
            let outcome = self.statement(script, *node, input);
            status = outcome.status;
            outputs.push(outcome.output);
        }
        Outcome { status, output: Stream::join(outputs) }
    }

    fn simple_command(&mut self, script: &Arc<Script>, node: Node, input: &Stream, with: &mut Redirections) -> Outcome {
        if node.has_error() && children(node).iter().any(Node::is_error) && mentions_a_program(script.text(node)) {
            self.blind_spot(script.span(node), UNREADABLE.to_owned());
            return Outcome::default();
        }
        let mut words = Vec::new();
        let mut assignments = Vec::new();
        for part in parts(node) {
            match part.kind() {
                "variable_assignment" => assignments.push(part),
                "file_redirect" | "herestring_redirect" => self.redirect(script, part, with),
                _ => words.extend(self.words(script, part)),
            }
        }
        words.append(&mut with.arguments);
        let input = with.input.as_ref().unwrap_or(input);
        if assignments.is_empty() {
            return self.command(words, script.span(node), input);
        }
        let before = self.state.variables.clone();
        for assignment in assignments.iter() {
            _ = self.assign(script, *assignment);
        }
        let outcome = self.command(words, script.span(node), input);
        let names = assignments.iter().filter_map(|assignment| assignment.child_by_field_name("name"));
        for name in names {
            self.restore(script.text(name), &before);
        }
        outcome
    }

    fn redirection(&mut self, script: &Arc<Script>, node: Node, input: &Stream, mut with: Redirections) -> Outcome {
        let body = node.child_by_field_name("body");
        let redirects: Vec<Node> = parts(node).into_iter().filter(|part| Some(*part) != body).collect();
        for redirect in redirects.iter() {
            self.redirect(script, *redirect, &mut with);
        }
        let first = self.trace.invocations.len();
        let mut outcome = body.map(|body| self.redirected(script, body, input, with)).unwrap_or_default();
        // What follows `<<EOF` on its line is parsed as a part of the here-document.
        for document in redirects.into_iter().filter(|redirect| redirect.kind() == "heredoc_redirect") {
            if let Some(rest) = parts(document).into_iter().find(|part| part.kind() == "pipeline") {
                outcome = self.pipeline(script, &parts(rest), outcome.output, Redirections::default());
            }
            if let Some((operator, right)) =
                document.child_by_field_name("operator").zip(document.child_by_field_name("right"))
            {
                let is_or = operator.kind() == "||";
                outcome = self.and_or(outcome, first, is_or, |shell| shell.statement(script, right, input));
            }
        }
        outcome
    }

    fn redirect(&mut self, script: &Arc<Script>, node: Node, with: &mut Redirections) {
        let descriptor = node.child_by_field_name("descriptor").map_or("", |descriptor| script.text(descriptor));
        match node.kind() {
            "herestring_redirect" => with.input = parts(node).pop().map(|word| Stream::of(self.value(script, word))),
            "heredoc_redirect" => {
                with.input = Some(Stream::of(self.here_document(script, node)));
                fields(node, "redirect").into_iter().for_each(|inner| self.redirect(script, inner, with));
                fields(node, "argument").into_iter().for_each(|word| with.arguments.extend(self.words(script, word)));
            }
            "file_redirect" => {
                let mut destinations = fields(node, "destination").into_iter();
                let Some(destination) = destinations.next() else { return };
                let mut file = self.value(script, destination);
                if script.text(destination).contains("GITHUB_ENV") {
                    file.text = super::github::ENV_FILE.to_owned();
                }
                match (descriptor, children(node).iter().find(|child| !child.is_named()).map_or("", Node::kind)) {
                    ("" | "0", "<") => with.input = Some(self.content_of(&file)),
                    ("" | "1", operator @ (">" | ">>" | "&>" | ">|" | ">&")) => {
                        with.output = Some((file, operator == ">>"))
                    }
                    _ => {}
                }
                for word in destinations {
                    with.arguments.extend(self.words(script, word));
                }
            }
            _ => {}
        }
    }

    fn pipeline(&mut self, script: &Arc<Script>, stages: &[Node], input: Stream, with: Redirections) -> Outcome {
        let Some((last, earlier)) = stages.split_last() else { return Outcome::default() };
        let feed =
            |input: Stream, stage: &Node| self.in_subshell(|shell| shell.statement(script, *stage, &input)).output;
        let input = earlier.iter().fold(input, feed);
        self.in_subshell(|shell| shell.redirected(script, *last, &input, with))
    }

    fn list(&mut self, script: &Arc<Script>, node: Node, input: &Stream, mut with: Redirections) -> Outcome {
        // Lists lean to the left, and a long one would use up the depth.
        let mut head = node;
        let mut rest = Vec::new();
        while let ("list", [left, .., right]) = (head.kind(), parts(head).as_slice()) {
            rest.push((children(head).iter().any(|child| child.kind() == "||"), *right));
            head = *left;
        }
        let first = self.trace.invocations.len();
        let mut outcome = if rest.is_empty() { Outcome::default() } else { self.statement(script, head, input) };
        while let Some((is_or, right)) = rest.pop() {
            let with = if rest.is_empty() { std::mem::take(&mut with) } else { Redirections::default() };
            outcome = self.and_or(outcome, first, is_or, |shell| shell.redirected(script, right, input, with));
        }
        outcome
    }

    /// `first` is the first invocation that the left side recorded.
    fn and_or(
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
        let asked = first..self.trace.invocations.len();
        let was_guarded = self.is_guarded;
        self.is_guarded |= is_or && !asked.is_empty();
        let outcome = right(self);
        self.is_guarded = was_guarded;
        if is_or {
            self.tolerate(asked, outcome.status != Some(false));
        }
        self.state = before.join(std::mem::take(&mut self.state));
        let output = if is_or { left.output } else { Stream::join(vec![left.output, outcome.output]) };
        Outcome { status: outcome.status.filter(|status| *status == is_or), output }
    }

    fn tolerate(&mut self, invocations: std::ops::Range<usize>, is_tolerated: bool) {
        for invocation in self.trace.invocations[invocations].iter_mut() {
            invocation.is_tolerated = is_tolerated;
        }
    }

    /// `nodes` run from `if` or `elif` to the end of the statement.
    fn branches(&mut self, script: &Arc<Script>, nodes: &[Node], input: &Stream) -> Outcome {
        let position =
            |kinds: &[&str]| nodes.iter().position(|node| kinds.contains(&node.kind())).unwrap_or(nodes.len());
        let end = position(&["elif_clause", "else_clause"]);
        let (test, body) = nodes[..end].split_at(position(&["then"]).min(end));
        let then = |shell: &mut Self| shell.sequence(script, body, input);
        let otherwise = |shell: &mut Self| match nodes[end..].split_first() {
            Some((clause, rest)) if clause.kind() == "elif_clause" => shell.nested(script.span(*clause), |shell| {
                shell.branches(script, &[children(*clause).as_slice(), rest].concat(), input)
            }),
            Some((clause, _)) => shell.sequence(script, &parts(*clause), input),
            None => Outcome::status(None),
        };
        let first = self.trace.invocations.len();
        let status = self.sequence(script, test, input).status;
        let asked = first..self.trace.invocations.len();
        if let Some(status) = status {
            return if status { then(self) } else { otherwise(self) };
        }
        let before = self.state.clone();
        let was_guarded = self.is_guarded;
        self.is_guarded |= !asked.is_empty();
        let yes = then(self);
        let after_yes = std::mem::replace(&mut self.state, before);
        let no = otherwise(self);
        self.is_guarded = was_guarded;
        self.state = after_yes.join(std::mem::take(&mut self.state));
        let is_negated = test.iter().any(|node| script.text(*node).starts_with('!'));
        self.tolerate(asked, if is_negated { yes.status } else { no.status } != Some(false));
        Outcome {
            status: yes.status.filter(|_| yes.status == no.status),
            output: Stream::either(yes.output, no.output),
        }
    }

    fn case(&mut self, script: &Arc<Script>, node: Node, input: &Stream) -> Outcome {
        let value = node.child_by_field_name("value").map(|value| self.value(script, value)).unwrap_or_default();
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
        after.extend((!is_settled).then_some(before));
        self.state = after.into_iter().reduce(State::join).unwrap_or_default();
        Outcome::default()
    }

    fn repeat(&mut self, script: &Arc<Script>, node: Node, input: &Stream) -> Outcome {
        let Some(body) = node.child_by_field_name("body") else { return Outcome::default() };
        let mut outputs = Vec::new();
        let mut iterate = |shell: &mut Self| {
            outputs.push(shell.statement(script, body, input).output);
            if shell.state.flow == Flow::LeftLoop {
                shell.state.flow = Flow::Running;
            }
        };
        let variable = node.child_by_field_name("variable").map(|variable| script.text(variable));
        let mut items = Vec::new();
        fields(node, "value").into_iter().for_each(|value| items.extend(self.words(script, value)));
        if variable.is_some() && fields(node, "value").is_empty() {
            items = self.state.arguments.clone().unwrap_or_else(|| vec![Word::unknown(Span::NONE)]);
        }
        let items: Vec<Word> = items.into_iter().flat_map(|item| self.glob(item)).collect();
        if items.iter().any(|item| !item.is_known()) || variable.is_none() || items.len() > MAX_ITERATIONS {
            self.forget_assigned(script, node);
        }
        let Some(variable) = variable else {
            let first = self.trace.invocations.len();
            self.sequence(script, &fields(node, "condition"), input);
            // A loop that waits for a command to succeed never ends if the command is denied.
            let waits = script.text(node).starts_with("until")
                != fields(node, "condition").iter().any(|test| script.text(*test).starts_with('!'));
            self.tolerate(first..self.trace.invocations.len(), !waits);
            let before = self.state.clone();
            iterate(self);
            self.state = before.join(std::mem::take(&mut self.state));
            return Outcome::default();
        };
        let rest = (items.len() > MAX_ITERATIONS).then(|| Word::unknown(Span::NONE));
        for item in items.into_iter().take(MAX_ITERATIONS).chain(rest) {
            self.set(variable, Word { is_loose: false, content: None, ..item });
            iterate(self);
        }
        Outcome::printing(Stream::join(outputs))
    }

    /// A loop that runs an unknown number of times leaves unknown all that it sets.
    fn forget_assigned(&mut self, script: &Script, node: Node) {
        let mut pending = vec![node];
        while let Some(node) = pending.pop() {
            match (node.kind(), node.child_by_field_name("name").map(|name| script.text(name))) {
                ("variable_assignment", Some(name)) => self.set(name, Word::unknown(Span::NONE)),
                ("command", Some("shift")) => self.state.arguments = None,
                _ => pending.extend(parts(node)),
            }
        }
    }
}
