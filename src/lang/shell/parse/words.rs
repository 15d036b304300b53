//! Cuts a word into literal text, quotes and expansions.

use smol_str::SmolStr;

use super::{Parser, is_separator};
use crate::lang::shell::syntax::{Part, PartKind, RawWord};

/// Where a run of text stands, which decides what ends it and what is special in it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Context {
    Word,
    /// After `=~`, where brackets and bars belong to the word.
    Regex,
    DoubleQuotes,
    HereDocument,
    /// Between `[` and `]` in `${name[index]}`.
    Index,
    /// Up to the `}` of `${name:-word}`.
    Operand,
    Arithmetic,
}

impl Context {
    pub fn is_quoted(self) -> bool {
        matches!(self, Context::DoubleQuotes | Context::HereDocument)
    }

    /// Whether `byte` ends the text, given that no bracket is open.
    fn ends_at(self, byte: u8) -> bool {
        match self {
            Context::Word => is_separator(byte),
            Context::Regex => is_separator(byte) && !matches!(byte, b'(' | b'|' | b'<' | b'>'),
            Context::DoubleQuotes => byte == b'"',
            Context::HereDocument => false,
            Context::Index => byte == b']',
            Context::Operand => byte == b'}',
            Context::Arithmetic => byte == b')',
        }
    }

    /// The brackets that pair up inside the text.
    fn brackets(self) -> Option<(u8, u8)> {
        match self {
            Context::Word | Context::Regex | Context::Arithmetic => Some((b'(', b')')),
            Context::Index => Some((b'[', b']')),
            Context::DoubleQuotes | Context::HereDocument | Context::Operand => None,
        }
    }

    /// Whether a backslash before this character is taken out.
    fn escapes(self, character: char) -> bool {
        match self {
            Context::DoubleQuotes => matches!(character, '$' | '`' | '\\' | '\n' | '"'),
            Context::HereDocument => matches!(character, '$' | '`' | '\\' | '\n'),
            _ => true,
        }
    }
}

fn is_plain(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.' | b'/' | b':' | 0x80..)
}

impl Parser<'_> {
    pub(super) fn word(&mut self) -> Option<RawWord> {
        self.word_or_nothing().filter(|word| !word.bytes.is_empty())
    }

    pub(super) fn word_or_nothing(&mut self) -> Option<RawWord> {
        self.text_in(Context::Word)
    }

    /// Reads up to what ends the context, and leaves that to the caller.
    pub(super) fn text_in(&mut self, context: Context) -> Option<RawWord> {
        let start = self.at;
        let mut parts = Vec::with_capacity(1);
        self.read_parts(context, &mut parts)?;
        let has_braces = parts
            .iter()
            .any(|part| matches!(&part.kind, PartKind::Literal(text) if !part.is_quoted && text.contains('{')));
        Some(RawWord { bytes: start..self.at, parts, has_braces })
    }

    fn read_parts(&mut self, context: Context, parts: &mut Vec<Part>) -> Option<()> {
        let mut literal_start = self.at;
        let mut open_brackets = 0;
        loop {
            self.at += self.rest().iter().take_while(|byte| is_plain(**byte)).count();
            let Some(byte) = self.peek() else { break };
            if self.is_at_quote_or_expansion(context) {
                self.add_literal(literal_start, context, parts);
                self.read_quote_or_expansion(context, parts)?;
                literal_start = self.at;
                continue;
            }
            match context.brackets() {
                _ if byte == b'\\' => self.at += if self.rest().starts_with(b"\\\r\n") { 2 } else { 1 },
                Some((_, closing)) if byte == closing && open_brackets > 0 => open_brackets -= 1,
                Some((opening, _)) if byte == opening && open_brackets > 0 => open_brackets += 1,
                Some((opening, _)) if byte == opening && self.opens_bracket(context, literal_start) => {
                    open_brackets = 1
                }
                _ if open_brackets == 0 && context.ends_at(byte) => break,
                _ => {}
            }
            self.at = self.end.min(self.at + 1);
        }
        self.add_literal(literal_start, context, parts);
        (open_brackets == 0).then_some(())
    }

    /// In a word, a bracket belongs to a pattern such as `@(a|b)`, or to an array that `eval` is to assign.
    fn opens_bracket(&self, context: Context, literal_start: usize) -> bool {
        context != Context::Word || self.text[literal_start..self.at].ends_with(['?', '*', '+', '@', '!', '='])
    }

    fn is_at_quote_or_expansion(&self, context: Context) -> bool {
        match self.rest() {
            [b'`', ..] => true,
            [b'\'' | b'"', ..] | [b'$', b'\'' | b'"', ..] => !context.is_quoted(),
            [b'$', next, ..] => next.is_ascii_alphanumeric() || b"_({@*#?$!-".contains(next),
            [b'<' | b'>', b'(', ..] => context == Context::Word,
            _ => false,
        }
    }

    fn read_quote_or_expansion(&mut self, context: Context, parts: &mut Vec<Part>) -> Option<()> {
        let start = self.at;
        let mut is_quoted = true;
        let kind = if self.eat("\"\"") {
            PartKind::Literal(SmolStr::default())
        } else if self.eat("\"") || self.eat("$\"") {
            self.nested(|parser| parser.read_parts(Context::DoubleQuotes, parts))?;
            return self.expect("\"");
        } else if self.eat("'") {
            PartKind::Literal(self.until_quote(b'\'', false)?.into())
        } else if self.eat("$'") {
            PartKind::Literal(self.until_quote(b'\'', true)?.replace("\\n", "\n").replace("\\t", "\t").into())
        } else {
            is_quoted = context.is_quoted();
            self.expansion()?
        };
        parts.push(Part { bytes: start..self.at, is_quoted, kind });
        Some(())
    }

    /// The text before the closing `quote`, which is passed over too. Without one, the rest of the script is.
    pub(super) fn until_quote(&mut self, quote: u8, has_escapes: bool) -> Option<&str> {
        let start = self.at;
        while let Some(distance) = memchr::memchr2(quote, b'\\', self.rest()) {
            self.at += distance + 1;
            if self.text.as_bytes()[self.at - 1] == quote {
                return Some(&self.text[start..self.at - 1]);
            }
            self.at = self.end.min(self.at + usize::from(has_escapes));
        }
        self.at = self.end;
        None
    }

    /// Adds the text from `start` up to here.
    fn add_literal(&self, start: usize, context: Context, parts: &mut Vec<Part>) {
        if start == self.at {
            return;
        }
        let text = unescape(&self.text[start..self.at], context);
        if !text.is_empty() {
            parts.push(Part { bytes: start..self.at, is_quoted: context.is_quoted(), kind: PartKind::Literal(text) });
        }
    }
}

fn unescape(text: &str, context: Context) -> SmolStr {
    if !text.contains('\\') {
        return text.into();
    }
    let text = text.replace("\\\r\n", "\\\n");
    let mut plain = String::with_capacity(text.len());
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        match characters.next_if(|&next| character == '\\' && context.escapes(next)) {
            Some('\n') => {}
            escaped => plain.push(escaped.unwrap_or(character)),
        }
    }
    plain.into()
}
