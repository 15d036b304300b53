//! Turns words into arguments: quotes, variables, substitutions and splitting.

use std::sync::Arc;

use tree_sitter::Node;

use super::run::{MAX_VALUE_BYTES, Outcome, Script, Shell};
use super::statements::{children, parts};
use super::{Stream, UNKNOWN, Variables, Word, builtins, condition};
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
                (open.is_loose, open.content) = (false, piece.content.filter(|_| open.text.starts_with('-')));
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
        fields.finish().into_iter().flat_map(|word| if has_braces { alternatives(word) } else { vec![word] }).collect()
    }

    /// A word where nothing is split, as in an assignment.
    pub(super) fn value(&mut self, script: &Arc<Script>, node: Node) -> Word {
        let mut fields = Fields::default();
        self.expand(script, node, true, &mut fields);
        joined(fields.finish(), script.span(node))
    }

    pub(super) fn here_document(&mut self, script: &Arc<Script>, node: Node) -> Word {
        let part = |kind: &str| parts(node).into_iter().find(|part| part.kind() == kind);
        let (Some(start), Some(body)) = (part("heredoc_start"), part("heredoc_body")) else { return Word::default() };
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
        if children(node).iter().any(|child| child.kind() == "<<-") {
            word.text = word.text.split_inclusive('\n').map(|line| line.trim_start_matches('\t')).collect();
        }
        word
    }

    fn expand(&mut self, script: &Arc<Script>, node: Node, is_quoted: bool, fields: &mut Fields) {
        let text = script.text(node);
        let span = script.span(node);
        let inner = |open: usize| text.get(open..text.len().saturating_sub(1)).unwrap_or("");
        self.nested(span, |shell| match node.kind() {
            "concatenation" | "command_name" | "translated_string" => {
                children(node).into_iter().for_each(|part| shell.expand(script, part, is_quoted, fields));
            }
            "raw_string" => fields.push(Word::new(inner(1), span)),
            "ansi_c_string" => fields.push(Word::new(inner(2).replace("\\n", "\n").replace("\\t", "\t"), span)),
            "string" if text.len() <= 2 => fields.push(Word::new("", span)),
            "string" => shell.interpolate(script, node, node.start_byte() + 1..node.end_byte() - 1, fields),
            "simple_expansion" | "expansion" => {
                let values = shell.parameter(script, node);
                fields.push_values(values, shell.separators(is_quoted));
            }
            "command_substitution" | "process_substitution" => {
                let output = shell.in_subshell(|shell| shell.sequence(script, &parts(node), &Stream::Unknown)).output;
                match output {
                    Stream::Text(word) if node.kind() == "command_substitution" => {
                        fields.push_values(
                            vec![Word::new(word.text.trim_end_matches('\n'), span)],
                            shell.separators(is_quoted),
                        );
                    }
                    output => {
                        let word = Word { content: Some(Arc::new(output)), ..Word::unknown(span) };
                        fields.push_values(
                            vec![word],
                            shell.separators(is_quoted || node.kind() == "process_substitution"),
                        );
                    }
                }
            }
            "word" | "number" | "variable_name" | "extglob_pattern" | "regex" => {
                let word = Word::new(unescape(text, |_| true), span);
                fields.push(Word { is_loose: !is_quoted && text == UNKNOWN, ..word });
            }
            _ if !node.is_named() => fields.push(Word::new(text, span)),
            _ => {
                // Arithmetic is not worked out, but the commands inside it run.
                parts(node).into_iter().for_each(|part| drop(shell.value(script, part)));
                fields.push(Word::unknown(span));
            }
        });
    }

    fn separators(&self, is_quoted: bool) -> Option<&str> {
        (!is_quoted).then(|| self.variable("IFS").filter(|own| !own.contains(UNKNOWN)).unwrap_or(" \t\n"))
    }

    /// `read`, which is followed only for `read -a NAME <<< TEXT`.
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
            _ => names.iter().for_each(|name| self.set(&name.text, Word::unknown(name.span))),
        }
    }

    /// The text in `range`, with the expansions among the children of `node` filled in.
    fn interpolate(&mut self, script: &Arc<Script>, node: Node, range: std::ops::Range<usize>, fields: &mut Fields) {
        let is_string = node.kind() == "string";
        let literal = |fields: &mut Fields, range: std::ops::Range<usize>| {
            let span = script.file.span(range);
            let text = unescape(script.file.slice(span), |c| "$`\\\n".contains(c) || (is_string && c == '"'));
            if !text.is_empty() {
                fields.push(Word::new(text, span));
            }
        };
        let mut at = range.start;
        for part in parts(node).into_iter().filter(|part| !part.kind().ends_with("_content")) {
            // The grammar counts white space before a `$` as a part of the expansion.
            literal(fields, at..part.end_byte() - script.text(part).trim_start().len());
            self.expand(script, part, true, fields);
            at = part.end_byte();
        }
        literal(fields, at..range.end);
    }

    /// The values of `$name` or `${…}`: several for `$@` and arrays.
    fn parameter(&mut self, script: &Arc<Script>, node: Node) -> Vec<Word> {
        let text = script.text(node).trim_start();
        let span = script.span(node);
        let unknown = || vec![Word::unknown(span)];
        let inner =
            text.strip_prefix("${").and_then(|text| text.strip_suffix('}')).unwrap_or(text.get(1..).unwrap_or(""));
        let length = inner.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(inner.len());
        let (name, rest) = inner.split_at(if length == 0 { inner.ceil_char_boundary(1) } else { length });
        let (index, rest) = rest.strip_prefix('[').and_then(|rest| rest.split_once(']')).unwrap_or(("0", rest));
        let is_list = matches!(name, "@" | "*") || matches!(index, "@" | "*");
        // The outer None: not known. The inner: known not to be set.
        let values: Option<Option<Vec<Word>>> = match (name, name.parse::<usize>()) {
            ("@" | "*", _) => self.state.arguments.clone().map(Some),
            ("#", _) if rest.is_empty() => {
                self.state.arguments.as_ref().map(|all| Some(vec![Word::new(all.len().to_string(), span)]))
            }
            ("0" | "BASH_SOURCE", _) => {
                self.state.script.as_ref().map(|own| Some(vec![Word::new(own.to_string_lossy(), span)]))
            }
            ("PWD", _) => self.state.directory.as_ref().map(|own| Some(vec![Word::new(own.to_string_lossy(), span)])),
            (_, Ok(position)) => self.state.arguments.as_ref().and_then(|all| {
                let is_certain = all.iter().take(position.saturating_sub(1)).all(|word| !word.is_loose);
                is_certain.then(|| {
                    all.get(position.wrapping_sub(1)).map(|word| vec![Word { is_loose: false, ..word.clone() }])
                })
            }),
            _ => match (self.state.variables.get(name), index.parse::<usize>()) {
                (Some(all), _) if is_list => Some(Some(all.to_vec())),
                (Some(all), Ok(index)) => Some(all.get(index).map(|word| vec![word.clone()])),
                (None, _) if self.state.is_closed && rest.trim_start_matches(':').starts_with(['-', '=']) => Some(None),
                _ => None,
            },
        };
        let is_missing = values.as_ref().and_then(|values| match values.as_deref() {
            None => Some(true),
            Some([value]) if rest.starts_with(':') => {
                condition::holds(std::slice::from_ref(value)).map(|is_set| !is_set)
            }
            Some(values) => Some(values.is_empty()),
        });
        let values = match values {
            Some(values) => values.unwrap_or_else(|| vec![Word::new("", span)]),
            // `$KUBECTL` that is set elsewhere is still kubectl.
            None => match builtins::program(name.to_lowercase().trim_end_matches("_bin").trim_end_matches("_cmd")) {
                Some(program) => vec![Word::new(program, span)],
                None => vec![Word { is_loose: is_list, ..Word::unknown(span) }],
            },
        };
        let operation = rest.strip_prefix(':').unwrap_or(rest);
        let operand = |shell: &mut Self| {
            let start = node.end_byte() - operation.len();
            let mut pieces = Vec::new();
            let mut at = start;
            for part in parts(node).into_iter().filter(|part| part.start_byte() >= start) {
                pieces.push(Word::new(script.file.text.get(at..part.start_byte()).unwrap_or(""), span));
                pieces.push(shell.value(script, part));
                at = part.end_byte();
            }
            Word::new(pieces.into_iter().map(|piece| piece.text).collect::<String>(), span)
        };
        match operation.chars().next() {
            None | Some('?') => values,
            Some(operator @ ('-' | '=')) if is_missing != Some(false) => {
                let default = operand(self);
                let is_program = default.text.split(' ').next().and_then(builtins::program).is_some();
                let values = if is_missing.is_some() || is_program { vec![default] } else { values };
                if operator == '=' {
                    self.set_all(name, values.clone());
                }
                values
            }
            Some('-' | '=') => values,
            Some('+') if is_missing == Some(true) => Vec::new(),
            Some('+') if is_missing == Some(false) && !is_list => vec![operand(self)],
            Some('+') if is_list => values,
            _ => match (values.as_slice(), rest.strip_prefix(':').and_then(|start| start.parse::<usize>().ok())) {
                (all, Some(start)) if name == "@" && all.iter().all(|word| !word.is_loose) => {
                    all.iter().skip(start.saturating_sub(1)).cloned().collect()
                }
                _ if is_list => vec![Word { is_loose: true, ..Word::unknown(span) }],
                ([value], None) if value.is_known() => {
                    edit(&value.text, rest).map_or_else(unknown, |text| vec![Word::new(text, span)])
                }
                _ => unknown(),
            },
        }
    }

    pub(super) fn assign(&mut self, script: &Arc<Script>, node: Node) -> Outcome {
        let name = node.child_by_field_name("name").map_or("", |name| script.text(name));
        let appends = children(node).iter().any(|child| child.kind() == "+=");
        let mut values = self.state.variables.get(name).filter(|_| appends).map_or(Vec::new(), |all| all.to_vec());
        match node.child_by_field_name("value") {
            Some(array) if array.kind() == "array" => {
                parts(array).into_iter().for_each(|item| values.extend(self.words(script, item)));
            }
            Some(value) => {
                let mut fields = Fields { done: Vec::new(), open: values.pop() };
                fields.push(self.value(script, value));
                values = fields.finish();
            }
            None => values.push(Word::default()),
        }
        match name.split_once('[') {
            Some((array, _)) => self.set(array, Word { is_loose: true, ..Word::unknown(Span::NONE) }),
            None => self.set_all(name, values),
        }
        Outcome::status(None)
    }

    /// `export`, `local`, `unset` and the like.
    pub(super) fn declare(&mut self, script: &Arc<Script>, node: Node) -> Outcome {
        let keyword = node.child(0).map_or("", |keyword| keyword.kind());
        for part in parts(node) {
            let name = part.child_by_field_name("name").map_or(script.text(part), |name| script.text(name));
            if matches!(keyword, "local" | "declare" | "typeset") {
                self.state.locals.push(name.into());
            }
            match part.kind() {
                "variable_assignment" => drop(self.assign(script, part)),
                "variable_name" if keyword == "unset" => self.set_all(name, Vec::new()),
                "variable_name" if keyword == "local" => self.set(name, Word::unknown(Span::NONE)),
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
        match before.get(name) {
            Some(values) => self.set_all(name, values.to_vec()),
            None => drop(Arc::make_mut(&mut self.state.variables).remove(name)),
        }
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
            Some(files) => files.iter().map(|file| Word::new(file.to_string_lossy(), word.span)).collect(),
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

fn unescape(text: &str, is_special: impl Fn(char) -> bool) -> String {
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

/// What `${name#pattern}` and its kin make of a value.
fn edit(value: &str, operation: &str) -> Option<String> {
    if operation.contains(['$', '"', '\'', '\\', '?', '[']) || value.len() > 1000 {
        return None;
    }
    let fits = |pattern: &str, text: &str| condition::matches(pattern, text) == Some(true);
    let mut cuts = value.char_indices().map(|(at, _)| at).chain([value.len()]);
    let pattern = operation.trim_start_matches(['#', '%', '/', '^', ',']);
    let marks = operation.len() - pattern.len();
    // Only the first one or two marks are the operator: `${path%/*}` cuts at a slash.
    let doubled = operation.len() > 1 && operation.as_bytes()[0] == operation.as_bytes()[1];
    let (operator, pattern) = operation.split_at(marks.min(1 + usize::from(doubled)));
    Some(match operator {
        "#" => cuts.find(|&at| fits(pattern, &value[..at])).map_or(value, |at| &value[at..]).to_owned(),
        "##" => cuts.rfind(|&at| fits(pattern, &value[..at])).map_or(value, |at| &value[at..]).to_owned(),
        "%" => cuts.rfind(|&at| fits(pattern, &value[at..])).map_or(value, |at| &value[..at]).to_owned(),
        "%%" => cuts.find(|&at| fits(pattern, &value[at..])).map_or(value, |at| &value[..at]).to_owned(),
        "/" | "//" if !pattern.contains(['*', '#', '%']) => {
            let (from, to) = pattern.split_once('/').unwrap_or((pattern, ""));
            value.replacen(from, to, if operator == "/" { 1 } else { usize::MAX })
        }
        "^^" => value.to_uppercase(),
        ",," => value.to_lowercase(),
        _ => return None,
    })
}
