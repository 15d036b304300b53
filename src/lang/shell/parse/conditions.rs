//! Reads what stands between `[[` and `]]`.

use super::Parser;
use super::words::Context;
use crate::lang::shell::syntax::{Condition, RawWord};

impl Parser<'_> {
    pub(super) fn test_command(&mut self) -> Option<Condition> {
        let condition = self.any_condition()?;
        self.expect_keyword("]]")?;
        Some(condition)
    }

    fn any_condition(&mut self) -> Option<Condition> {
        let mut alternatives = vec![self.all_conditions()?];
        while self.eat("||") {
            alternatives.push(self.all_conditions()?);
        }
        if alternatives.len() == 1 { alternatives.pop() } else { Some(Condition::Any(alternatives)) }
    }

    fn all_conditions(&mut self) -> Option<Condition> {
        let mut conditions = vec![self.condition()?];
        while self.eat("&&") {
            conditions.push(self.condition()?);
        }
        if conditions.len() == 1 { conditions.pop() } else { Some(Condition::All(conditions)) }
    }

    /// Also passes over the blanks on both sides.
    fn condition(&mut self) -> Option<Condition> {
        self.skip_lines();
        if self.eat_keyword("!") {
            return self.nested(Parser::condition).map(|inner| Condition::Not(Box::new(inner)));
        }
        if self.eat("(") {
            let inner = self.nested(Parser::any_condition)?;
            self.expect(")")?;
            self.skip_lines();
            return Some(inner);
        }
        let mut words: Vec<RawWord> = Vec::new();
        while self.keyword() != Some("]]") {
            if words.last().and_then(RawWord::as_bare) == Some("=~") {
                words.push(self.text_in(Context::Regex)?);
            } else if self.is_at_word() {
                words.push(self.word()?);
            } else if self.eat("<") || self.eat(">") {
                words.push(self.operator());
            } else {
                break;
            }
            self.skip_lines();
        }
        (!words.is_empty()).then_some(Condition::Words(words))
    }

    /// The character just read, as a word.
    fn operator(&self) -> RawWord {
        let bytes = self.at - 1..self.at;
        RawWord::literal(bytes.clone(), &self.text[bytes], false)
    }
}
