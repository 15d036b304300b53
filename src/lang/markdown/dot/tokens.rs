//! Splits DOT text into tokens.

use crate::base::source::Span;
use crate::lang::markdown::diagram::Source;

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub text: &'a str,
    pub kind: TokenKind,
    pub span: Span,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TokenKind {
    /// A name, a number, a quoted string or an HTML string. The grammar calls all of them an ID.
    Id,
    Punctuation,
    /// White space or a comment.
    Ignored,
}

impl<'a> Token<'a> {
    /// The text of an ID without its quotes or angle brackets.
    pub fn value(self) -> &'a str {
        let html = self.text.strip_prefix('<').and_then(|rest| rest.strip_suffix('>'));
        html.unwrap_or(self.text.trim_matches('"'))
    }
}

/// The IDs and punctuation of `source`.
pub fn tokenize<'a>(source: &Source<'a>) -> Vec<Token<'a>> {
    let mut tokens = Vec::new();
    let mut offset = 0;
    while let Some((kind, length)) = first_token(&source.text[offset..]) {
        let range = offset..offset + length;
        if kind != TokenKind::Ignored {
            tokens.push(Token { text: &source.text[range.clone()], kind, span: source.span(range) });
        }
        offset += length;
    }
    tokens
}

/// The kind and length of the token that `text` starts with. An unclosed token runs to the end.
fn first_token(text: &str) -> Option<(TokenKind, usize)> {
    let first = text.chars().next()?;
    Some(match first {
        _ if first.is_whitespace() => (TokenKind::Ignored, first.len_utf8()),
        _ if first == '#' || text.starts_with("//") => (TokenKind::Ignored, length_through(text, "\n")),
        _ if text.starts_with("/*") => (TokenKind::Ignored, length_through(text, "*/")),
        _ if text.starts_with("->") || text.starts_with("--") => (TokenKind::Punctuation, 2),
        '"' => (TokenKind::Id, quoted_length(text)),
        '<' => (TokenKind::Id, html_length(text)),
        _ if is_name_character(first) || first == '-' => (TokenKind::Id, name_length(text)),
        _ => (TokenKind::Punctuation, first.len_utf8()),
    })
}

fn quoted_length(text: &str) -> usize {
    let mut later_quotes = text.match_indices('"').skip(1).map(|(offset, _)| offset);
    let closing = later_quotes.find(|&offset| !text[..offset].ends_with('\\'));
    closing.map_or(text.len(), |offset| offset + 1)
}

/// An HTML string ends where its angle brackets balance.
fn html_length(text: &str) -> usize {
    let mut depth = 0;
    for (offset, c) in text.char_indices() {
        match c {
            '<' => depth += 1,
            '>' if depth == 1 => return offset + 1,
            '>' => depth -= 1,
            _ => {}
        }
    }
    text.len()
}

/// Graphviz needs quotes around a name with a hyphen, but an author who omits them means one name.
fn name_length(text: &str) -> usize {
    for (offset, c) in text.char_indices().skip(1) {
        let is_inner_hyphen = c == '-' && text[offset + 1..].starts_with(is_name_character);
        if !is_name_character(c) && !is_inner_hyphen {
            return offset;
        }
    }
    text.len()
}

fn is_name_character(c: char) -> bool {
    c.is_alphanumeric() || "_.".contains(c)
}

/// The length of `text` up to and with the first `end`, or else all of it.
fn length_through(text: &str, end: &str) -> usize {
    text.find(end).map_or(text.len(), |found| found + end.len())
}
