//! A position in YAML text, and YAML's idea of blanks and line breaks.

use std::ops::Range;

pub struct Cursor<'a> {
    /// Ends where the scanned range ends.
    text: &'a str,
    pub offset: usize,
    pub line_start: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str, range: Range<usize>) -> Cursor<'a> {
        Cursor { text: &text[..range.end], offset: range.start, line_start: range.start }
    }

    /// The byte that lies `ahead` of the cursor, or zero past the end.
    pub fn byte(&self, ahead: usize) -> u8 {
        self.text.as_bytes().get(self.offset + ahead).copied().unwrap_or(0)
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.offset..]
    }

    /// The text from `start` up to the cursor.
    pub fn since(&self, start: usize) -> &'a str {
        &self.text[start..self.offset]
    }

    /// Counted from 0, in bytes. Only ASCII precedes a token whose column matters.
    pub fn column(&self) -> usize {
        self.offset - self.line_start
    }

    pub fn is_at_end(&self) -> bool {
        self.offset >= self.text.len()
    }

    pub fn starts_line_with(&self, prefix: &str) -> bool {
        self.offset == self.line_start && self.rest().starts_with(prefix)
    }

    pub fn is_blank(&self, ahead: usize) -> bool {
        matches!(self.byte(ahead), b' ' | b'\t')
    }

    /// The line break that lies `ahead`: its length, and what it becomes in a scalar. YAML 1.1 has five.
    fn line_break(&self, ahead: usize) -> Option<(usize, &'static str)> {
        match self.text.as_bytes().get(self.offset + ahead..)? {
            [b'\n', ..] => Some((1, "\n")),
            [b'\r', b'\n', ..] | [0xC2, 0x85, ..] => Some((2, "\n")),
            [b'\r', ..] => Some((1, "\n")),
            [0xE2, 0x80, 0xA8, ..] => Some((3, "\u{2028}")),
            [0xE2, 0x80, 0xA9, ..] => Some((3, "\u{2029}")),
            _ => None,
        }
    }

    pub fn is_break(&self, ahead: usize) -> bool {
        self.line_break(ahead).is_some()
    }

    pub fn is_break_or_end(&self, ahead: usize) -> bool {
        self.offset + ahead >= self.text.len() || self.is_break(ahead)
    }

    pub fn is_blank_or_end(&self, ahead: usize) -> bool {
        self.is_blank(ahead) || self.is_break_or_end(ahead)
    }

    /// Moves past a line break, if there is one, and gives it as a scalar would hold it.
    pub fn take_break(&mut self) -> Option<&'static str> {
        let (length, text) = self.line_break(0)?;
        self.offset += length;
        self.line_start = self.offset;
        Some(text)
    }

    /// Moves past the bytes that `accepts` takes, and gives them. It must treat all non-ASCII bytes alike.
    pub fn take_while(&mut self, accepts: impl Fn(u8) -> bool) -> &'a str {
        let start = self.offset;
        self.offset += self.rest().bytes().take_while(|byte| accepts(*byte)).count();
        self.since(start)
    }

    /// Moves past `byte` if it is next.
    pub fn take(&mut self, byte: u8) -> bool {
        let is_next = self.byte(0) == byte;
        self.offset += usize::from(is_next);
        is_next
    }

    pub fn skip_spaces(&mut self) {
        self.take_while(|byte| byte == b' ');
    }

    pub fn skip_blanks(&mut self) {
        self.take_while(|byte| matches!(byte, b' ' | b'\t'));
    }

    pub fn skip_to_line_end(&mut self) {
        while !self.is_break_or_end(0) {
            self.offset += 1;
        }
    }

    /// The mark takes up no column.
    pub fn skip_byte_order_mark(&mut self) -> bool {
        let has_mark = self.rest().starts_with('\u{FEFF}');
        if has_mark {
            self.offset += '\u{FEFF}'.len_utf8();
            self.line_start = self.offset;
        }
        has_mark
    }
}
