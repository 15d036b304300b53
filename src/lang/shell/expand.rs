//! Turns words into arguments: quotes, variables, substitutions and splitting.

use std::sync::Arc;

use super::braces::{self, Piece};
use super::run::{MAX_VALUE_BYTES, Shell};
use super::syntax::{HereDocument, Part, PartKind, RawWord, Statement};
use super::{Stream, UNKNOWN, Word, condition};
use crate::base::source::{File, Span, path};

/// The arguments that words become.
#[derive(Default)]
pub(super) struct Fields {
    done: Vec<Word>,
    open: Option<Word>,
}

impl Fields {
    fn push(&mut self, piece: Word) {
        match &mut self.open {
            Some(open) => *open = concatenated(std::mem::take(open), piece),
            None => self.open = Some(piece),
        }
    }

    /// Adds a value that is not quoted, in which each of `separators` ends an argument.
    pub fn push_split(&mut self, value: &Word, separators: &str) {
        for (index, text) in value.text.split(|character| separators.contains(character)).enumerate() {
            if index > 0 {
                self.end();
            }
            if !text.is_empty() {
                let content = value.content.clone().filter(|_| text.len() == value.text.len());
                self.push(Word { text: text.to_owned(), span: value.span, is_loose: text == UNKNOWN, content });
            }
        }
    }

    fn end(&mut self) {
        if let Some(word) = self.open.take() {
            self.done.push(word);
        }
    }

    pub fn finish(mut self) -> Vec<Word> {
        self.end();
        self.done
    }
}

pub(super) fn concatenated(mut start: Word, end: Word) -> Word {
    if start.text.len() > MAX_VALUE_BYTES {
        return Word::unknown(start.span);
    }
    if end.text.is_empty() {
        return Word { span: start.span.or(end.span), ..start };
    }
    if start.text.is_empty() {
        return end;
    }
    start.text.push_str(&end.text);
    // `-f=<(…)` and `--values=$file` still name what their last part names.
    Word { content: end.content.filter(|_| start.text.starts_with('-')), is_loose: false, ..start }
}

impl Shell<'_> {
    pub(super) fn words(&mut self, file: &Arc<File>, words: &[RawWord]) -> Vec<Word> {
        let mut fields = Fields { done: Vec::with_capacity(words.len()), open: None };
        for word in words {
            if word.has_braces {
                self.nested(file.span(word.bytes.clone()), |shell| shell.expand_braces(file, word, &mut fields));
            } else {
                self.expand(file, word, false, &mut fields);
            }
            fields.end();
        }
        fields.done
    }

    fn expand_braces(&mut self, file: &Arc<File>, word: &RawWord, fields: &mut Fields) {
        let Some(alternatives) = braces::expand(word) else {
            return fields.push(Word::unknown(file.span(word.bytes.clone())));
        };
        for pieces in alternatives {
            self.count_steps(pieces.len());
            for piece in pieces {
                match piece {
                    Piece::Bare(text, part) => fields.push(Word::new(text, file.span(part.bytes.clone()))),
                    Piece::Opaque(part) => self.expand_part(file, part, part.is_quoted, fields),
                }
            }
            fields.end();
        }
    }

    /// Expands a word where nothing is split, as in an assignment.
    pub(super) fn value(&mut self, file: &Arc<File>, word: &RawWord) -> Word {
        let mut fields = Fields::default();
        self.expand(file, word, true, &mut fields);
        match fields.open.take_if(|_| fields.done.is_empty()) {
            Some(only) => Word { is_loose: false, ..only },
            None => joined(fields.finish(), file.span(word.bytes.clone())),
        }
    }

    /// For a word whose value is of no use.
    pub(super) fn run_substitutions(&mut self, file: &Arc<File>, word: &RawWord) {
        if !word.is_pure() {
            self.value(file, word);
        }
    }

    pub(super) fn here_document(&mut self, file: &Arc<File>, document: &HereDocument) -> Word {
        let mut word = Word { span: file.span(document.body.bytes.clone()), ..self.value(file, &document.body) };
        if document.strips_tabs {
            word.text = word.text.split_inclusive('\n').map(|line| line.trim_start_matches('\t')).collect();
        }
        word
    }

    fn expand(&mut self, file: &Arc<File>, word: &RawWord, is_one_word: bool, fields: &mut Fields) {
        self.nested(file.span(word.bytes.clone()), |shell| {
            for part in &word.parts {
                shell.expand_part(file, part, is_one_word || part.is_quoted, fields);
            }
        });
        self.count_steps(word.parts.len().saturating_sub(1));
    }

    fn expand_part(&mut self, file: &Arc<File>, part: &Part, is_quoted: bool, fields: &mut Fields) {
        let span = file.span(part.bytes.clone());
        match &part.kind {
            PartKind::Literal(text) => {
                fields.push(Word { is_loose: !is_quoted && text == UNKNOWN, ..Word::new(text.as_str(), span) });
            }
            PartKind::Expansion(expansion) if is_quoted && expansion.is_joined => {
                let items = self.parameter(file, expansion, span);
                let separator: String = self.separators().chars().take(1).collect();
                fields.push(joined_with(items, &separator, span));
            }
            PartKind::Expansion(expansion) if !is_quoted && let Some(word) = self.chosen_operand(expansion, span) => {
                self.expand_operand(file, word, fields);
            }
            PartKind::Expansion(expansion) => match self.first_value(expansion) {
                Some(value) if is_quoted => fields.push(value.clone()),
                _ => {
                    for (index, value) in self.parameter(file, expansion, span).into_iter().enumerate() {
                        // Each item of an array is an argument.
                        if index > 0 {
                            fields.end();
                        }
                        self.push_value(value, is_quoted, fields);
                    }
                }
            },
            PartKind::Output(block) => {
                let value = match self.output_of_block(file, block) {
                    Stream::Text(word) => Word::new(word.text.trim_end_matches('\n'), span),
                    // People put a comment between backquotes, to have one inside a long command.
                    _ if block.is_empty() => Word::new("", span),
                    output => standing_for(output, span),
                };
                self.push_value(value, is_quoted, fields);
            }
            PartKind::Process(block) => fields.push(standing_for(self.output_of_block(file, block), span)),
            PartKind::Arithmetic(arithmetic) => {
                self.arithmetic(file, arithmetic);
                fields.push(Word::unknown(span));
            }
        }
    }

    /// In `${name:+--set "a=b c"}`, only the space outside the quotes ends an argument.
    fn expand_operand(&mut self, file: &Arc<File>, word: &RawWord, fields: &mut Fields) {
        self.count_steps(word.parts.len());
        for part in &word.parts {
            match &part.kind {
                PartKind::Literal(text) if !part.is_quoted => {
                    self.push_value(Word::new(text.as_str(), file.span(part.bytes.clone())), false, fields);
                }
                _ => self.expand_part(file, part, part.is_quoted, fields),
            }
        }
    }

    fn output_of_block(&mut self, file: &Arc<File>, block: &[Statement]) -> Stream {
        self.output_of(|shell| shell.sequence(file, block, &Stream::Unknown))
    }

    fn push_value(&self, value: Word, is_quoted: bool, fields: &mut Fields) {
        if is_quoted { fields.push(value) } else { fields.push_split(&value, self.separators()) }
    }

    /// The characters at which a value outside quotes is split into arguments.
    pub(super) fn separators(&self) -> &str {
        self.variable("IFS").filter(|own| !own.contains(UNKNOWN)).unwrap_or(" \t\n")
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

/// A word whose text is not known, and which remembers the stream that it holds or names.
fn standing_for(content: Stream, span: Span) -> Word {
    Word { content: Some(Arc::new(content)), ..Word::unknown(span) }
}

pub(super) fn joined(words: Vec<Word>, span: Span) -> Word {
    joined_with(words, " ", span)
}

fn joined_with(mut words: Vec<Word>, separator: &str, span: Span) -> Word {
    match words.len() {
        1 => Word { is_loose: false, ..words.remove(0) },
        _ => Word::new(words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(separator), span),
    }
}
