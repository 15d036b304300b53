//! Turns words into arguments: quotes, variables, substitutions and splitting.

use std::ops::Range;
use std::sync::Arc;

use super::run::{MAX_VALUE_BYTES, Outcome, Shell};
use super::syntax::{Script, children, has_token, part, parts};
use super::tree::Node;
use super::{Stream, UNKNOWN, Variables, Word, condition};
use crate::base::source::{Span, path};

/// The arguments that one word becomes.
#[derive(Default)]
struct Fields {
    done: Vec<Word>,
    open: Option<Word>,
}

impl Fields {
    fn push(&mut self, piece: Word) {
        match &mut self.open {
            Some(open) if open.text.len() > MAX_VALUE_BYTES => *open = Word::unknown(open.span),
            Some(open) if piece.text.is_empty() => open.span = open.span.or(piece.span),
            Some(open) if !open.text.is_empty() => {
                open.text.push_str(&piece.text);
                // `-f=<(…)` and `--values=$file` still name what their last part names.
                open.content = piece.content.filter(|_| open.text.starts_with('-'));
                open.is_loose = false;
            }
            _ => self.open = Some(piece),
        }
    }

    /// The elements of an array end words, and so do `separators`, which a quoted value has none of.
    fn push_values(&mut self, values: Vec<Word>, separators: Option<&str>) {
        for (index, value) in values.into_iter().enumerate() {
            if index > 0 {
                self.end();
            }
            let Some(separators) = separators else {
                self.push(value);
                continue;
            };
            for (index, text) in value.text.split(|c| separators.contains(c)).enumerate() {
                if index > 0 {
                    self.end();
                }
                if !text.is_empty() {
                    let content = value.content.clone().filter(|_| text.len() == value.text.len());
                    self.push(Word { text: text.to_owned(), span: value.span, is_loose: text == UNKNOWN, content });
                }
            }
        }
    }

    /// Adds the text in `range`, which lies in `within`: a string in double quotes or a here-document.
    fn push_literal(&mut self, script: &Script, within: Node, range: Range<usize>) {
        let span = script.file.span(range);
        let escapable = if within.kind() == "string" { "$`\\\n\"" } else { "$`\\\n" };
        let text = unescape(script.file.slice(span), |character| escapable.contains(character));
        if !text.is_empty() {
            self.push(Word::new(text, span));
        }
    }

    fn end(&mut self) {
        self.done.extend(self.open.take());
    }

    fn finish(mut self) -> Vec<Word> {
        self.end();
        self.done
    }
}

impl Shell<'_> {
    pub(super) fn words(&mut self, script: &Arc<Script>, node: Node) -> Vec<Word> {
        let mut fields = Fields::default();
        self.expand(script, node, false, &mut fields);
        let has_braces = node.kind() == "concatenation" && parts(node).iter().any(|part| script.text(*part) == "{");
        if has_braces { fields.finish().into_iter().flat_map(alternatives).collect() } else { fields.finish() }
    }

    /// Expands a word where nothing is split, as in an assignment.
    pub(super) fn value(&mut self, script: &Arc<Script>, node: Node) -> Word {
        let mut fields = Fields::default();
        self.expand(script, node, true, &mut fields);
        joined(fields.finish(), script.span(node))
    }

    pub(super) fn here_document(&mut self, script: &Arc<Script>, node: Node) -> Word {
        let Some(start) = part(node, "heredoc_start") else { return Word::default() };
        let Some(body) = part(node, "heredoc_body") else { return Word::default() };
        // The grammar leaves the first line's indentation out of the body.
        let before = script.file.text.get(..body.start_byte()).unwrap_or("");
        let range = before.trim_end_matches([' ', '\t']).len()..body.end_byte();
        let span = script.file.span(range.clone());
        let mut word = Word::new(script.file.slice(span), span);
        if !script.text(start).contains(['\'', '"', '\\']) {
            let mut fields = Fields::default();
            self.interpolate(script, body, range, &mut fields);
            word = Word { span, ..joined(fields.finish(), span) };
        }
        if has_token(node, "<<-") {
            word.text = word.text.split_inclusive('\n').map(|line| line.trim_start_matches('\t')).collect();
        }
        word
    }

    fn expand(&mut self, script: &Arc<Script>, node: Node, is_quoted: bool, fields: &mut Fields) {
        let text = script.text(node);
        let span = script.span(node);
        self.nested(span, |shell| match node.kind() {
            "concatenation" | "command_name" | "translated_string" => {
                for part in children(node) {
                    shell.expand(script, part, is_quoted, fields);
                }
            }
            "raw_string" => fields.push(Word::new(between_quotes(text, "'"), span)),
            "ansi_c_string" => {
                fields.push(Word::new(between_quotes(text, "$'").replace("\\n", "\n").replace("\\t", "\t"), span))
            }
            "string" if text.len() <= 2 => fields.push(Word::new("", span)),
            "string" => shell.interpolate(script, node, node.start_byte() + 1..node.end_byte() - 1, fields),
            "simple_expansion" | "expansion" => {
                let values = shell.parameter(script, node);
                fields.push_values(values, shell.separators(is_quoted));
            }
            "command_substitution" | "process_substitution" => {
                shell.substitution(script, node, is_quoted, fields);
            }
            "word" | "number" | "variable_name" | "extglob_pattern" | "regex" => {
                let word = Word::new(unescape(text, |_| true), span);
                fields.push(Word { is_loose: !is_quoted && text == UNKNOWN, ..word });
            }
            _ if !node.is_named() => fields.push(Word::new(text, span)),
            _ => {
                // Arithmetic is not worked out, but the commands inside it run.
                for part in parts(node) {
                    shell.value(script, part);
                }
                fields.push(Word::unknown(span));
            }
        });
    }

    /// Expands `$(…)` or `<(…)`.
    fn substitution(&mut self, script: &Arc<Script>, node: Node, is_quoted: bool, fields: &mut Fields) {
        let span = script.span(node);
        let names_a_file = node.kind() == "process_substitution";
        let word = match self.in_subshell(|shell| shell.sequence(script, &parts(node), &Stream::Unknown)).output {
            Stream::Text(word) if !names_a_file => Word::new(word.text.trim_end_matches('\n'), span),
            output => Word { content: Some(Arc::new(output)), ..Word::unknown(span) },
        };
        fields.push_values(vec![word], self.separators(is_quoted || names_a_file));
    }

    /// The characters at which a value is split into words. None inside quotes.
    fn separators(&self, is_quoted: bool) -> Option<&str> {
        (!is_quoted).then(|| self.variable("IFS").filter(|own| !own.contains(UNKNOWN)).unwrap_or(" \t\n"))
    }

    /// Follows `read`. The values that it sets are known only for `read -a NAME <<< TEXT`.
    pub(super) fn read(&mut self, arguments: &[Word], input: &Stream) {
        let (flags, names): (Vec<&Word>, Vec<&Word>) = arguments.iter().partition(|word| word.text.starts_with('-'));
        match (input, names.as_slice()) {
            (Stream::Text(line), [name])
                if flags.iter().any(|flag| flag.text.ends_with('a')) && !line.text.contains('\n') =>
            {
                let mut fields = Fields::default();
                fields.push_values(vec![line.clone()], self.separators(false));
                self.set_all(&name.text, fields.finish());
            }
            _ => {
                for name in names {
                    self.set(&name.text, Word::unknown(name.span));
                }
            }
        }
    }

    /// The text in `range`, with the expansions among the children of `node` filled in.
    fn interpolate(&mut self, script: &Arc<Script>, node: Node, range: Range<usize>, fields: &mut Fields) {
        let mut at = range.start;
        for part in parts(node).into_iter().filter(|part| !part.kind().ends_with("_content")) {
            // The grammar counts white space before a `$` as a part of the expansion.
            let start = part.end_byte() - script.text(part).trim_start().len();
            fields.push_literal(script, node, at..start);
            self.expand(script, part, true, fields);
            at = part.end_byte();
        }
        fields.push_literal(script, node, at..range.end);
    }

    pub(super) fn assign(&mut self, script: &Arc<Script>, node: Node) -> Outcome {
        let name = script.field_text(node, "name").unwrap_or_default();
        let appends = has_token(node, "+=");
        let mut values = self.state.variables.get(name).filter(|_| appends).map_or(Vec::new(), |all| all.to_vec());
        match node.field("value") {
            Some(array) if array.kind() == "array" => {
                for item in parts(array) {
                    values.extend(self.words(script, item));
                }
            }
            Some(value) => {
                let mut fields = Fields { done: Vec::new(), open: values.pop() };
                fields.push(self.value(script, value));
                values = fields.finish();
            }
            None => values.push(Word::default()),
        }
        match name.split_once('[') {
            Some((array, _)) => self.set(array, Word::loose(Span::NONE)),
            None => self.set_all(name, values),
        }
        Outcome::status(None)
    }

    /// Follows `export`, `local`, `unset` and the like.
    pub(super) fn declare(&mut self, script: &Arc<Script>, node: Node) -> Outcome {
        let keyword = node.children().next().map(|keyword| keyword.kind());
        for part in parts(node) {
            let name = script.field_text(part, "name").unwrap_or(script.text(part));
            if matches!(keyword, Some("local" | "declare" | "typeset")) {
                Arc::make_mut(&mut self.state.locals).push(name.into());
            }
            match part.kind() {
                "variable_assignment" => {
                    self.assign(script, part);
                }
                "variable_name" if keyword == Some("unset") => self.set_all(name, Vec::new()),
                "variable_name" if keyword == Some("local") => self.set(name, Word::unknown(Span::NONE)),
                _ => {
                    let word = self.value(script, part);
                    match word.text.split_once('=') {
                        Some((name, value)) => self.set(name, Word::new(value, word.span)),
                        None if !word.is_known() => self.forget_environment(),
                        None => {}
                    }
                }
            }
        }
        Outcome::status(None)
    }

    /// After `source` of a file that is not available, any variable may have been set.
    pub(super) fn forget_environment(&mut self) {
        self.state.is_closed = false;
    }

    pub(super) fn restore(&mut self, name: &str, before: &Variables) {
        self.state.variables.set(name, before.get(name).cloned());
    }

    /// The files that a word with `*` in its last part stands for. Any other word stands for itself.
    pub(super) fn glob(&self, word: Word) -> Vec<Word> {
        if !word.text.contains('*') {
            return vec![word];
        }
        let found = self.resolve(&word.text).and_then(|pattern| {
            let mut files = self.disk.list(&self.workspace.files, path::parent(&pattern), false)?;
            files.retain(|file| condition::matches(path::name(&pattern), path::name(file)) == Some(true));
            Some(files).filter(|files| !files.is_empty())
        });
        match found {
            Some(files) => files.iter().map(|file| Word::of_path(file, word.span)).collect(),
            None => vec![Word::unknown(word.span)],
        }
    }
}

pub(super) fn joined(mut words: Vec<Word>, span: Span) -> Word {
    match words.len() {
        1 => Word { is_loose: false, ..words.remove(0) },
        _ => Word::new(words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" "), span),
    }
}

/// `deploy/{api,web}` is two words.
fn alternatives(word: Word) -> Vec<Word> {
    let split = word.text.split_once('{').and_then(|(start, rest)| Some((start, rest.split_once('}')?)));
    match split {
        Some((start, (list, end))) if list.contains(',') && !list.contains([':', '"', '=']) => {
            list.split(',').map(|item| Word::new([start, item, end].concat(), word.span)).collect()
        }
        _ => vec![word],
    }
}

/// The text of a quoted string, without `opening` and the closing quote.
fn between_quotes<'a>(text: &'a str, opening: &str) -> &'a str {
    text.get(opening.len()..text.len().saturating_sub(1)).unwrap_or_default()
}

fn unescape(text: &str, is_special: impl Fn(char) -> bool) -> String {
    if !text.contains('\\') {
        return text.to_owned();
    }
    let mut plain = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        match chars.next_if(|&next| c == '\\' && is_special(next)) {
            Some('\n') => {}
            escaped => plain.push(escaped.unwrap_or(c)),
        }
    }
    plain
}
