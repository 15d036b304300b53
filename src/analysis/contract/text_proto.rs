//! Reads protobuf's text format without a descriptor, which the protobuf crates cannot do.
//!
//! A message becomes a map, and a field that stands several times a list.

use crate::base::source::Span;
use crate::base::yaml::{Node, Scalar};

const MAX_DEPTH: usize = 100;

/// Every node gets `span`. The error says what was expected on which line.
pub fn parse(text: &str, span: Span) -> Result<Node, String> {
    let mut parser = Parser { rest: text, span };
    parser.message(None, 0).map_err(|expected| {
        format!("expected {expected} on line {}", text[..text.len() - parser.rest.len()].matches('\n').count() + 1)
    })
}

struct Parser<'a> {
    rest: &'a str,
    span: Span,
}

impl<'a> Parser<'a> {
    fn peek(&mut self) -> Option<char> {
        self.rest = self.rest.trim_start();
        while self.rest.starts_with('#') {
            self.rest = self.rest.split_once('\n').map_or("", |(_, rest)| rest).trim_start();
        }
        self.rest.chars().next()
    }

    fn eat(&mut self, sign: char) -> bool {
        let is_next = self.peek() == Some(sign);
        self.rest = &self.rest[usize::from(is_next)..];
        is_next
    }

    fn word(&mut self, signs: &str) -> &'a str {
        self.peek();
        let end = self.rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_' && !signs.contains(c));
        let (word, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        self.rest = rest;
        word
    }

    fn message(&mut self, close: Option<char>, depth: usize) -> Result<Node, &'static str> {
        let mut message = Node::map(Vec::new(), self.span);
        while !close.map_or(self.peek().is_none(), |close| self.eat(close)) {
            let is_extension = self.eat('[');
            let name = self.word(if is_extension { "./" } else { "" });
            if !is_identifier(name) || (is_extension && !self.eat(']')) {
                return Err(if self.rest.is_empty() && close.is_some() {
                    "a closing bracket"
                } else {
                    "a field's name"
                });
            }
            let has_colon = self.eat(':');
            let value = if self.eat('[') { self.list(has_colon, depth)? } else { self.value(has_colon, depth)? };
            let fields = message.make_map(&[], self.span);
            match fields.get_mut(name) {
                Some(earlier) => {
                    if earlier.as_list().is_none() {
                        *earlier = Node::list(vec![earlier.clone()], self.span);
                    }
                    let more = value.as_list().unwrap_or(std::slice::from_ref(&value));
                    if let Some(items) = earlier.as_list_mut() {
                        items.extend_from_slice(more);
                    }
                }
                None => fields.set(name, value),
            }
            let _ = self.eat(',') || self.eat(';');
        }
        Ok(message)
    }

    fn list(&mut self, has_colon: bool, depth: usize) -> Result<Node, &'static str> {
        let mut items = Vec::new();
        while !self.eat(']') {
            if !items.is_empty() && !self.eat(',') {
                return Err("`,` or `]`");
            }
            items.push(self.value(has_colon, depth)?);
        }
        Ok(Node::list(items, self.span))
    }

    fn value(&mut self, has_colon: bool, depth: usize) -> Result<Node, &'static str> {
        if let Some((_, close)) = [('{', '}'), ('<', '>')].into_iter().find(|(open, _)| self.eat(*open)) {
            return if depth < MAX_DEPTH { self.message(Some(close), depth + 1) } else { Err("less nesting") };
        }
        if !has_colon {
            return Err("`:` or `{`");
        }
        if matches!(self.peek(), Some('"' | '\'')) {
            return self.strings();
        }
        let word = self.word("+-.");
        let digits = word.strip_prefix('-').unwrap_or(word);

        let is_number = digits.trim_end_matches(['f', 'F']).parse::<f64>().is_ok()
            || digits.to_lowercase().strip_prefix("0x").is_some_and(|hex| u64::from_str_radix(hex, 16).is_ok());
        if is_number || is_identifier(digits) {
            Ok(Node::scalar(Scalar::plain(word), self.span))
        } else {
            Err("a value")
        }
    }

    /// Strings that follow one another are one.
    fn strings(&mut self) -> Result<Node, &'static str> {
        let mut text = String::new();
        while let Some(quote @ ('"' | '\'')) = self.peek() {
            let mut chars = self.rest[1..].chars();
            loop {
                match chars.next().filter(|c| *c != '\n').ok_or("a closing quote")? {
                    c if c == quote => break,
                    '\\' => text.extend(chars.next().map(unescape)),
                    c => text.push(c),
                }
            }
            self.rest = chars.as_str();
        }
        Ok(Node::string(text, self.span))
    }
}

fn unescape(escaped: char) -> char {
    match escaped {
        'n' => '\n',
        't' => '\t',
        other => other,
    }
}

fn is_identifier(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
}
