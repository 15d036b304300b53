//! Reads the commands that hold others: groups, `if`, `case` and loops.

use super::Parser;
use crate::lang::shell::syntax::{Block, CaseItem, Clause, Kind, Loop, LoopHeader, Statement};

const OPENERS: [&str; 8] = ["{", "[[", "if", "case", "for", "select", "while", "until"];

impl Parser<'_> {
    pub(super) fn is_at_compound(&self) -> bool {
        self.peek() == Some(b'(') || self.keyword().is_some_and(|keyword| OPENERS.contains(&keyword))
    }

    pub(super) fn compound(&mut self) -> Option<Kind> {
        if self.is_at_arithmetic() {
            return self.arithmetic().map(Kind::Arithmetic);
        }
        if self.eat("(") {
            let block = self.block();
            self.expect(")")?;
            return Some(Kind::Subshell(block));
        }
        let keyword = self.keyword()?;
        self.at += keyword.len();
        match keyword {
            "{" => self.block_until("}").map(Kind::Group),
            "[[" => self.test_command().map(Kind::Test),
            "if" => self.if_statement(),
            "case" => self.case_statement(),
            _ => self.loop_statement(keyword),
        }
    }

    fn block_until(&mut self, keyword: &str) -> Option<Block> {
        let block = self.block();
        self.expect_keyword(keyword)?;
        Some(block)
    }

    fn if_statement(&mut self) -> Option<Kind> {
        let mut clauses = Vec::new();
        loop {
            let test = self.block_until("then")?;
            clauses.push(Clause { test, body: self.block() });
            if !self.eat_keyword("elif") {
                break;
            }
        }
        let otherwise = if self.eat_keyword("else") { self.block() } else { Vec::new() };
        self.expect_keyword("fi")?;
        Some(Kind::If(clauses, otherwise))
    }

    fn case_statement(&mut self) -> Option<Kind> {
        self.skip_blanks();
        let value = self.word()?;
        self.skip_lines();
        self.expect_keyword("in")?;
        let mut items = Vec::new();
        loop {
            self.skip_lines();
            if self.eat_keyword("esac") {
                return Some(Kind::Case(value, items));
            }
            items.push(self.case_item()?);
            if !(self.eat(";;&") || self.eat(";;") || self.eat(";&") || self.keyword() == Some("esac")) {
                return None;
            }
        }
    }

    fn case_item(&mut self) -> Option<CaseItem> {
        self.eat("(");
        let mut patterns = Vec::new();
        loop {
            self.skip_blanks();
            patterns.push(self.word()?);
            self.skip_blanks();
            if !self.eat("|") {
                break;
            }
        }
        self.expect(")")?;
        let body = self.block();
        (!self.is_too_deep).then_some(CaseItem { patterns, body })
    }

    fn loop_statement(&mut self, keyword: &str) -> Option<Kind> {
        let earlier_assignments = self.assigned.len();
        let earlier_shifts = self.shifts;
        let header = match keyword {
            "while" => LoopHeader::While(self.block()),
            "until" => LoopHeader::Until(self.block()),
            _ => self.for_header()?,
        };
        let closer = if self.eat_keyword("{") { "}" } else { self.expect_keyword("do").map(|()| "done")? };
        let body = self.block_until(closer)?;
        let mut assigned = self.assigned[earlier_assignments..].to_vec();
        assigned.sort_unstable();
        assigned.dedup();
        Some(Kind::Loop(Box::new(Loop { header, body, assigned, shifts: self.shifts > earlier_shifts })))
    }

    fn for_header(&mut self) -> Option<LoopHeader> {
        self.skip_blanks();
        let start = self.at;
        let header = if self.rest().starts_with(b"((") {
            let test = Kind::Arithmetic(self.arithmetic()?);
            LoopHeader::While(vec![Statement::new(start..self.at, test)])
        } else {
            let variable = self.word()?.as_bare()?.into();
            self.skip_lines();
            let mut items = self.eat_keyword("in").then(Vec::new);
            self.skip_blanks();
            while let Some(items) = items.as_mut().filter(|_| self.is_at_word()) {
                items.push(self.word()?);
                self.skip_blanks();
            }
            LoopHeader::For { variable, items }
        };
        self.skip_blanks();
        self.eat(";");
        self.skip_lines();
        Some(header)
    }
}
