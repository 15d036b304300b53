//! Follows commands that run others: wrappers, shells and scripts.

use std::sync::Arc;

use super::run::{Outcome, Shell, is_shell_script};
use super::state::Function;
use super::{Stream, UNKNOWN, Word, mentions_a_program, program};
use crate::base::source::{Derivation, Quoting, Span, path};

/// Arguments that suggest that a program whose name is not known is one of interest.
const TELLING_WORDS: [&str; 14] = [
    "apply",
    "create",
    "delete",
    "exec",
    "get",
    "logs",
    "patch",
    "reconcile",
    "rollout",
    "scale",
    "set",
    "upgrade",
    "wait",
    "--namespace",
];

impl Shell<'_> {
    /// Follows a command that is no builtin: another script, or something that may hide a program of interest.
    pub(super) fn other(&mut self, name: &Word, arguments: &[Word], span: Span, input: &Stream) -> Outcome {
        let is_interpreter = name.text.rsplit('/').next().is_some_and(|base| base.starts_with("python"));
        if (name.text.contains('/') || name.text.ends_with(".sh")) && !is_interpreter {
            let outcome = self.in_subshell(|shell| {
                shell.state.arguments = Some(arguments.into());
                shell.script_file(name, span, input)
            });
            return Outcome::printing(outcome.map(|outcome| outcome.output).unwrap_or_default());
        }
        // `$SUDO kubectl …`, and a retrying function from a library that is not available.
        let inner = arguments.iter().position(|word| program(&word.text).is_some());
        if let Some(inner) = inner.filter(|inner| name.text.contains("retry") || (name.text == UNKNOWN && *inner == 0))
        {
            return self.command(arguments[inner..].to_vec(), span, input);
        }
        let is_other_language = is_interpreter || matches!(name.text.as_str(), "node" | "perl" | "pwsh" | "ruby");
        if is_other_language && arguments.iter().any(|word| self.leads_to_kubectl(word)) {
            self.blind_spot(span, "it is not a shell script".to_owned());
        }
        if name.text != UNKNOWN {
            return Outcome::default();
        }
        if self.state.arguments.is_none()
            && !self.state.functions.is_empty()
            && arguments.iter().all(|word| !word.is_known())
        {
            // A script that ends in `"$@"` lets its caller choose any of its functions.
            let mut functions: Vec<Function> = self.state.functions.values().cloned().collect();
            functions.sort_by(|a, b| a.definition.name.cmp(&b.definition.name));
            for function in &functions {
                self.in_subshell(|shell| shell.function(function, None, span, input));
            }
        } else if arguments.iter().all(|word| !word.is_known())
            || arguments.iter().any(|word| TELLING_WORDS.contains(&word.text.as_str()))
        {
            self.blind_spot(span, "the program that it runs is only known at run time".to_owned());
        }
        Outcome::default()
    }

    /// Whether a word, or the file that it names, mentions kubectl.
    fn leads_to_kubectl(&self, word: &Word) -> bool {
        word.text.contains("kubectl") || self.read_file(&word.text).is_some_and(|file| file.text.contains("kubectl"))
    }

    /// Follows the command that a wrapper such as `sudo` runs. `valued` are its flags that take a value.
    pub(super) fn wrapped(
        &mut self,
        wrapper: &str,
        valued: &[&str],
        arguments: &[Word],
        span: Span,
        input: &Stream,
    ) -> Outcome {
        let mut rest = arguments;
        // The text that `xargs -I` replaces with each line of its input.
        let mut replaced = None;
        while let Some((word, after)) = rest.split_first() {
            let text = word.text.as_str();
            match text.split_once('=') {
                _ if wrapper == "command" && matches!(text, "-v" | "-V") => {
                    let found = after.first().and_then(|name| program(&name.text));
                    return Outcome::printing_text(found, span);
                }
                _ if valued.contains(&text) => {
                    replaced = replaced.or(after.first().filter(|_| text == "-I").map(|mark| mark.text.as_str()));
                    rest = after.get(1..).unwrap_or(&[]);
                    continue;
                }
                _ if text.starts_with('-') => {
                    replaced = replaced.or(text.strip_prefix("-I")).or((text == "-i").then_some("{}"));
                }
                Some((name, value)) => self.set(name, Word::new(value, word.span)),
                None => break,
            }
            rest = after;
        }
        let mut words = rest.get(usize::from(wrapper == "timeout")..).unwrap_or(&[]).to_vec();
        if wrapper != "xargs" {
            return self.command(words, span, input);
        }
        match replaced {
            Some(mark) => {
                for word in &mut words {
                    word.text = word.text.replace(mark, UNKNOWN);
                }
            }
            None if words.is_empty() => return Outcome::default(),
            None => words.push(Word { content: Some(Arc::new(input.clone())), ..Word::loose(span) }),
        }
        self.command(words, span, &Stream::Unknown)
    }

    /// Follows `sh -c SCRIPT`, `sh FILE`, or `sh` with a script on its input.
    pub(super) fn subshell(&mut self, arguments: &[Word], span: Span, input: &Stream) -> Outcome {
        let mut rest = arguments;
        let mut is_inline = false;
        let mut reads_input = false;
        while let Some((flag, after)) = rest.split_first().filter(|(word, _)| word.text.starts_with(['-', '+'])) {
            let letters = if flag.text.starts_with("--") { "" } else { flag.text.as_str() };
            is_inline |= letters.contains('c');
            reads_input |= letters.contains('s');
            rest = after.get(usize::from(letters.ends_with('o'))..).unwrap_or(&[]);
        }
        let outcome = match (rest.split_first().filter(|_| !reads_input), input) {
            (Some((text, after)), _) if is_inline => {
                self.state.arguments = Some(after.iter().skip(1).cloned().collect());
                self.inline(text, input)
            }
            (Some((file, after)), _) => {
                self.state.arguments = Some(after.into());
                self.script_file(file, span, input).unwrap_or_default()
            }
            (None, Stream::Text(text)) => {
                self.state.arguments = Some(rest.into());
                self.inline(text, &Stream::Unknown)
            }
            (None, _) => Outcome::default(),
        };
        Outcome::printing(outcome.output)
    }

    /// Follows a script that is given as a word.
    pub(super) fn inline(&mut self, text: &Word, input: &Stream) -> Outcome {
        let files = &self.workspace.files;
        if text.text.trim() == UNKNOWN {
            self.forget_environment();
            return Outcome::default();
        }
        let source = files.of(text.span);
        let spelt = source.as_ref().map_or("", |file| file.slice(text.span));
        // A generated ConfigMap's value is a whole file, which may start with anything.
        let quoting = match spelt.chars().next().filter(|first| !text.text.starts_with(*first)) {
            Some('\'') => Quoting::Single,
            Some('"') => Quoting::Double,
            Some('|' | '>') => Quoting::Block,
            _ => Quoting::Plain,
        };
        self.run_script(files.derive(text.text.as_str(), Derivation::Scalar(text.span, quoting)), input)
    }

    /// Follows the script that `name` names. None if the file is not available.
    pub(super) fn script_file(&mut self, name: &Word, span: Span, input: &Stream) -> Option<Outcome> {
        let files = &self.workspace.files;
        let place = self.resolve(&name.text);
        let written = place.as_ref().and_then(|place| self.written.get(place.as_os_str())).cloned();
        if let Some(Stream::Text(text)) = written.as_deref() {
            return Some(self.call(span, text.span, |shell| shell.inline(text, input)));
        }
        let Some((file, place)) = place.and_then(|place| Some((self.disk.read(files, &place)?, place))) else {
            // What a container's image holds is not the repository's to answer for.
            if name.text.ends_with(".sh") && matches!(self.disk, super::Disk::Project) {
                self.blind_spot(span, format!("the script {} is not in the repository", name.text));
            }
            return None;
        };
        if !is_shell_script(&file.text) {
            if mentions_a_program(&file.text) {
                self.blind_spot(span, format!("{} is not a shell script", path::name(&place)));
            }
            return None;
        }
        self.trace.called.push(place.clone());
        self.state.script = Some(place.into());
        let callee = match &file.derivation {
            Some(Derivation::Scalar(value, _)) => *value,
            _ => file.whole(),
        };
        Some(self.call(span, callee, |shell| shell.run_script(file, input)))
    }
}
