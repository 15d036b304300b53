//! The three ways to write a scalar: plain, in quotes, and as a block.

use smol_str::SmolStr;

use super::Reader;
use crate::base::source::Span;
use crate::base::yaml::{Scalar, Style};

/// The bytes at which a plain scalar may end: 1 anywhere, 2 between brackets.
static STOPS: [u8; 256] = {
    let mut table = [0; 256];
    let stops = b"\n\t:#,[]{}?";
    let mut index = 0;
    while index < stops.len() {
        table[stops[index] as usize] = if index < 4 { 3 } else { 2 };
        index += 1;
    }
    table
};

impl<'a> Reader<'a> {
    fn scalar(&self, text: &str, style: Style, start: usize, end: usize) -> (Scalar, Span) {
        (Scalar::written(SmolStr::new(text), style), self.file.span(start..end))
    }

    fn starts_plain(&self, in_flow: bool) -> bool {
        match self.byte(self.at) {
            b'-' | b'.' if self.is_at_marker() => false,
            b'-' => !self.is_blank(self.at + 1),
            b':' | b'?' => !in_flow && !self.is_blank(self.at + 1),
            b',' | b'[' | b']' | b'{' | b'}' | b'#' | b'&' | b'*' | b'!' | b'|' | b'>' | b'\'' | b'"' | b'%' | b'@'
            | b'`' => false,
            _ => !self.is_blank(self.at),
        }
    }

    /// Moves past the words of a plain scalar on this line, and gives them.
    fn words(&mut self, in_flow: bool) -> Option<&'a str> {
        let start = self.at;
        let bytes = self.text.as_bytes();
        let mask = 1 + u8::from(in_flow);
        loop {
            let rest = &bytes[self.at..];
            self.at += rest.iter().position(|byte| STOPS[usize::from(*byte)] & mask != 0).unwrap_or(rest.len());
            match self.byte(self.at) {
                b'\t' | b'?' => return None,
                b':' if in_flow && STOPS[usize::from(self.byte(self.at + 1))] == 2 => return None,
                b':' if !self.is_blank(self.at + 1) => self.at += 1,
                b'#' if bytes[self.at - 1] != b' ' => self.at += 1,
                _ => return Some(self.text[start..self.at].trim_ascii_end()),
            }
        }
    }

    pub(super) fn plain_line(&mut self, in_flow: bool) -> Option<(Scalar, Span)> {
        let start = self.at;
        let text = self.starts_plain(in_flow).then(|| self.words(in_flow))??;
        Some(self.scalar(text, Style::Plain, start, start + text.len()))
    }

    /// It goes on over the lines that are indented past `outer`.
    pub(super) fn plain(&mut self, outer: usize) -> Option<(Scalar, Span)> {
        let start = self.at;
        let first = self.starts_plain(false).then(|| self.words(false))??;
        let mut folded = String::new();
        let mut end = start + first.len();
        while self.byte(self.at) == b'\n' {
            let breaks = self.breaks();
            if self.column() <= outer || self.byte(self.at) == b'#' {
                return Some(self.scalar(if folded.is_empty() { first } else { &folded }, Style::Plain, start, end));
            }
            if folded.is_empty() {
                folded.push_str(first);
            }
            fold(&mut folded, breaks);
            let from = self.at;
            let words = self.words(false)?;
            folded.push_str(words);
            end = from + words.len();
        }
        (self.byte(self.at) != b':')
            .then(|| self.scalar(if folded.is_empty() { first } else { &folded }, Style::Plain, start, end))
    }

    /// Moves past line breaks and the indentation after them, and counts them.
    fn breaks(&mut self) -> usize {
        let mut count = 0;
        while self.byte(self.at) == b'\n' {
            self.next_line();
            self.skip_spaces();
            count += 1;
        }
        count
    }

    pub(super) fn quoted(&mut self) -> Option<(Scalar, Span)> {
        let start = self.at;
        let quote = self.byte(self.at);
        let mut text = String::new();
        let (style, escape) = if quote == b'"' { (Style::Double, b'\\') } else { (Style::Single, quote) };
        self.at += 1;
        loop {
            let rest = &self.text[self.at..];
            let run = &rest[..memchr::memchr3(quote, escape, b'\n', rest.as_bytes())?];
            if self.is_at_marker() || run.starts_with('\t') {
                return None;
            }
            self.at += run.len();
            match (self.byte(self.at), self.byte(self.at + 1)) {
                (b'\n', _) => {
                    text.push_str(run.trim_end_matches([' ', '\t']));
                    let breaks = self.breaks();
                    fold(&mut text, breaks);
                }
                (b'\\', b'\n') => {
                    text.push_str(run);
                    self.at += 1;
                    text.extend(std::iter::repeat_n('\n', self.breaks() - 1));
                }
                (b'\\', _) | (b'\'', b'\'') => {
                    text.push_str(run);
                    text.push(self.escape()?);
                }
                _ => {
                    self.at += 1;
                    return Some(self.scalar(
                        if text.is_empty() {
                            run
                        } else {
                            text.push_str(run);
                            &text
                        },
                        style,
                        start,
                        self.at,
                    ));
                }
            }
        }
    }

    fn escape(&mut self) -> Option<char> {
        self.at += 2;
        let digits = match self.byte(self.at - 1) {
            b'n' => return Some('\n'),
            b't' => return Some('\t'),
            b'r' => return Some('\r'),
            b'\'' if self.byte(self.at - 2) == b'\'' => return Some('\''),
            same @ (b'"' | b'\\' | b' ') => return Some(same.into()),
            b'x' => 2,
            b'u' => 4,
            b'U' => 8,
            _ => return None,
        };
        let number = self.text.get(self.at..self.at + digits).filter(|number| !number.starts_with('+'))?;
        self.at += digits;
        char::from_u32(u32::from_str_radix(number, 16).ok()?)
    }

    /// It ends in the indentation of the first line that is not its own.
    pub(super) fn block_scalar(&mut self, outer: usize) -> Option<(Scalar, Span)> {
        let start = self.at;
        let is_folded = self.byte(self.at) == b'>';
        let chomping = self.byte(self.at + 1);
        self.at += 1 + usize::from(matches!(chomping, b'+' | b'-'));
        self.skip_spaces();
        if self.byte(self.at) == b'#' {
            self.at = self.line_end();
        }
        (self.byte(self.at) == b'\n').then(|| self.next_line())?;
        let (mut empty_lines, mut end, widest) = self.margin(usize::MAX)?;
        let indent = widest.max(outer).max(1);
        let mut text = String::new();
        let mut has_break = false;
        let mut was_indented = false;
        while self.at - self.line == indent && self.at < self.text.len() {
            let is_indented = self.is_blank(self.at);
            if is_folded && has_break && !was_indented && !is_indented {
                fold(&mut text, empty_lines + 1);
            } else {
                text.extend(std::iter::repeat_n('\n', empty_lines + usize::from(has_break)));
            }
            let line_end = self.line_end();
            text.push_str(&self.text[self.at..line_end]);
            self.at = line_end;
            was_indented = is_indented;
            has_break = line_end < self.text.len();
            if has_break {
                self.next_line();
            }
            (empty_lines, end, _) = self.margin(indent)?;
        }
        let kept = match chomping {
            b'-' => 0,
            // kustomize may lengthen it, which the full parser notes.
            b'+' if self.byte(self.at) == b'#' => return None,
            b'+' => usize::from(has_break) + empty_lines,
            _ => usize::from(has_break),
        };
        text.extend(std::iter::repeat_n('\n', kept));
        Some(self.scalar(&text, if is_folded { Style::Folded } else { Style::Block }, start, end))
    }

    /// Moves past empty lines and up to `indent` spaces. Gives their number, their end, and the widest margin.
    fn margin(&mut self, indent: usize) -> Option<(usize, usize, usize)> {
        let mut lines = 0;
        let mut end = self.at;
        let mut widest = 0;
        loop {
            let from = self.at;
            self.skip_spaces();
            self.at = self.at.min(self.line.saturating_add(indent).max(from));
            widest = widest.max(self.at - self.line);
            match self.byte(self.at) {
                b'\t' if self.at - self.line < indent => return None,
                b'\n' => self.next_line(),
                _ => return Some((lines, end, widest)),
            }
            lines += 1;
            end = self.at;
        }
    }
}

/// One line break is a space, and of several the first is dropped.
fn fold(text: &mut String, breaks: usize) {
    match breaks {
        1 => text.push(' '),
        _ => text.extend(std::iter::repeat_n('\n', breaks - 1)),
    }
}
