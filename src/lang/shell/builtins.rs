//! Follows one simple command: a function, a builtin or a program of interest.

use std::path::PathBuf;
use std::sync::Arc;

use super::expand::joined;
use super::run::{Flow, Function, Outcome, Shell};
use super::{Invocation, PROGRAMS, Stream, UNKNOWN, Word, condition};
use crate::base::source::Span;

/// Programs that run the rest of their arguments, each with its flags that take a value.
const WRAPPERS: &[(&str, &[&str])] = &[
    ("command", &[]),
    ("dumb-init", &[]),
    ("env", &["-u", "-C"]),
    ("exec", &["-a"]),
    ("microk8s", &[]),
    ("k3s", &[]),
    ("nice", &["-n"]),
    ("nohup", &[]),
    ("stdbuf", &[]),
    ("sudo", &["-u", "-g"]),
    ("time", &[]),
    ("timeout", &["-s", "-k", "--signal", "--kill-after"]),
    ("tini", &[]),
    ("watch", &["-n"]),
    ("xargs", &["-I", "-n", "-P", "-L", "-d", "-a", "-s", "-E"]),
];

/// The program of interest that a command's name stands for.
pub(super) fn program(name: &str) -> Option<&'static str> {
    let name = name.rsplit('/').next().unwrap_or(name);
    PROGRAMS.into_iter().chain(["kustomize"]).find(|program| *program == name)
}

pub(super) fn is_shell(name: &str) -> bool {
    matches!(name.trim_end(), "sh" | "bash" | "ash" | "dash" | "zsh" | "ksh")
}

impl Shell<'_> {
    pub(super) fn command(&mut self, words: Vec<Word>, span: Span, input: &Stream) -> Outcome {
        let Some((name, arguments)) = words.split_first() else { return Outcome::status(None) };
        match self.state.functions.get(name.text.as_str()).cloned() {
            // `kubectl() { kubectl --context x "$@"; }` in an alias or with `command` means the program.
            Some(function) if !self.running.contains(&function.body) => {
                self.function(&function, Some(arguments), span, input)
            }
            _ => self.nested(span, |shell| shell.external(name, arguments, span, input)),
        }
    }

    pub(super) fn function(
        &mut self,
        function: &Function,
        arguments: Option<&[Word]>,
        span: Span,
        input: &Stream,
    ) -> Outcome {
        let script = &function.script;
        let range = function.body.range();
        let Some(body) = script.tree.root_node().named_descendant_for_byte_range(range.start, range.end) else {
            return Outcome::default();
        };
        let before = self.state.clone();
        (self.state.arguments, self.state.locals) = (arguments.map(<[Word]>::to_vec), Vec::new());
        let outcome = self.call(span, function.body, |shell| shell.statement(script, body, input));
        for name in std::mem::replace(&mut self.state.locals, before.locals) {
            self.restore(&name, &before.variables);
        }
        self.state.arguments = before.arguments;
        if self.state.flow != Flow::Exited {
            self.state.flow = Flow::Running;
            // An early `return` on some other path may end otherwise.
            if script.text(body).matches("return").count() > usize::from(outcome.status == Some(false)) {
                return Outcome::printing(outcome.output);
            }
        }
        outcome
    }

    fn external(&mut self, name: &Word, arguments: &[Word], span: Span, input: &Stream) -> Outcome {
        if let Some(program) = program(&name.text) {
            return self.record(program, arguments, span, input);
        }
        let base = name.text.rsplit('/').next().unwrap_or("");
        if let Some((_, valued)) = WRAPPERS.iter().find(|(wrapper, _)| *wrapper == base) {
            return self.in_subshell(|shell| shell.wrapped(base, valued, arguments, span, input));
        }
        let operands: Vec<&Word> = arguments.iter().filter(|word| !word.text.starts_with('-')).collect();
        let first = operands.first().map_or("", |word| word.text.as_str());
        let has = |flag: &str| arguments.iter().any(|word| word.text == flag);
        let print = |text: Option<String>| {
            Outcome::printing(text.map_or(Stream::Unknown, |text| Stream::Text(Word::new(text, span))))
        };
        let shown = |path: Option<PathBuf>| print(path.map(|path| path.to_string_lossy().into_owned()));
        match base {
            "true" | ":" => return Outcome::status(Some(true)),
            "false" => return Outcome::status(Some(false)),
            "test" => return Outcome::status(condition::holds(arguments)),
            "exit" | "return" | "die" | "fail" | "fatal" | "abort" => {
                self.state.flow = if base == "return" { Flow::Returned } else { Flow::Exited };
                return Outcome::status(Some(first == "0"));
            }
            "break" | "continue" => self.state.flow = Flow::LeftLoop,
            "shift" => {
                let count = if first.is_empty() { Some(1) } else { first.parse().ok() };
                self.state.arguments = self.state.arguments.take().zip(count).and_then(|(all, count)| {
                    all.iter().take(count).all(|word| !word.is_loose).then(|| all.into_iter().skip(count).collect())
                });
            }
            "set" if has("--") => {
                self.state.arguments =
                    Some(arguments.iter().skip_while(|word| word.text != "--").skip(1).cloned().collect());
            }
            "set" => {
                let switches = |sign: char| {
                    let is_short = |word: &Word| word.text.starts_with(sign) && word.text.contains('e');
                    arguments.iter().any(is_short) || (first == "errexit" && has(&format!("{sign}o")))
                };
                self.state.is_tolerant = switches('+') || (self.state.is_tolerant && !switches('-'));
            }
            "read" => self.read(arguments, input),
            "getopts" | "mapfile" | "readarray" => self.read(arguments, &Stream::Unknown),
            "printf" if has("-v") => self.set(first, Word::unknown(span)),
            "cd" | "pushd" => {
                let directory = self.resolve(first).filter(|_| !first.is_empty() && !first.starts_with('~'));
                let former = std::mem::replace(&mut self.state.directory, directory);
                if has("-") {
                    self.state.directory = self.state.former_directories.pop().flatten();
                }
                self.state.former_directories.push(former);
                return Outcome::status(Some(true));
            }
            "popd" => self.state.directory = self.state.former_directories.pop().flatten(),
            "pwd" => return shown(self.state.directory.clone()),
            "dirname" if !first.contains(UNKNOWN) => {
                return print(Some(first.rsplit_once('/').map_or(".", |(directory, _)| directory).to_owned()));
            }
            "realpath" | "readlink" => return shown(self.resolve(first)),
            "which" => return print(program(first).map(str::to_owned)),
            "git" if has("--show-toplevel") => return shown(Some(self.workspace.files.root().to_owned())),
            "echo" => {
                let is_flag = |word: &&Word| matches!(word.text.as_str(), "-n" | "-e" | "-E");
                return Outcome::printing(Stream::of(joined(
                    arguments.iter().skip_while(is_flag).cloned().collect(),
                    span,
                )));
            }
            "printf" => {
                return Outcome::printing(match arguments {
                    [format, word] if matches!(format.text.as_str(), "%s" | "%s\\n") => Stream::of(word.clone()),
                    [format] => Stream::of(Word::new(format.text.replace("\\n", "\n"), format.span)),
                    _ => Stream::Unknown,
                });
            }
            "cat" | "envsubst" | "tee" => {
                let files = operands.iter().filter(|_| base == "cat").flat_map(|word| self.glob((*word).clone()));
                let contents: Vec<Stream> = files.map(|file| self.content_of(&file)).collect();
                let output = if contents.is_empty() { input.clone() } else { Stream::join(contents) };
                if let ("tee", Some(file)) = (base, operands.first()) {
                    self.write(file, output.clone(), has("-a"));
                }
                return Outcome::printing(if base == "envsubst" { self.substituted(output) } else { output });
            }
            "sed" | "jq" | "yq" | "grep" => return self.filter(base, arguments, input),
            "cp" | "mv" | "curl" | "wget" => {
                let after_flag = arguments.windows(2).find(|pair| matches!(pair[0].text.as_str(), "-o" | "-O"));
                let written = if base.len() == 2 { operands.last().copied() } else { after_flag.map(|pair| &pair[1]) };
                if let Some(file) = written.filter(|file| {
                    file.text.rsplit('/').next().is_some_and(|name| name.len() > 2 && name.contains('.'))
                }) {
                    let content = if base.len() == 2 { self.content_of(operands[0]) } else { Stream::Unknown };
                    self.write(file, content, false);
                }
                return Outcome::default();
            }
            "eval" => return self.inline(&joined(arguments.to_vec(), span), input),
            "trap" if operands.len() > 1 => drop(self.in_subshell(|shell| shell.inline(operands[0], input))),
            "alias" => {
                for (alias, body) in operands.iter().filter_map(|word| word.text.split_once('=')) {
                    self.inline(&Word::new(format!("{alias}() {{ {body} \"$@\"; }}"), span), input);
                }
            }
            "kubens" => self.context_namespace = Some(first.to_owned()),
            "kubectx" => (self.context_namespace, self.has_switched_context) = (None, true),
            "source" | "." => {
                let Some((file, rest)) = arguments.split_first() else { return Outcome::default() };
                let before = (self.state.arguments.clone(), self.state.script.clone());
                self.state.arguments = if rest.is_empty() { before.0.clone() } else { Some(rest.to_vec()) };
                if self.script_file(file, span, input).is_none() {
                    self.forget_environment();
                }
                (self.state.arguments, self.state.script) = before;
                if self.state.flow == Flow::Returned {
                    self.state.flow = Flow::Running;
                }
            }
            "make" | "gmake" => self.in_subshell(|shell| shell.make(arguments, span)),
            _ if is_shell(base) => return self.in_subshell(|shell| shell.subshell(arguments, span, input)),
            _ => return self.other(name, arguments, span, input),
        }
        Outcome::status(None)
    }

    fn record(&mut self, program: &'static str, arguments: &[Word], span: Span, input: &Stream) -> Outcome {
        let mut arguments = arguments.to_vec();
        for word in arguments.iter_mut().filter(|word| word.content.is_none() && !self.written.is_empty()) {
            let file = self.resolve(word.text.rsplit('=').next().unwrap_or(""));
            word.content = file.and_then(|file| self.written.get(&file)).cloned().map(Arc::new);
        }
        let has = |text: &str| arguments.iter().any(|word| word.text == text);
        if program == "kubectl" && has("config") {
            let value = |index: usize| match arguments[index].text.as_str() {
                "-n" | "--namespace" => arguments.get(index + 1).map(|word| word.text.as_str()),
                text => text.strip_prefix("--namespace="),
            };
            if has("set-context") {
                self.context_namespace =
                    (0..arguments.len()).find_map(value).map(str::to_owned).or(self.context_namespace.take());
            }
            self.has_switched_context |= has("use-context") || has("set-credentials");
        }
        if program == "kustomize" && has("edit") && (has("namespace") || has("nameprefix") || has("namesuffix")) {
            self.set(super::EDITED_KUSTOMIZATION, Word::unknown(span));
        }
        let invocation = Invocation {
            program,
            arguments,
            span,
            callers: self.callers.clone(),
            input: input.clone(),
            directory: self.state.directory.clone(),
            variables: self.state.variables.clone(),
            context_namespace: self.context_namespace.clone(),
            has_switched_context: self.has_switched_context,
            is_tolerated: self.state.is_tolerant,
            is_guarded: self.is_guarded,
        };
        if program != "kustomize" {
            self.trace.invocations.push(invocation.clone());
        }
        Outcome::printing(Stream::Output(Arc::new(invocation)))
    }
}
