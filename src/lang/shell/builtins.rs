//! Follows one simple command: a function, a builtin or a program of interest.

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use super::condition::{self, Comparand};
use super::expand::joined;
use super::printing::{echo, printf};
use super::run::{Outcome, Shell};
use super::state::{Flow, Function, Jump};
use super::{Invocation, SETTINGS, Stream, UNKNOWN, Word, base_name, http, program};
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

pub(super) fn is_shell(name: &str) -> bool {
    matches!(name.trim_end(), "sh" | "bash" | "ash" | "dash" | "zsh" | "ksh")
}

impl Shell<'_> {
    pub(super) fn command(&mut self, mut words: Vec<Word>, span: Span, input: &Stream) -> Outcome {
        if words.is_empty() {
            return Outcome::status(None);
        }
        let name = words.remove(0);
        match (self.state.functions.get(name.text.as_str()).cloned(), program(&name.text)) {
            // `kubectl() { kubectl --context x "$@"; }` in an alias or with `command` means the program.
            (Some(function), _) if !self.is_running(function.body()) => {
                self.function(&function, Some(words), span, input)
            }
            (_, Some(program)) => self.record(program, words, span, input),
            (_, None) => self.nested(span, |shell| shell.external(&name, &words, span, input)),
        }
    }

    /// Follows a call of a function. `arguments` is None if they are not known.
    pub(super) fn function(
        &mut self,
        function: &Function,
        arguments: Option<Vec<Word>>,
        span: Span,
        input: &Stream,
    ) -> Outcome {
        let Function { file, definition } = function;
        let outer_arguments = std::mem::replace(&mut self.state.arguments, arguments.map(Rc::from));
        let follow = |shell: &mut Self| {
            let outer_locals = shell.locals.len();
            let outcome = shell.statement(file, &definition.body, input);
            for saved in shell.locals.drain(outer_locals..).rev() {
                shell.variables.restore(saved);
            }
            outcome
        };
        let first_invocation = self.trace.invocations.len();
        let outcome = self.call(span, function.body(), |shell| match input {
            Stream::Unknown => shell.summarized(function.body(), follow),
            _ => follow(shell),
        });
        self.state.arguments = outer_arguments;
        if !self.state.is_tolerant {
            for invocation in &mut self.trace.invocations[first_invocation..] {
                invocation.is_handled = invocation.is_tolerated;
            }
        }
        if self.state.flow != Flow::Exited {
            self.state.flow = Flow::Running;
            // An early `return` on some other path may end otherwise.
            let has_failed = definition.failing_returns > 0 && outcome.status == Some(false);
            if definition.returns > usize::from(has_failed) {
                return Outcome::printing(outcome.output);
            }
        }
        outcome
    }

    fn external(&mut self, name: &Word, arguments: &[Word], span: Span, input: &Stream) -> Outcome {
        let base = base_name(&name.text);
        if let Some((_, valued)) = WRAPPERS.iter().find(|(wrapper, _)| *wrapper == base) {
            return self.in_subshell(|shell| shell.wrapped(base, valued, arguments, span, input));
        }
        let first = operands(arguments).next().map_or("", |word| word.text.as_str());
        match base {
            "true" | ":" => return Outcome::status(Some(true)),
            "false" => return Outcome::status(Some(false)),
            "test" => return Outcome::status(condition::holds(arguments, Comparand::Text)),
            "[" => {
                return Outcome::status(
                    arguments.split_last().and_then(|(_, it)| condition::holds(it, Comparand::Text)),
                );
            }
            "exit" | "return" | "die" | "fail" | "fatal" | "abort" => {
                self.state.flow = if base == "return" { Flow::Returned } else { Flow::Exited };
                return Outcome::status(Some(first == "0"));
            }
            "break" | "continue" => {
                self.state.flow = Flow::LeftLoop;
                self.last_jump = Some(if base == "break" { Jump::Break } else { Jump::Continue });
            }
            "shift" => self.shift(if first.is_empty() { Some(1) } else { first.parse().ok() }),
            "set" => self.set_options(arguments),
            "read" => self.read(arguments, input),
            "let" => self.forget_first_names(arguments),
            "getopts" | "mapfile" | "readarray" => self.read(arguments, &Stream::Unknown),
            "cd" | "pushd" => return self.change_directory(first, arguments),
            "popd" => self.state.directory = Rc::make_mut(&mut self.state.former_directories).pop().flatten(),
            "pwd" => return Outcome::printing_path(self.state.directory.as_deref(), span),
            "dirname" if !first.contains(UNKNOWN) => {
                let directory = match first.trim_end_matches('/').rsplit_once('/') {
                    Some(("", _)) => "/",
                    Some((directory, _)) => directory,
                    None => ".",
                };
                return Outcome::printing_text(Some(directory), span);
            }
            "realpath" | "readlink" => return Outcome::printing_path(self.resolve(first).as_deref(), span),
            "which" => return Outcome::printing_text(program(first), span),
            "git" if has(arguments, "--show-toplevel") => {
                return Outcome::printing_path(Some(self.workspace.files.root()), span);
            }
            "echo" => return Outcome::printing(echo(arguments, span)),
            "printf" if has(arguments, "-v") => self.set(first, Word::unknown(span)),
            "printf" => return Outcome::printing(printf(arguments)),
            "cat" => return Outcome::printing(self.concatenate(arguments, input)),
            "envsubst" => return Outcome::printing(self.substituted(input.clone(), operands(arguments).next())),
            "tee" => {
                if let Some(file) = operands(arguments).next() {
                    self.write(file, input.clone(), has(arguments, "-a"));
                }
                return Outcome::printing(input.clone());
            }
            "sed" | "jq" | "yq" | "grep" => return self.filter(base, arguments, input),
            "cp" | "mv" => return self.copy(arguments),
            "curl" | "wget" => {
                if let Some(request) = http::api_request(arguments) {
                    self.record(if base == "curl" { "curl" } else { "wget" }, request, span, input);
                }
                return self.download(arguments);
            }
            "eval" => return self.inline(&joined(arguments.to_vec(), span), input),
            "trap" => {
                if let [action, _, ..] = operands(arguments).collect::<Vec<_>>()[..] {
                    self.in_subshell(|shell| shell.inline(action, input));
                }
            }
            "alias" => {
                for (alias, body) in operands(arguments).filter_map(|word| word.text.split_once('=')) {
                    self.inline(&Word::new(format!("{alias}() {{ {body} \"$@\"; }}"), span), input);
                }
            }
            "kubens" => self.context_namespace = Some(first.to_owned()),
            "kubectx" => {
                self.context_namespace = None;
                self.has_switched_context = true;
            }
            "source" | "." => return self.source(arguments, span, input),
            "make" | "gmake" => self.in_subshell(|shell| shell.make(arguments, span)),
            _ if is_shell(base) => return self.in_subshell(|shell| shell.subshell(arguments, span, input)),
            _ => return self.other(name, arguments, span, input),
        }
        Outcome::status(None)
    }

    /// Drops `count` arguments. The rest are unknown if the count is, or if a dropped word may be several.
    fn shift(&mut self, count: Option<usize>) {
        self.state.arguments = match (self.state.arguments.take(), count) {
            (Some(all), Some(count)) if all.iter().take(count).all(|word| !word.is_loose) => {
                Some(all.iter().skip(count).cloned().collect())
            }
            _ => None,
        };
    }

    /// Follows `set`, which replaces the arguments or changes whether a failure ends the script.
    fn set_options(&mut self, arguments: &[Word]) {
        if let Some(dashes) = arguments.iter().position(|word| word.text == "--") {
            self.state.arguments = Some(arguments[dashes + 1..].into());
        } else if switches_errexit(arguments, '+') {
            self.state.is_tolerant = true;
        } else if switches_errexit(arguments, '-') {
            self.state.is_tolerant = false;
        }
    }

    fn change_directory(&mut self, name: &str, arguments: &[Word]) -> Outcome {
        let is_home = name.is_empty() || name.starts_with('~');
        let directory = if is_home { None } else { self.resolve(name).map(Rc::from) };
        let former = std::mem::replace(&mut self.state.directory, directory);
        if has(arguments, "-") {
            self.state.directory = Rc::make_mut(&mut self.state.former_directories).pop().flatten();
        }
        Rc::make_mut(&mut self.state.former_directories).push(former);
        Outcome::status(Some(true))
    }

    /// What `cat` prints.
    fn concatenate(&self, arguments: &[Word], input: &Stream) -> Stream {
        let files = operands(arguments).flat_map(|name| self.glob(name.clone()));
        let contents: Vec<Stream> = files.map(|file| self.content_of(&file)).collect();
        if contents.is_empty() { input.clone() } else { Stream::join(contents) }
    }

    fn copy(&mut self, arguments: &[Word]) -> Outcome {
        let operands: Vec<&Word> = operands(arguments).collect();
        if let Some(destination) = operands.last().filter(|word| looks_like_file(word)) {
            self.write(destination, self.content_of(operands[0]), false);
        }
        Outcome::default()
    }

    fn download(&mut self, arguments: &[Word]) -> Outcome {
        let flag_and_value = arguments.windows(2).find(|pair| matches!(pair[0].text.as_str(), "-o" | "-O"));
        if let Some([_, destination]) = flag_and_value
            && looks_like_file(destination)
        {
            self.write(destination, Stream::Unknown, false);
        }
        Outcome::default()
    }

    fn source(&mut self, arguments: &[Word], span: Span, input: &Stream) -> Outcome {
        let Some((file, rest)) = arguments.split_first() else { return Outcome::default() };
        let own_arguments = self.state.arguments.clone();
        let own_script = self.state.script.clone();
        if !rest.is_empty() {
            self.state.arguments = Some(rest.into());
        }
        if self.script_file(file, span, input).is_none() {
            self.forget_environment();
        }
        self.state.arguments = own_arguments;
        self.state.script = own_script;
        if self.state.flow == Flow::Returned {
            self.state.flow = Flow::Running;
        }
        Outcome::status(None)
    }

    /// Adds a run of a program of interest to the trace, and notes what it changes for later ones.
    fn record(&mut self, program: &'static str, mut arguments: Vec<Word>, span: Span, input: &Stream) -> Outcome {
        let is_oc = program == "oc";
        let program = if is_oc { "kubectl" } else { program };
        if is_oc {
            match operands(&arguments).map(|word| word.text.as_str()).collect::<Vec<_>>()[..] {
                ["project" | "new-project", name, ..] => self.context_namespace = Some(name.to_owned()),
                ["login", ..] => self.has_switched_context = true,
                _ => {}
            }
        }
        for word in arguments.iter_mut().filter(|word| word.content.is_none()) {
            let name = &word.text[memchr::memrchr(b'=', word.text.as_bytes()).map_or(0, |at| at + 1)..];
            word.content = self.written_as(name).cloned().map(Arc::new);
        }
        if program == "kubectl" && has(&arguments, "config") {
            if has(&arguments, "set-context")
                && let Some(namespace) = namespace_flag(&arguments)
            {
                self.context_namespace = Some(namespace.to_owned());
            }
            self.has_switched_context |= has(&arguments, "use-context") || has(&arguments, "set-credentials");
        }
        let renames = || ["namespace", "nameprefix", "namesuffix"].iter().any(|field| has(&arguments, field));
        if program == "kustomize" && has(&arguments, "edit") && renames() {
            self.set(super::EDITED_KUSTOMIZATION, Word::unknown(span));
        }
        let invocation = Invocation {
            program,
            is_oc,
            arguments: arguments.into(),
            span,
            callers: self.callers.clone(),
            input: input.clone(),
            directory: self.state.directory.as_deref().map(PathBuf::from),
            settings: SETTINGS.into_iter().filter_map(|name| Some((name, self.variable(name)?.into()))).collect(),
            context_namespace: self.context_namespace.clone(),
            has_switched_context: self.has_switched_context,
            is_tolerated: self.state.is_tolerant,
            is_handled: false,
            is_guarded: self.is_guarded,
            is_conditional: false,
        };
        let output = if self.is_output_read { Stream::Output(Arc::new(invocation.clone())) } else { Stream::Unknown };
        if program != "kustomize" {
            self.trace.invocations.push(invocation);
        }
        Outcome::printing(output)
    }
}

fn has(arguments: &[Word], text: &str) -> bool {
    arguments.iter().any(|word| word.text == text)
}

/// The arguments that are not flags.
fn operands(arguments: &[Word]) -> impl Iterator<Item = &Word> {
    arguments.iter().filter(|word| !word.text.starts_with('-'))
}

/// Whether a path has an extension, and so is unlikely to be a directory.
fn looks_like_file(path: &Word) -> bool {
    let name = base_name(&path.text);
    name.len() > 2 && name.contains('.')
}

/// Whether the arguments of `set` have `-e` or `-o errexit`, with `sign` in place of the dash.
fn switches_errexit(arguments: &[Word], sign: char) -> bool {
    let has_letter = arguments.iter().any(|word| word.text.starts_with(sign) && word.text.contains('e'));
    let names_errexit = operands(arguments).next().is_some_and(|word| word.text == "errexit");
    has_letter || (names_errexit && has(arguments, &format!("{sign}o")))
}

fn namespace_flag(arguments: &[Word]) -> Option<&str> {
    arguments.iter().enumerate().find_map(|(index, word)| match word.text.as_str() {
        "-n" | "--namespace" => arguments.get(index + 1).map(|value| value.text.as_str()),
        text => text.strip_prefix("--namespace="),
    })
}
