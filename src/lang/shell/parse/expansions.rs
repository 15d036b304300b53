//! Reads parameters, command substitutions and arithmetic.

use smol_str::SmolStr;

use super::words::Context;
use super::{Parser, name_length};
use crate::lang::shell::syntax::{Arithmetic, Block, Expansion, Index, Operand, Operation, Parameter, PartKind};

/// How far ahead the parser looks to tell `((1 + 2))` from `((a; b) | c)`. Anything longer is taken for arithmetic.
const MAX_LOOKAHEAD: usize = 1024;

impl Parser<'_> {
    /// At `$`, a backquote, `<(` or `>(`.
    pub(super) fn expansion(&mut self) -> Option<PartKind> {
        if self.eat("`") {
            return self.backquotes().map(PartKind::Output);
        }
        if self.eat("<(") || self.eat(">(") {
            return self.substitution().map(PartKind::Process);
        }
        self.expect("$")?;
        if self.is_at_arithmetic() {
            return self.arithmetic().map(|arithmetic| PartKind::Arithmetic(Box::new(arithmetic)));
        }
        if self.eat("(") {
            return self.substitution().map(PartKind::Output);
        }
        let expansion = if self.eat("{") {
            self.nested(Parser::braced)?
        } else {
            let is_joined = self.peek() == Some(b'*');
            Expansion { parameter: self.parameter(1), index: Index::At(0), operation: Operation::None, is_joined }
        };
        Some(PartKind::Expansion(Box::new(expansion)))
    }

    fn backquotes(&mut self) -> Option<Block> {
        let start = self.at;
        let end = start + self.until_quote(b'`', true)?.len();
        self.at = start;
        let block = self.up_to(end, |parser| Some(parser.block()));
        self.at = end + 1;
        block
    }

    /// After the opening bracket. A line break inside does not start the here-documents of the command around it.
    fn substitution(&mut self) -> Option<Block> {
        let outer_pending = std::mem::take(&mut self.pending);
        let block = self.nested(|parser| Some(parser.block()));
        let inner_pending = std::mem::replace(&mut self.pending, outer_pending);
        self.pending.extend(inner_pending);
        self.expect(")")?;
        block
    }

    /// `max_digits` is 1 outside braces, where `$10` is `$1` and a zero.
    fn parameter(&mut self, max_digits: usize) -> Parameter {
        let rest = self.rest();
        let length = match rest.first() {
            Some(b'0'..=b'9') => rest.iter().take(max_digits).take_while(|byte| byte.is_ascii_digit()).count(),
            Some(b'@' | b'*' | b'#' | b'?' | b'$' | b'!' | b'-') => 1,
            _ => name_length(rest),
        };
        let name = &self.text[self.at..self.at + length];
        self.at += length;
        match name {
            "@" | "*" => Parameter::Arguments,
            "#" => Parameter::Count,
            "0" | "BASH_SOURCE" => Parameter::Script,
            "PWD" => Parameter::Directory,
            _ if name_length(name.as_bytes()) > 0 => Parameter::Variable(name.into()),
            _ => name.parse().map_or(Parameter::Other, Parameter::Position),
        }
    }

    /// After `${`.
    fn braced(&mut self) -> Option<Expansion> {
        let mut is_joined = self.peek() == Some(b'*');
        let mut parameter = self.parameter(usize::MAX);
        is_joined |= self.rest().starts_with(b"[*]");
        let index = if self.eat("[") { self.index()? } else { Index::At(0) };
        let start = self.at;
        let has_colon = self.eat(":");
        let operator = self.peek().filter(|byte| b"-=+?".contains(byte));
        self.at += usize::from(operator.is_some());
        let operand = Operand { word: self.text_in(Context::Operand)?, has_colon };
        let operation = match operator {
            Some(b'-') => Operation::Default { operand, assigns: false },
            Some(b'=') => Operation::Default { operand, assigns: true },
            Some(b'+') => Operation::Alternative(operand),
            Some(_) => Operation::None,
            None if self.at == start => Operation::None,
            None => Operation::Edit(self.text[start..self.at].into()),
        };
        if parameter == Parameter::Count && self.at > start {
            parameter = Parameter::Other;
        }
        self.expect("}")?;
        Some(Expansion { parameter, index, operation, is_joined })
    }

    fn index(&mut self) -> Option<Index> {
        let word = self.text_in(Context::Index)?;
        self.expect("]")?;
        Some(match word.as_bare() {
            Some("@" | "*") => Index::All,
            text => text.and_then(|text| text.parse().ok()).map_or(Index::Computed, Index::At),
        })
    }

    pub(super) fn is_at_arithmetic(&self) -> bool {
        let Some(inside) = self.rest().strip_prefix(b"((") else { return false };
        let mut open = 0;
        for (position, byte) in inside.iter().take(MAX_LOOKAHEAD).enumerate() {
            match byte {
                b'(' => open += 1,
                b')' if open == 0 => return inside.get(position + 1) == Some(&b')'),
                b')' => open -= 1,
                _ => {}
            }
        }
        true
    }

    /// At `((`.
    pub(super) fn arithmetic(&mut self) -> Option<Arithmetic> {
        self.expect("((")?;
        let text = self.nested(|parser| parser.text_in(Context::Arithmetic))?;
        self.expect("))")?;
        let mut assigned = Vec::new();
        for part in &text.parts {
            if let PartKind::Literal(literal) = &part.kind {
                add_assigned(literal, &mut assigned);
            }
        }
        self.assigned.extend(assigned.iter().cloned());
        Some(Arithmetic { text, assigned })
    }
}

/// Adds the variables that arithmetic changes, as in `n++`, `--n`, `n = 1` and `n += 1`.
fn add_assigned(arithmetic: &str, names: &mut Vec<SmolStr>) {
    let text = arithmetic.as_bytes();
    let mut at = 0;
    while at < text.len() {
        let length = name_length(&text[at..]);
        if length == 0 {
            at += 1;
            continue;
        }
        let is_assigned = match text[at + length..].trim_ascii_start() {
            [b'=', b'=', ..] => false,
            [b'=', ..] | [b'+', b'+', ..] | [b'-', b'-', ..] => true,
            [b'+' | b'-' | b'*' | b'/' | b'%' | b'|' | b'&' | b'^', b'=', ..] => true,
            _ => text[..at].ends_with(b"++") || text[..at].ends_with(b"--"),
        };
        if is_assigned {
            names.push(arithmetic[at..at + length].into());
        }
        at += length;
    }
}
