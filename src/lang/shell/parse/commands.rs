//! Reads one command: its assignments, words and redirections, or a compound command or function in their place.

use std::sync::Arc;

use smol_str::SmolStr;

use super::{Parser, is_separator, name_length};
use crate::lang::shell::syntax::{Assigned, Assignment, Declared, Function, Keyword, Kind, RawWord, Statement};

/// In `name[index]=value`, a longer index is taken for the start of a word.
const MAX_INDEX_BYTES: usize = 256;

fn declaration_keyword(name: &str) -> Option<Keyword> {
    match name {
        "local" => Some(Keyword::Local),
        "declare" | "typeset" => Some(Keyword::Declare),
        "export" | "readonly" => Some(Keyword::Export),
        "unset" => Some(Keyword::Unset),
        _ => None,
    }
}

/// The length of the `[index]` that `text` starts with, or 0.
fn index_length(text: &[u8]) -> usize {
    let mut open = 0;
    for (position, byte) in text.iter().take(MAX_INDEX_BYTES).enumerate() {
        match byte {
            b'[' => open += 1,
            _ if open == 0 => break,
            b']' if open == 1 => return position + 1,
            b']' => open -= 1,
            _ => {}
        }
    }
    0
}

impl Parser<'_> {
    pub(super) fn command(&mut self) -> Option<Statement> {
        let start = self.at;
        if self.is_at_end_of_block() {
            return None;
        }
        if self.eat_keyword("function") {
            self.skip_blanks();
            let name = self.word()?;
            self.eat_empty_brackets();
            return self.function(start, &name);
        }
        if !self.is_at_compound() {
            return self.simple_command();
        }
        let kind = self.nested(Parser::compound)?;
        let mut statement = Statement::new(start..self.at, kind);
        self.skip_blanks();
        while self.is_at_redirect() {
            statement.redirects.push(self.redirect()?);
            self.skip_blanks();
        }
        Some(statement)
    }

    fn simple_command(&mut self) -> Option<Statement> {
        let start = self.at;
        let mut end = start;
        let mut assignments = Vec::new();
        let mut words: Vec<RawWord> = Vec::new();
        let mut redirects = Vec::new();
        let mut declaration: Option<(Keyword, Vec<Declared>)> = None;
        loop {
            self.skip_blanks();
            if self.is_at_redirect() {
                redirects.push(self.redirect()?);
                continue;
            }
            if !self.is_at_word() {
                break;
            }
            if let Some((_, items)) = &mut declaration {
                items.push(self.declared()?);
            } else if !words.is_empty() {
                words.push(self.word()?);
            } else if self.is_at_assignment() {
                assignments.push(self.assignment()?);
            } else {
                let name = self.word()?;
                if assignments.is_empty() && self.eat_empty_brackets() {
                    return self.function(start, &name);
                }
                self.shifts += usize::from(name.as_bare() == Some("shift"));
                self.returns += usize::from(name.as_bare() == Some("return"));
                declaration = name.as_bare().and_then(declaration_keyword).map(|keyword| (keyword, Vec::new()));
                words.push(name);
            }
            end = self.at;
        }
        if let [name, status] = &words[..]
            && name.as_bare() == Some("return")
            && status.as_bare().is_some_and(|status| status != "0")
        {
            self.failing_returns += 1;
        }
        let kind = match declaration {
            Some((keyword, items)) => Kind::Declaration(keyword, items),
            None if end == start && redirects.is_empty() => return None,
            None => Kind::Simple { assignments, words },
        };
        Some(Statement { bytes: start..end, kind, redirects })
    }

    pub(super) fn is_at_word(&self) -> bool {
        match self.rest() {
            [b'<' | b'>', b'(', ..] => true,
            rest => rest.first().is_some_and(|byte| !is_separator(*byte)),
        }
    }

    /// Passes over the `()` after a function's name.
    fn eat_empty_brackets(&mut self) -> bool {
        let rest = self.rest();
        let inside = rest.iter().position(|byte| !matches!(byte, b' ' | b'\t')).filter(|at| rest[*at] == b'(');
        let Some(open) = inside else { return false };
        let blanks = rest[open + 1..].iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        let is_empty = rest.get(open + 1 + blanks) == Some(&b')');
        if is_empty {
            self.at += open + blanks + 2;
        }
        is_empty
    }

    fn function(&mut self, start: usize, name: &RawWord) -> Option<Statement> {
        self.skip_lines();
        let earlier_returns = self.returns;
        let earlier_failing_returns = self.failing_returns;
        let body = self.nested(Parser::command)?;
        let name = self.text[name.bytes.clone()].into();
        let function = Function {
            name,
            body,
            returns: self.returns - earlier_returns,
            failing_returns: self.failing_returns - earlier_failing_returns,
        };
        Some(Statement::new(start..self.at, Kind::Function(Arc::new(function))))
    }

    fn declared(&mut self) -> Option<Declared> {
        if self.is_at_assignment() {
            self.assignment().map(Declared::Assignment)
        } else {
            self.word().map(Declared::Word)
        }
    }

    fn is_at_assignment(&self) -> bool {
        let (name, rest) = self.rest().split_at(name_length(self.rest()));
        !name.is_empty() && matches!(rest[index_length(rest)..], [b'=', ..] | [b'+', b'=', ..])
    }

    fn assignment(&mut self) -> Option<Assignment> {
        let name = SmolStr::new(&self.text[self.at..self.at + name_length(self.rest())]);
        self.at += name.len();
        let index_length = index_length(self.rest());
        self.at += index_length;
        let appends = self.eat("+");
        self.expect("=")?;
        self.assigned.push(name.clone());
        let value = if index_length > 0 {
            Assigned::Element(self.word_or_nothing()?)
        } else if self.eat("(") {
            Assigned::Array(self.array()?)
        } else {
            Assigned::Word(self.word_or_nothing()?)
        };
        Some(Assignment { name, appends, value })
    }

    fn array(&mut self) -> Option<Vec<RawWord>> {
        let mut items = Vec::new();
        loop {
            self.skip_lines();
            if self.eat(")") {
                return Some(items);
            }
            items.push(self.word()?);
        }
    }
}
