//! Scalars that are plain or in quotes.

use smol_str::SmolStr;

use super::{Flavor, Scanned, Scanner, TokenKind};
use crate::base::yaml::Style;
use crate::base::yaml::error::{Syntax, SyntaxError};

impl Scanner<'_> {
    pub(super) fn scan_plain_scalar(&mut self) -> Scanned<()> {
        let start = self.cursor.offset;
        let mut end = start;
        // The lines before the current one, folded. Most scalars have none, and are not copied.
        let mut earlier_lines = String::new();
        let mut line_start = start;
        let mut breaks = String::new();
        while !self.is_at_document_marker() && self.cursor.byte(0) != b'#' {
            let word_start = self.cursor.offset;
            while !self.is_at_end_of_word() {
                self.cursor.offset += 1;
            }
            if self.cursor.offset == word_start {
                break;
            }
            if !breaks.is_empty() {
                earlier_lines.push_str(&self.cursor.since(line_start)[..end - line_start]);
                fold(&mut earlier_lines, &breaks);
                line_start = word_start;
            }
            end = self.cursor.offset;
            let min_column = self.inner_column();
            breaks = self.scan_space_between_words(min_column)?;
            if self.cursor.offset == end || (!self.is_in_flow() && self.cursor.column() < min_column) {
                break;
            }
        }
        self.may_start_key = !breaks.is_empty();
        let last_line = &self.cursor.since(line_start)[..end - line_start];
        let text = if earlier_lines.is_empty() { SmolStr::new(last_line) } else { (earlier_lines + last_line).into() };
        self.push(TokenKind::Scalar { text, style: Style::Plain }, start..end);
        Ok(())
    }

    /// Between brackets, Go ends a word at `?`, and takes a colon before a bracket or a comma as text.
    fn is_at_end_of_word(&mut self) -> bool {
        match self.cursor.byte(0) {
            b':' => self.cursor.is_blank_or_end(1),
            b',' | b'[' | b']' | b'{' | b'}' => self.is_in_flow(),
            b'?' => self.is_in_flow() && !self.departs(),
            b'!'..=b'~' => false,
            _ => self.cursor.is_blank_or_end(0),
        }
    }

    /// Moves past blanks and line breaks, and gives the breaks. No tab may stand left of `min_column`.
    fn scan_space_between_words(&mut self, min_column: usize) -> Scanned<String> {
        let mut breaks = String::new();
        self.cursor.skip_blanks();
        while let Some(line_break) = self.cursor.take_break() {
            breaks.push_str(line_break);
            self.cursor.skip_spaces();
            if self.cursor.byte(0) == b'\t' && self.cursor.column() < min_column {
                return self.error(Syntax::TabInIndentation);
            }
            self.cursor.skip_blanks();
        }
        Ok(breaks)
    }

    pub(super) fn scan_quoted_scalar(&mut self) -> Scanned<()> {
        let start = self.cursor.offset;
        let quote = self.cursor.byte(0);
        let style = if quote == b'"' { Style::Double } else { Style::Single };
        let mut text = String::new();
        self.cursor.offset += 1;
        loop {
            if self.cursor.is_at_end() {
                return Err(SyntaxError::at(Syntax::UnclosedQuote, start));
            }
            if self.is_at_document_marker() {
                return Err(SyntaxError::at(Syntax::MarkerInQuotes, start));
            }
            if style == Style::Single && self.cursor.rest().starts_with("''") {
                self.cursor.offset += 2;
                text.push('\'');
            } else if self.cursor.take(quote) {
                self.push(TokenKind::Scalar { text: text.into(), style }, start..self.cursor.offset);
                return Ok(());
            } else if style == Style::Double && self.cursor.byte(0) == b'\\' {
                self.scan_escape(&mut text)?;
            } else if self.flavor != Flavor::Json && self.cursor.is_blank_or_end(0) {
                let blanks_start = self.cursor.offset;
                match self.scan_space_between_words(0)?.as_str() {
                    "" => text.push_str(self.cursor.since(blanks_start)),
                    breaks => fold(&mut text, breaks),
                }
            } else {
                let run_start = self.cursor.offset;
                self.cursor.offset += self.cursor.rest().ceil_char_boundary(1);
                self.cursor.take_while(|byte| byte.is_ascii_graphic() && byte != quote && byte != b'\\');
                text.push_str(self.cursor.since(run_start));
            }
        }
    }

    /// Go knows `\'`, which the standard does not have, and does not know `\/`, which it has.
    fn scan_escape(&mut self, text: &mut String) -> Scanned<()> {
        let start = self.cursor.offset;
        if self.cursor.is_break(1) {
            self.cursor.offset += 1;
            self.cursor.take_break();
            text.push_str(&self.scan_space_between_words(0)?);
            return Ok(());
        }
        let letter = self.cursor.byte(1);
        let character = match letter {
            b'0' => '\0',
            b'a' => '\u{7}',
            b'b' => '\u{8}',
            b't' | b'\t' => '\t',
            b'n' => '\n',
            b'v' => '\u{B}',
            b'f' => '\u{C}',
            b'r' => '\r',
            b'e' => '\u{1B}',
            b'N' => '\u{85}',
            b'_' => '\u{A0}',
            b'L' => '\u{2028}',
            b'P' => '\u{2029}',
            b' ' | b'"' | b'\'' | b'\\' => letter.into(),
            b'/' if self.flavor == Flavor::Json || self.departs() => '/',
            b'/' => return self.error(Syntax::EscapedSlash),
            b'u' if self.flavor == Flavor::Json => return self.scan_utf16_escapes(text),
            b'x' | b'u' | b'U' => {
                let code = self.scan_code_point()?;
                text.push(char::from_u32(code).ok_or(SyntaxError::at(Syntax::InvalidCodePoint, start))?);
                return Ok(());
            }
            _ => return self.error(Syntax::UnknownEscape),
        };
        self.cursor.offset += 2;
        text.push(character);
        Ok(())
    }

    /// Moves past `\x00`, `\u0000` or `\U00000000`.
    fn scan_code_point(&mut self) -> Scanned<u32> {
        let length = match self.cursor.byte(1) {
            b'x' => 2,
            b'u' => 4,
            _ => 8,
        };
        let digits = self.cursor.rest().get(2..2 + length).filter(|digits| !digits.starts_with('+'));
        let Some(code) = digits.and_then(|digits| u32::from_str_radix(digits, 16).ok()) else {
            return self.error(Syntax::MissingHexDigits);
        };
        self.cursor.offset += 2 + length;
        Ok(code)
    }

    /// In JSON two escapes may make one character. Go's `encoding/json` replaces a half that stands alone.
    fn scan_utf16_escapes(&mut self, text: &mut String) -> Scanned<()> {
        let mut units = Vec::new();
        while self.cursor.rest().starts_with("\\u") {
            units.push(self.scan_code_point()? as u16);
        }
        text.push_str(&String::from_utf16_lossy(&units));
        Ok(())
    }
}

/// One line break is a space, and of several the first is dropped. Unicode's own separators are kept.
fn fold(text: &mut String, breaks: &str) {
    match breaks.strip_prefix('\n') {
        Some("") => text.push(' '),
        Some(others) => text.push_str(others),
        None => text.push_str(breaks),
    }
}
