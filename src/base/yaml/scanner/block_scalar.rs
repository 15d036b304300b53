//! Scalars that start with `|` or `>`.

use super::{Scanned, Scanner, TokenKind};
use crate::base::yaml::Style;
use crate::base::yaml::error::Syntax;

/// What becomes of the line breaks at the end.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Chomping {
    Strip,
    Clip,
    Keep,
}

/// The empty lines before a line of text, or after the last one.
struct EmptyLines {
    breaks: String,
    end: usize,
    widest_indentation: usize,
}

impl Scanner<'_> {
    pub(super) fn scan_block_scalar(&mut self) -> Scanned<()> {
        let start = self.cursor.offset;
        let style = if self.cursor.byte(0) == b'>' { Style::Folded } else { Style::Block };
        self.cursor.offset += 1;
        let (chomping, stated_indent) = self.scan_block_header()?;
        let mut empty = self.scan_empty_lines(stated_indent)?;
        let indent = stated_indent.unwrap_or(empty.widest_indentation.max(self.inner_column()).max(1));

        let mut text = String::new();
        let mut last_break = None;
        let mut was_indented = false;
        while self.cursor.column() == indent && !self.cursor.is_at_end() {
            let is_indented = self.cursor.is_blank(0);
            let is_folded = style == Style::Folded && last_break == Some("\n") && !was_indented && !is_indented;
            if !is_folded {
                text.extend(last_break);
            } else if empty.breaks.is_empty() {
                text.push(' ');
            }
            text.push_str(&empty.breaks);
            let line_start = self.cursor.offset;
            self.cursor.skip_to_line_end();
            text.push_str(self.cursor.since(line_start));
            last_break = self.take_block_break();
            was_indented = is_indented;
            empty = self.scan_empty_lines(Some(indent))?;
        }
        if chomping != Chomping::Strip {
            text.extend(last_break);
        }
        if chomping == Chomping::Keep {
            text.push_str(&empty.breaks);
            // kustomize may lengthen it.
            self.has_departed |= self.cursor.byte(0) == b'#';
        }
        self.push(TokenKind::Scalar { text: text.into(), style }, start..empty.end);
        Ok(())
    }

    /// The two indicators, in either order, and the rest of the line. Gives the column of the text if it is stated.
    fn scan_block_header(&mut self) -> Scanned<(Chomping, Option<usize>)> {
        let mut chomping = Chomping::Clip;
        let mut indent = None;
        loop {
            match self.cursor.byte(0) {
                b'+' if chomping == Chomping::Clip => chomping = Chomping::Keep,
                b'-' if chomping == Chomping::Clip => chomping = Chomping::Strip,
                b'0' if indent.is_none() => return self.error(Syntax::ZeroIndentation),
                digit @ b'1'..=b'9' if indent.is_none() => {
                    indent = Some(self.indents.last().unwrap_or(&0) + usize::from(digit - b'0'));
                }
                _ => break,
            }
            self.cursor.offset += 1;
        }
        self.finish_line()?;
        Ok((chomping, indent))
    }

    /// Moves past empty lines and the indentation of the next line, of which `indent` is the most.
    fn scan_empty_lines(&mut self, indent: Option<usize>) -> Scanned<EmptyLines> {
        let mut empty = EmptyLines { breaks: String::new(), end: self.cursor.offset, widest_indentation: 0 };
        let indent = indent.unwrap_or(usize::MAX);
        loop {
            while self.cursor.column() < indent && self.cursor.take(b' ') {}
            empty.widest_indentation = empty.widest_indentation.max(self.cursor.column());
            if self.cursor.column() < indent && self.cursor.byte(0) == b'\t' {
                return self.error(Syntax::TabInBlockScalar);
            }
            let Some(line_break) = self.take_block_break() else { return Ok(empty) };
            empty.breaks.push_str(line_break);
            empty.end = self.cursor.offset;
        }
    }

    /// A line break, be it the one that the tool adds to an unfinished last line.
    fn take_block_break(&mut self) -> Option<&'static str> {
        if !self.cursor.is_at_end() || self.cursor.column() == 0 {
            return self.cursor.take_break();
        }
        self.has_departed = true;
        self.cursor.line_start = self.cursor.offset;
        self.adds_final_break.then_some("\n")
    }
}
