//! Parses a script by bash's grammar, in one pass that never goes back.
//!
//! A method that meets a syntax error gives None. The nearest block then takes the statement as unreadable, and reads
//! on after it.

mod commands;
mod compound;
mod conditions;
mod expansions;
mod redirects;
#[cfg(test)]
mod tests;
mod words;

use smol_str::SmolStr;

use super::syntax::{Block, Connector, Kind, Statement};
use redirects::PendingDocument;

/// How deeply blocks, quotes and expansions may nest. Real scripts stay below a third of this.
const MAX_NESTING: usize = 50;
/// The keywords that end a block.
const CLOSERS: [&str; 8] = ["then", "elif", "else", "fi", "do", "done", "esac", "}"];

struct Parser<'a> {
    text: &'a str,
    at: usize,
    /// Where the text that is being read ends: the script, a here-document, or a command in backquotes.
    end: usize,
    depth: usize,
    /// Set past [`MAX_NESTING`], until the outermost statement has been given up.
    is_too_deep: bool,
    /// The here-documents whose bodies follow the current line.
    pending: Vec<PendingDocument>,
    /// The variables that are assigned so far, and the counts of two builtins. Loops and functions take their share.
    assigned: Vec<SmolStr>,
    shifts: usize,
    returns: usize,
    failing_returns: usize,
}

pub fn script(text: &str) -> Block {
    let mut parser = Parser {
        text,
        at: 0,
        end: text.len(),
        depth: 0,
        is_too_deep: false,
        pending: Vec::new(),
        assigned: Vec::new(),
        shifts: 0,
        returns: 0,
        failing_returns: 0,
    };
    let mut statements = parser.block();
    while parser.peek().is_some() {
        // It closes a block that nothing has opened.
        let start = parser.at;
        parser.at += parser.keyword().map_or(1, str::len);
        statements.push(Statement::new(start..parser.at, Kind::Unreadable));
        statements.extend(parser.block());
    }
    statements
}

/// Whether this byte ends a word that is not quoted.
fn is_separator(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n' | b';' | b'&' | b'|' | b'(' | b')' | b'<' | b'>')
}

/// The length of the name of a variable that `text` starts with.
fn name_length(text: &[u8]) -> usize {
    if text.first().is_some_and(u8::is_ascii_digit) {
        return 0;
    }
    text.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count()
}

impl<'a> Parser<'a> {
    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..self.end]
    }

    fn peek(&self) -> Option<u8> {
        self.rest().first().copied()
    }

    fn eat(&mut self, token: &str) -> bool {
        let is_next = self.rest().starts_with(token.as_bytes());
        if is_next {
            self.at += token.len();
        }
        is_next
    }

    fn expect(&mut self, token: &str) -> Option<()> {
        (!self.is_too_deep && self.eat(token)).then_some(())
    }

    /// The next word, if it is short enough to be a keyword.
    fn keyword(&self) -> Option<&'a str> {
        let length = self.rest().iter().take("function".len() + 1).take_while(|byte| !is_separator(**byte)).count();
        self.text.get(self.at..self.at + length).filter(|word| !word.is_empty())
    }

    fn eat_keyword(&mut self, keyword: &str) -> bool {
        !self.is_too_deep && self.keyword() == Some(keyword) && self.eat(keyword)
    }

    fn expect_keyword(&mut self, keyword: &str) -> Option<()> {
        self.eat_keyword(keyword).then_some(())
    }

    /// Passes over blanks, continued lines and a comment. A carriage return counts as a blank.
    fn skip_blanks(&mut self) {
        loop {
            self.at += match self.rest() {
                [b' ' | b'\t' | b'\r', ..] => 1,
                [b'\\', b'\n', ..] => 2,
                [b'\\', b'\r', b'\n', ..] => 3,
                comment @ [b'#', ..] => memchr::memchr(b'\n', comment).unwrap_or(comment.len()),
                _ => return,
            };
        }
    }

    /// Passes over line breaks too, and reads the here-documents that follow them.
    fn skip_lines(&mut self) {
        self.skip_blanks();
        while self.eat("\n") {
            self.read_pending_documents();
            self.skip_blanks();
        }
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.is_too_deep |= self.depth >= MAX_NESTING;
        if self.is_too_deep {
            return None;
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Reads the text up to `end` as if the script ended there. None unless all of it is read.
    fn up_to<T>(&mut self, end: usize, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let outer_end = std::mem::replace(&mut self.end, end);
        let outer_pending = std::mem::take(&mut self.pending);
        let result = self.nested(read).filter(|_| self.at == end && !self.is_too_deep);
        self.at = end;
        self.end = outer_end;
        self.pending = outer_pending;
        result
    }

    /// Reads statements up to what closes a block, and leaves that to the caller.
    fn block(&mut self) -> Block {
        // Most blocks hold one statement, and a vector would make room for four.
        let mut statements = Vec::with_capacity(1);
        loop {
            self.skip_lines();
            if self.is_at_end_of_block() {
                return statements;
            }
            let start = self.at;
            match self.and_or().filter(|_| self.end_statement()) {
                Some(statement) => statements.push(statement),
                None if self.is_too_deep && self.depth > 0 => return statements,
                None if self.is_too_deep => statements.push(self.give_up_line(start)),
                None => statements.push(self.give_up_statement(start)),
            }
        }
    }

    fn is_at_end_of_block(&self) -> bool {
        matches!(self.rest(), [] | [b')', ..] | [b';', b';' | b'&', ..])
            || self.keyword().is_some_and(|keyword| CLOSERS.contains(&keyword))
    }

    /// Passes over the `;` or `&` after a statement. False if the statement goes on with something else.
    fn end_statement(&mut self) -> bool {
        self.skip_blanks();
        self.peek() == Some(b'\n') || self.is_at_end_of_block() || self.eat(";") || self.eat("&")
    }

    fn give_up_line(&mut self, start: usize) -> Statement {
        self.is_too_deep = false;
        self.at += memchr::memchr(b'\n', self.rest()).unwrap_or(self.rest().len());
        Statement::new(start..self.at, Kind::TooDeep)
    }

    /// Passes over the rest of a statement that has a syntax error, but not over the end of the block around it.
    fn give_up_statement(&mut self, start: usize) -> Statement {
        let mut open_brackets = 0;
        let is_left_open = self.is_at_end_of_block();
        while let Some(byte) = self.peek().filter(|_| !is_left_open) {
            match byte {
                b'\n' => break,
                b';' | b')' if open_brackets == 0 && self.at > start => break,
                b'(' => open_brackets += 1,
                b')' => open_brackets -= 1,
                _ => {}
            }
            let before = self.at;
            if is_separator(byte) || self.word().is_none() {
                self.at = self.text.ceil_char_boundary(self.at.max(before + 1));
            }
            self.skip_blanks();
        }
        let statement = Statement::new(start..self.at, Kind::Unreadable);
        self.end_statement();
        statement
    }

    fn and_or(&mut self) -> Option<Statement> {
        let first = self.negated_pipeline()?;
        let mut rest = Vec::new();
        loop {
            self.skip_blanks();
            let connector = match self.rest() {
                [b'&', b'&', ..] => Connector::And,
                [b'|', b'|', ..] => Connector::Or,
                _ => break,
            };
            self.at += 2;
            self.skip_lines();
            rest.push((connector, self.negated_pipeline()?));
        }
        if rest.is_empty() {
            return Some(first);
        }
        Some(Statement::new(first.bytes.start..self.at, Kind::AndOr(Box::new(first), rest)))
    }

    fn negated_pipeline(&mut self) -> Option<Statement> {
        let start = self.at;
        let mut is_negated = false;
        loop {
            if self.eat_keyword("!") {
                is_negated = !is_negated;
            } else if self.rest().starts_with(b"time -") || !self.eat_keyword("time") {
                // With flags, `time` is followed as the program of that name.
                break;
            }
            self.skip_blanks();
        }
        let pipeline = self.pipeline()?;
        Some(if is_negated { Statement::new(start..self.at, Kind::Not(Box::new(pipeline))) } else { pipeline })
    }

    fn pipeline(&mut self) -> Option<Statement> {
        let first = self.command()?;
        if !self.eat_pipe() {
            return Some(first);
        }
        let start = first.bytes.start;
        let mut stages = vec![first, self.command()?];
        while self.eat_pipe() {
            stages.push(self.command()?);
        }
        Some(Statement::new(start..self.at, Kind::Pipeline(stages)))
    }

    fn eat_pipe(&mut self) -> bool {
        self.skip_blanks();
        let is_pipe = !self.rest().starts_with(b"||") && (self.eat("|&") || self.eat("|"));
        if is_pipe {
            self.skip_lines();
        }
        is_pipe
    }
}
