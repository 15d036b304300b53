//! Follows the statements of a script: commands, pipes, lists and redirections.

use std::sync::Arc;

use super::run::{Outcome, Shell};
use super::state::{Flow, Function};
use super::syntax::{Script, children, fields, has_token, part, parts};
use super::tree::Node;
use super::{Stream, Word, mentions_a_program};

const UNREADABLE: &str = "it cannot be read as a shell script";

/// The redirections of one command, which are passed down to it. The grammar hangs a redirection
/// on a whole list or pipeline, although it is the last command's.
#[derive(Default)]
struct Redirections {
    input: Option<Stream>,
    output: Option<OutputFile>,
    /// Arguments that stand after a redirection.
    arguments: Vec<Word>,
}

/// The file that a command's output goes to.
struct OutputFile {
    name: Word,
    appends: bool,
}

/// Whether a part of a syntax error is the name of a program of interest.
fn names_a_program(script: &Script, part: Node) -> bool {
    (part.children().next().is_none() || part.kind() == "command_name") && mentions_a_program(script.text(part))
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
                let Some(file) = with.output else { return outcome };
                shell.write(&file.name, outcome.output, file.appends);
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
                if let (Some(name), Some(body)) = (node.field("name"), node.field("body")) {
                    let returns = memchr::memmem::find_iter(script.text(body).as_bytes(), "return").count();
                    let function =
                        Function { script: script.clone(), node: body.position(), body: script.span(body), returns };
                    Arc::make_mut(&mut self.state.functions).insert(script.text(name).into(), function);
                }
                Outcome::status(None)
            }
            "command_substitution" | "string" | "concatenation" => {
                self.value(script, node);
                Outcome::default()
            }
            kind => {
                if kind == "ERROR" && parts(node).into_iter().any(|part| names_a_program(script, part)) {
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
        if node.has_error()
            && node.children().any(|child| child.kind() == "ERROR")
            && mentions_a_program(script.text(node))
        {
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
            self.assign(script, *assignment);
        }
        let outcome = self.command(words, script.span(node), input);
        let names = assignments.iter().filter_map(|assignment| assignment.field("name"));
        for name in names {
            self.restore(script.text(name), &before);
        }
        outcome
    }

    fn redirection(&mut self, script: &Arc<Script>, node: Node, input: &Stream, mut with: Redirections) -> Outcome {
        let body = node.field("body");
        let redirects: Vec<Node> = parts(node).into_iter().filter(|part| Some(*part) != body).collect();
        for redirect in redirects.iter() {
            self.redirect(script, *redirect, &mut with);
        }
        let first = self.trace.invocations.len();
        let mut outcome = body.map(|body| self.redirected(script, body, input, with)).unwrap_or_default();
        // What follows `<<EOF` on its line is parsed as a part of the here-document.
        for document in redirects.into_iter().filter(|redirect| redirect.kind() == "heredoc_redirect") {
            if let Some(rest) = part(document, "pipeline") {
                outcome = self.pipeline(script, &parts(rest), outcome.output, Redirections::default());
            }
            if let Some((operator, right)) = document.field("operator").zip(document.field("right")) {
                let is_or = operator.kind() == "||";
                outcome = self.and_or(outcome, first, is_or, |shell| shell.statement(script, right, input));
            }
        }
        outcome
    }

    fn redirect(&mut self, script: &Arc<Script>, node: Node, with: &mut Redirections) {
        match node.kind() {
            "herestring_redirect" => with.input = parts(node).pop().map(|word| Stream::of(self.value(script, word))),
            "heredoc_redirect" => {
                with.input = Some(Stream::of(self.here_document(script, node)));
                for inner in fields(node, "redirect") {
                    self.redirect(script, inner, with);
                }
                for word in fields(node, "argument") {
                    with.arguments.extend(self.words(script, word));
                }
            }
            "file_redirect" => self.redirect_file(script, node, with),
            _ => {}
        }
    }

    fn redirect_file(&mut self, script: &Arc<Script>, node: Node, with: &mut Redirections) {
        let mut destinations = fields(node, "destination").into_iter();
        let Some(destination) = destinations.next() else { return };
        let mut name = self.value(script, destination);
        if script.text(destination).contains("GITHUB_ENV") {
            name.text = super::github::ENV_FILE.to_owned();
        }
        let operator = children(node).iter().find(|child| !child.is_named()).map(Node::kind);
        match (script.field_text(node, "descriptor"), operator) {
            (None | Some("0"), Some("<")) => with.input = Some(self.content_of(&name)),
            (None | Some("1"), Some(">" | ">>" | "&>" | ">|" | ">&")) => {
                with.output = Some(OutputFile { name, appends: operator == Some(">>") });
            }
            _ => {}
        }
        for word in destinations {
            with.arguments.extend(self.words(script, word));
        }
    }

    fn pipeline(&mut self, script: &Arc<Script>, stages: &[Node], mut input: Stream, with: Redirections) -> Outcome {
        let Some((last, earlier)) = stages.split_last() else { return Outcome::default() };
        for stage in earlier {
            input = self.in_subshell(|shell| shell.statement(script, *stage, &input)).output;
        }
        self.in_subshell(|shell| shell.redirected(script, *last, &input, with))
    }

    fn list(&mut self, script: &Arc<Script>, node: Node, input: &Stream, mut with: Redirections) -> Outcome {
        // Lists lean to the left, and a long one would use up the depth.
        let mut head = node;
        let mut rest = Vec::new();
        while let ("list", [left, .., right]) = (head.kind(), parts(head).as_slice()) {
            rest.push((has_token(head, "||"), *right));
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
}
