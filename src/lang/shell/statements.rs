//! Follows the statements of a script: commands, pipes, lists and redirections.

use std::sync::Arc;

use super::run::{Outcome, Shell};
use super::state::{Flow, Function};
use super::syntax::{Assignment, Kind, RawWord, Redirect, Statement};
use super::variables::Saved;
use super::{Stream, mentions_a_program};
use crate::base::source::{File, Span};

/// Where a statement's standard output goes.
enum Sink {
    /// To wherever that of the statement around it goes.
    Inherited,
    /// To something that no later command reads.
    Lost,
    File {
        path: std::path::PathBuf,
        appends: bool,
    },
}

impl Shell<'_> {
    pub(super) fn sequence(&mut self, file: &Arc<File>, statements: &[Statement], input: &Stream) -> Outcome {
        let mut status = None;
        let mut outputs = Vec::new();
        for statement in statements {
            if self.state.flow != Flow::Running {
                break;
            }
            let outcome = self.statement(file, statement, input);
            status = outcome.status;
            if self.is_output_read {
                outputs.push(outcome.output);
            }
        }
        Outcome { status, output: Stream::join(outputs) }
    }

    pub(super) fn statement(&mut self, file: &Arc<File>, statement: &Statement, input: &Stream) -> Outcome {
        if self.state.flow != Flow::Running {
            return Outcome::status(None);
        }
        self.nested(file.span(statement.bytes.clone()), |shell| match statement.redirects.is_empty() {
            true => shell.unredirected(file, statement, input),
            false => shell.redirected(file, statement, input),
        })
    }

    fn unredirected(&mut self, file: &Arc<File>, statement: &Statement, input: &Stream) -> Outcome {
        let span = file.span(statement.bytes.clone());
        match &statement.kind {
            Kind::Simple { assignments, words } => return self.simple_command(file, assignments, words, span, input),
            Kind::Pipeline(stages) => return self.pipeline(file, stages, input),
            Kind::AndOr(first, rest) => return self.and_or(file, first, rest, input),
            Kind::Group(block) => return self.sequence(file, block, input),
            Kind::Subshell(block) => return self.in_subshell(|shell| shell.sequence(file, block, input)),
            Kind::If(clauses, otherwise) => return self.branches(file, clauses, otherwise, input),
            Kind::Case(value, items) => return self.case(file, value, items, input),
            Kind::Loop(repeated) => return self.repeat(file, repeated, input),
            Kind::Test(condition) => return Outcome::status(self.test(file, condition)),
            Kind::Not(inner) => {
                let first = self.trace.invocations.len();
                let status = self.statement(file, inner, input).status;
                self.tolerate(first..self.trace.invocations.len(), true);
                return Outcome::status(status.map(|status| !status));
            }
            Kind::Declaration(keyword, items) => self.declare(file, *keyword, items),
            Kind::Arithmetic(arithmetic) => self.arithmetic(file, arithmetic),
            Kind::Function(definition) => {
                self.state.define(Function { file: file.clone(), definition: definition.clone() });
            }
            Kind::Unreadable => {
                if mentions_a_program(file.slice(span)) {
                    self.blind_spot(span, "it cannot be read as a shell script".to_owned());
                }
                return Outcome::default();
            }
            Kind::TooDeep => {
                self.give_up(span);
                return Outcome::default();
            }
        }
        Outcome::status(None)
    }

    fn simple_command(
        &mut self,
        file: &Arc<File>,
        assignments: &[Assignment],
        raw_words: &[RawWord],
        span: Span,
        input: &Stream,
    ) -> Outcome {
        if raw_words.is_empty() {
            for assignment in assignments {
                self.assign(file, assignment);
            }
            // `$(< file)` gives the file's content.
            return if assignments.is_empty() { Outcome::printing(input.clone()) } else { Outcome::status(None) };
        }
        if self.is_only_a_message(raw_words) {
            return Outcome::default();
        }
        let words = self.words(file, raw_words);
        let before: Vec<Saved> = assignments.iter().map(|it| self.variables.save(&it.name)).collect();
        for assignment in assignments {
            self.assign(file, assignment);
        }
        let outcome = self.command(words, span, input);
        for saved in before {
            self.variables.restore(saved);
        }
        outcome
    }

    /// Whether the command only prints, and nothing reads that. Much of a long script does, and needs no expanding.
    fn is_only_a_message(&self, words: &[RawWord]) -> bool {
        let Some(name @ ("echo" | "printf" | "cat" | "jq" | "grep")) = words[0].as_bare() else { return false };
        !self.is_output_read
            && words.iter().all(|word| word.is_pure() && (name != "printf" || word.as_bare() != Some("-v")))
            && !self.state.functions.contains_key(name)
    }

    fn redirected(&mut self, file: &Arc<File>, statement: &Statement, outer_input: &Stream) -> Outcome {
        let mut input = None;
        let mut sink = Sink::Inherited;
        for redirect in &statement.redirects {
            match redirect {
                Redirect::Read(name) => {
                    let name = self.value(file, name);
                    input = Some(self.content_of(&name));
                }
                Redirect::Text(word) => input = Some(Stream::of(self.value(file, word))),
                Redirect::Document(document) => {
                    input = Some(document.get().map_or(Stream::Unknown, |it| Stream::of(self.here_document(file, it))));
                }
                Redirect::Write { file: name, appends } => sink = self.file_sink(file, name, *appends),
                Redirect::Divert => sink = Sink::Lost,
                Redirect::Other(word) => self.run_substitutions(file, word),
            }
        }
        let input = input.as_ref().unwrap_or(outer_input);
        let run = |shell: &mut Self| shell.unredirected(file, statement, input);
        match sink {
            Sink::Inherited => run(self),
            Sink::Lost => Outcome::status(self.with_output_read(false, run).status),
            Sink::File { path, appends } => {
                let outcome = self.with_output_read(true, run);
                self.write_path(path, outcome.output, appends);
                Outcome::status(outcome.status)
            }
        }
    }

    fn file_sink(&mut self, file: &Arc<File>, name: &RawWord, appends: bool) -> Sink {
        let value = self.value(file, name);
        let is_environment = file.text[name.bytes.clone()].contains("GITHUB_ENV");
        let path = self.writable(if is_environment { super::github::ENV_FILE } else { &value.text });
        path.map_or(Sink::Lost, |path| Sink::File { path, appends })
    }

    fn pipeline(&mut self, file: &Arc<File>, stages: &[Statement], input: &Stream) -> Outcome {
        let Some((last, earlier)) = stages.split_last() else { return Outcome::default() };
        let mut piped = None;
        for stage in earlier {
            piped = Some(self.output_of(|shell| shell.statement(file, stage, piped.as_ref().unwrap_or(input))));
        }
        self.in_subshell(|shell| shell.statement(file, last, piped.as_ref().unwrap_or(input)))
    }
}
