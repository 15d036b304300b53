//! Reads the flags in a container's `command` and `args`.

use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::model::{Environment, Text};

struct Word<'a> {
    text: &'a str,
    span: Span,
    /// The word is a part of a script that a shell runs.
    is_in_script: bool,
}

/// The names and values of `--a=1`, `--a 1`, and a bare `--a`, which is "true".
pub fn of(container: &Node, environment: &Environment) -> Vec<(String, Text)> {
    let words = words(container);
    let mut flags = Vec::new();
    for (position, word) in words.iter().enumerate().filter(|(_, word)| is_flag(word.text)) {
        let (name, value, value_span) = match (word.text.split_once('='), words.get(position + 1)) {
            (Some((name, value)), _) => (name, value, word.span),
            (None, Some(next)) if is_value(next.text) => (word.text, next.text, next.span),
            (None, _) => (word.text, "true", word.span),
        };
        let value = if word.is_in_script { unquote(value) } else { value };
        let mut text = environment.expand(&Node::string(value, value_span));
        // Only the shell knows what such a word becomes.
        if word.is_in_script
            && text.value.as_ref().is_some_and(|value| value.text().contains(['$', '"', '\'', '`', ';']))
        {
            text.value = None;
        }
        flags.push((name.to_owned(), Text { span: word.span, ..text }));
    }
    flags
}

fn words(container: &Node) -> Vec<Word<'_>> {
    let mut words = Vec::new();
    let mut follows_a_shell = false;
    for argument in container["command"].items().iter().chain(container["args"].items()) {
        let text = argument.text();
        let span = argument.span;
        if follows_a_shell && !text.starts_with('-') {
            // The shell's own `-c` is no flag of the program.
            words.clear();
            let script = text.split_whitespace().filter(|text| *text != "\\");
            words.extend(script.map(|text| Word { text, span, is_in_script: true }));
        } else {
            words.push(Word { text, span, is_in_script: false });
        }
        let is_shell = matches!(text.rsplit('/').next(), Some("sh" | "bash" | "ash" | "dash"));
        follows_a_shell = is_shell || (follows_a_shell && text.starts_with('-'));
    }
    words
}

fn is_flag(word: &str) -> bool {
    word.starts_with('-') && word.trim_start_matches('-').starts_with(char::is_alphabetic)
}

fn is_value(word: &str) -> bool {
    !is_flag(word) && !matches!(word, "--" | "&&" | "||" | "|")
}

fn unquote(word: &str) -> &str {
    ['"', '\''].into_iter().find_map(|quote| word.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(word)
}
