//! CEL's grammar. Operators and macros are calls here, and no name is resolved yet.

use smol_str::SmolStr;

use super::lex::{self, Token};
use super::{CompileError, MAX_DEPTH, Value};

pub struct Syntax {
    pub form: Form,
    pub offset: usize,
    depth: usize,
}

pub enum Form {
    Literal(Value<'static>),
    Name(SmolStr),
    /// `a.b`, or `a.?b` if it is optional.
    Field {
        of: Box<Syntax>,
        name: SmolStr,
        is_optional: bool,
    },
    /// The receiver of a method is its first argument. Operators are named `+`, `[]`, `[?]` and `?:`.
    Call {
        name: SmolStr,
        is_method: bool,
        arguments: Vec<Syntax>,
    },
    /// Each item tells whether it is written with `?`.
    List(Vec<(bool, Syntax)>),
    Map(Vec<(bool, Syntax, Syntax)>),
    /// `Object.spec{replicas: 1}`, by the first name of its type. Its keys are literals.
    Record(SmolStr, Vec<(bool, Syntax, Syntax)>),
}

type Parsed<T = Syntax> = Result<T, CompileError>;

/// From the loosest to the tightest.
const OPERATORS: [&[&str]; 5] =
    [&["||"], &["&&"], &["==", "!=", "<", "<=", ">", ">=", "in"], &["+", "-"], &["*", "/", "%"]];

struct Parser {
    /// In reverse.
    tokens: Vec<(Token, usize)>,
    depth: usize,
}

pub fn parse(text: &str) -> Parsed {
    let mut parser = Parser { tokens: lex::tokens(text)?, depth: 0 };
    parser.tokens.reverse();
    let syntax = parser.expression()?;
    if matches!(parser.peek(), Token::End) { Ok(syntax) } else { Err(parser.unexpected("an operator")) }
}

fn too_deep(offset: usize) -> CompileError {
    CompileError::unsupported(offset, format!("it is nested more than {MAX_DEPTH} deep"))
}

fn node(form: Form, offset: usize) -> Parsed {
    let below = match &form {
        Form::Literal(_) | Form::Name(_) => None,
        Form::Field { of, .. } => Some(of.depth),
        Form::Call { arguments, .. } => arguments.iter().map(|argument| argument.depth).max(),
        Form::List(items) => items.iter().map(|(_, item)| item.depth).max(),
        Form::Map(entries) | Form::Record(_, entries) => {
            entries.iter().map(|(_, key, value)| key.depth.max(value.depth)).max()
        }
    };
    let depth = 1 + below.unwrap_or(0);
    if depth > MAX_DEPTH { Err(too_deep(offset)) } else { Ok(Syntax { form, offset, depth }) }
}

/// None unless the expression is nothing but names and dots.
fn first_name(syntax: &Syntax) -> Option<SmolStr> {
    match &syntax.form {
        Form::Name(name) => Some(name.clone()),
        Form::Field { of, is_optional: false, .. } => first_name(of),
        _ => None,
    }
}

fn operator(name: &str, arguments: Vec<Syntax>, offset: usize) -> Parsed {
    node(Form::Call { name: name.into(), is_method: false, arguments }, offset)
}

impl Parser {
    fn peek(&self) -> &Token {
        self.tokens.last().map_or(&Token::End, |(token, _)| token)
    }

    fn offset(&self) -> usize {
        self.tokens.last().map_or(0, |(_, offset)| *offset)
    }

    fn take(&mut self, wanted: &str) -> bool {
        self.tokens.pop_if(|(token, _)| matches!(token, Token::Mark(mark) if *mark == wanted)).is_some()
    }

    fn expect(&mut self, mark: &str) -> Parsed<()> {
        if self.take(mark) { Ok(()) } else { Err(self.unexpected(&format!("`{mark}`"))) }
    }

    fn unexpected(&self, wanted: &str) -> CompileError {
        let found = match self.peek() {
            Token::Name(name) => format!("`{name}`"),
            Token::Mark(mark) => format!("`{mark}`"),
            Token::Int(_) | Token::Literal(_) => "a value".to_owned(),
            Token::End => "the end".to_owned(),
        };
        CompileError::invalid(self.offset(), format!("expected {wanted}, found {found}"))
    }

    fn expression(&mut self) -> Parsed {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(too_deep(self.offset()));
        }
        let mut syntax = self.binary(0)?;
        let offset = self.offset();
        if self.take("?") {
            let then = self.binary(0)?;
            self.expect(":")?;
            syntax = operator("?:", vec![syntax, then, self.expression()?], offset)?;
        }
        self.depth -= 1;
        Ok(syntax)
    }

    fn binary(&mut self, loosest: usize) -> Parsed {
        let mut left = self.unary()?;
        while let &Token::Mark(mark) = self.peek()
            && let Some(level) = OPERATORS.iter().position(|marks| marks.contains(&mark)).filter(|it| *it >= loosest)
        {
            let offset = self.offset();
            let mut operands = vec![left];
            // A long chain of `&&` or `||` is one call, so that it does not count as nesting.
            while (operands.len() == 1 || level < 2) && self.take(mark) {
                operands.push(self.binary(level + 1)?);
            }
            left = operator(mark, operands, offset)?;
        }
        Ok(left)
    }

    fn unary(&mut self) -> Parsed {
        let offset = self.offset();
        let mark = if matches!(self.peek(), Token::Mark("!")) { "!" } else { "-" };
        let count = std::iter::from_fn(|| self.take(mark).then_some(())).count();
        let is_sign = mark == "-" && count == 1 && matches!(self.peek(), Token::Int(_));
        let operand = self.primary(is_sign)?;
        let operand = self.members(operand)?;
        if count % 2 == 0 || is_sign { Ok(operand) } else { operator(mark, vec![operand], offset) }
    }

    fn members(&mut self, mut of: Syntax) -> Parsed {
        loop {
            let offset = self.offset();
            if self.take("[") {
                let name = if self.take("?") { "[?]" } else { "[]" };
                of = operator(name, vec![of, self.expression()?], offset)?;
                self.expect("]")?;
            } else if self.take(".") {
                let is_optional = self.take("?");
                let offset = self.offset();
                let name = self.name()?;
                of = if !is_optional && self.take("(") {
                    node(Form::Call { name, is_method: true, arguments: self.arguments(vec![of])? }, offset)?
                } else {
                    node(Form::Field { of: Box::new(of), name, is_optional }, offset)?
                };
            } else if let Some(name) = first_name(&of).filter(|_| self.take("{")) {
                of = node(Form::Record(name, self.items("}", Parser::field)?), of.offset)?;
            } else {
                return Ok(of);
            }
        }
    }

    fn name(&mut self) -> Parsed<SmolStr> {
        let Token::Name(name) = self.peek().clone() else { return Err(self.unexpected("a name")) };
        self.tokens.pop();
        Ok(name)
    }

    fn arguments(&mut self, mut arguments: Vec<Syntax>) -> Parsed<Vec<Syntax>> {
        if !self.take(")") {
            arguments.push(self.expression()?);
            while self.take(",") {
                arguments.push(self.expression()?);
            }
            self.expect(")")?;
        }
        Ok(arguments)
    }

    /// Items up to `close`. A comma may follow the last.
    fn items<T>(&mut self, close: &str, item: fn(&mut Parser) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.take(close) {
            items.push(item(self)?);
            if !self.take(",") {
                self.expect(close)?;
                break;
            }
        }
        Ok(items)
    }

    fn entry(&mut self) -> Parsed<(bool, Syntax, Syntax)> {
        let is_optional = self.take("?");
        let key = self.expression()?;
        self.expect(":")?;
        Ok((is_optional, key, self.expression()?))
    }

    fn field(&mut self) -> Parsed<(bool, Syntax, Syntax)> {
        let is_optional = self.take("?");
        let offset = self.offset();
        let key = node(Form::Literal(Value::String(self.name()?)), offset)?;
        self.expect(":")?;
        Ok((is_optional, key, self.expression()?))
    }

    fn primary(&mut self, is_negative: bool) -> Parsed {
        let offset = self.offset();
        if self.take("(") {
            let inner = self.expression()?;
            return self.expect(")").map(|()| inner);
        }
        let form = if self.take("[") {
            Form::List(self.items("]", |parser| Ok((parser.take("?"), parser.expression()?)))?)
        } else if self.take("{") {
            Form::Map(self.items("}", Parser::entry)?)
        } else if self.take(".") || matches!(self.peek(), Token::Name(_)) {
            let name = self.name()?;
            if self.take("(") {
                Form::Call { name, is_method: false, arguments: self.arguments(Vec::new())? }
            } else {
                Form::Name(name)
            }
        } else {
            Form::Literal(self.literal(is_negative)?)
        };
        node(form, offset)
    }

    fn literal(&mut self, is_negative: bool) -> Parsed<Value<'static>> {
        let value = match self.peek() {
            Token::Literal(value) => value.clone(),
            &Token::Int(size) => i64::try_from(if is_negative { -i128::from(size) } else { size.into() })
                .map(Value::Int)
                .map_err(|_| CompileError::invalid(self.offset(), "this number is out of range"))?,
            _ => return Err(self.unexpected("a value")),
        };
        self.tokens.pop();
        Ok(value)
    }
}
