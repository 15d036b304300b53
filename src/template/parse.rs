//! Parses a template, and refuses what Go refuses: a missing or stray `end`, an unknown function or
//! variable, even in a branch that never runs.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::syntax::{At, Base, Body, Branch, Command, Pipeline, Statement, SyntaxError, Term, Tree};
use super::{functions, literal};

/// Real templates nest about 20 deep, and each `else if` counts as one more.
const MAX_DEPTH: usize = 500;

type Parsed<T> = Result<T, Box<SyntaxError>>;

pub fn parse(text: &Arc<str>) -> Parsed<Tree> {
    let mut parser = Parser {
        text,
        at: 0,
        opened: 0,
        depth: 0,
        loops: 0,
        variables: vec!["$"],
        bodies: Vec::new(),
        defined: FxHashSet::default(),
    };
    match parser.statements()? {
        (statements, End::Text) => parser.add_body(SmolStr::default(), statements),
        (_, End::End) => return parser.fail(parser.opened, "this `end` closes nothing"),
        (_, End::Else) => return parser.fail(parser.opened, "this `else` belongs to no `if`, `with` or `range`"),
    }
    Ok(Tree { text: text.clone(), bodies: parser.bodies })
}

/// What ended a list of statements.
#[derive(PartialEq)]
enum End {
    Text,
    End,
    /// The rest of its action is still to be read.
    Else,
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    /// Where the current action starts.
    opened: usize,
    depth: usize,
    loops: usize,
    variables: Vec<&'a str>,
    bodies: Vec<Body>,
    /// The names of the bodies that are not blank.
    defined: FxHashSet<SmolStr>,
}

fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n')
}

impl<'a> Parser<'a> {
    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    fn since(&self, start: usize) -> At {
        At(start as u32, self.at as u32)
    }

    fn error(&self, start: usize, message: impl Into<String>) -> Box<SyntaxError> {
        let end = self.text.ceil_char_boundary(self.at.max(start + 1));
        Box::new(SyntaxError { at: At(start as u32, end as u32), message: message.into(), help: None })
    }

    fn fail<T>(&self, start: usize, message: impl Into<String>) -> Parsed<T> {
        Err(self.error(start, message))
    }

    fn unexpected<T>(&mut self) -> Parsed<T> {
        match self.text[self.at..].chars().next() {
            Some(c) if !self.rest().starts_with(b"{{") => self.fail(self.at, format!("unexpected `{c}` in an action")),
            _ => {
                self.at = self.opened + 2;
                self.fail(self.opened, "this action is not closed with `}}`")
            }
        }
    }

    fn take(&mut self, wanted: &str) -> bool {
        let found = self.rest().starts_with(wanted.as_bytes());
        self.at += if found { wanted.len() } else { 0 };
        found
    }

    fn skip_space(&mut self) -> bool {
        let count = self.rest().iter().take_while(|byte| is_space(**byte)).count();
        self.at += count;
        count > 0
    }

    fn at_close(&self) -> bool {
        self.rest().starts_with(b"}}")
            || (self.rest().starts_with(b"-}}") && is_space(self.text.as_bytes()[self.at - 1]))
    }

    fn close(&mut self) -> Parsed<()> {
        self.skip_space();
        if !self.at_close() {
            return self.unexpected();
        }
        if !self.take("}}") {
            self.at += 3;
            self.skip_space();
        }
        Ok(())
    }

    fn word(&mut self) -> &'a str {
        let rest = &self.text[self.at..];
        let mut length = rest.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count();
        if rest.as_bytes().get(length).is_some_and(|byte| !byte.is_ascii()) {
            length = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
        }
        self.at += length;
        &rest[..length]
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == MAX_DEPTH {
            return self.fail(self.opened, format!("this template is nested more than {MAX_DEPTH} levels deep"));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    fn statements(&mut self) -> Parsed<(Vec<Statement>, End)> {
        let mut statements = Vec::new();
        loop {
            let start = self.at;
            self.at = start + find_opening(&self.text[start..]);
            let trims = matches!(self.rest(), [b'{', b'{', b'-', next, ..] if is_space(*next));
            let text = &self.text[start..self.at];
            let kept = if trims { text.trim_end_matches([' ', '\t', '\r', '\n']) } else { text };
            if !kept.is_empty() {
                statements.push(Statement::Text(At(start as u32, (start + kept.len()) as u32)));
            }
            if self.rest().is_empty() {
                return Ok((statements, End::Text));
            }
            self.opened = self.at;
            self.at += if trims { 4 } else { 2 };
            if self.take("/*") {
                self.comment()?;
                continue;
            }
            self.skip_space();
            let start = self.at;
            statements.push(match self.word() {
                "end" => return self.close().map(|()| (statements, End::End)),
                "else" => return Ok((statements, End::Else)),
                keyword @ ("if" | "with" | "range") => self.nested(|parser| parser.branch(keyword))?,
                keyword @ ("break" | "continue") if self.loops == 0 => {
                    return self.fail(start, format!("`{keyword}` stands outside a `range`"));
                }
                "break" => self.close().map(|()| Statement::Break)?,
                "continue" => self.close().map(|()| Statement::Continue)?,
                "define" if self.depth > 0 => {
                    return self
                        .fail(start, "a `define` cannot stand inside another block; is an `end` missing above?");
                }
                "define" => {
                    let name = self.name()?;
                    self.definition(name, "define")?;
                    continue;
                }
                keyword @ ("template" | "block") => {
                    let name = self.name()?;
                    self.skip_space();
                    let argument =
                        if self.at_close() && keyword == "template" { None } else { Some(self.pipeline(1)?) };
                    let at = self.since(start);
                    if keyword == "block" {
                        self.definition(name.clone(), keyword)?
                    } else {
                        self.close()?
                    }
                    Statement::Template(Box::new((name, argument)), at)
                }
                _ => {
                    self.at = start;
                    let pipeline = self.pipeline(1)?;
                    self.close()?;
                    Statement::Action(pipeline)
                }
            });
        }
    }

    fn comment(&mut self) -> Parsed<()> {
        let Some(length) = self.text[self.at..].find("*/") else {
            return self.fail(self.opened, "this comment is not closed");
        };
        self.at += length + 2;
        match self.rest() {
            [b'}', b'}', ..] => self.close(),
            [space, b'-', b'}', b'}', ..] if is_space(*space) => self.close(),
            _ => self.fail(self.at - 2, "a comment must end with `*/}}` or `*/ -}}`"),
        }
    }

    fn name(&mut self) -> Parsed<SmolStr> {
        match (self.skip_space(), self.rest().first()) {
            (true, Some(b'"' | b'`')) => self.string(),
            _ => self.fail(self.at, "a template's name must be a quoted string"),
        }
    }

    fn unended<T>(&self, header: At, keyword: &str) -> Parsed<T> {
        Err(Box::new(SyntaxError { at: header, message: format!("this `{keyword}` has no `end`"), help: None }))
    }

    fn definition(&mut self, name: SmolStr, keyword: &str) -> Parsed<()> {
        let header = self.since(self.opened);
        self.close()?;
        let outside = (std::mem::replace(&mut self.variables, vec!["$"]), std::mem::take(&mut self.loops));
        let (statements, end) = self.nested(Self::statements)?;
        (self.variables, self.loops) = outside;
        if end != End::End {
            return self.unended(header, keyword);
        }
        self.add_body(name.clone(), statements);
        if self.bodies.last().is_some_and(|body| !body.is_blank) && !self.defined.insert(name.clone()) {
            let message = format!("the template `{name}` is defined twice in one file");
            return Err(Box::new(SyntaxError { at: header, message, help: None }));
        }
        Ok(())
    }

    fn add_body(&mut self, name: SmolStr, statements: Vec<Statement>) {
        let is_blank =
            |statement: &Statement| matches!(statement, Statement::Text(at) if self.text[at.range()].trim().is_empty());
        self.bodies.push(Body { name, is_blank: statements.iter().all(is_blank), statements });
    }

    fn branch(&mut self, keyword: &str) -> Parsed<Statement> {
        let (known, is_loop) = (self.variables.len(), usize::from(keyword == "range"));
        let pipeline = self.pipeline(1 + is_loop)?;
        let header = self.since(self.opened);
        self.close()?;
        self.loops += is_loop;
        let (body, mut end) = self.statements()?;
        self.loops -= is_loop;
        let mut otherwise = Vec::new();
        if end == End::Else {
            self.skip_space();
            let start = self.at;
            (otherwise, end) = match self.word() {
                "" => self.close().and_then(|()| self.statements())?,
                chained if chained == keyword && is_loop == 0 => {
                    (vec![self.nested(|parser| parser.branch(keyword))?], End::End)
                }
                word => return self.fail(start, format!("`else {word}` cannot follow `{keyword}`")),
            };
        }
        match end {
            End::End => self.variables.truncate(known),
            End::Else => return self.fail(self.opened, format!("this `{keyword}` already has an `else`")),
            End::Text => return self.unended(header, keyword),
        }
        let branch = Box::new(Branch { pipeline, body, otherwise });
        Ok(match keyword {
            "if" => Statement::If(branch),
            "with" => Statement::With(branch),
            _ => Statement::Range(branch),
        })
    }

    fn variable(&mut self) -> &'a str {
        let start = self.at;
        self.at += 1;
        self.word();
        &self.text[start..self.at]
    }

    /// The variables before `:=` or `=`, and whether it is the latter.
    fn declaration(&mut self, most: usize) -> (Vec<SmolStr>, bool) {
        let start = self.at;
        let mut names = [""; 2];
        for count in 1..=most {
            if !self.rest().starts_with(b"$") {
                break;
            }
            names[count - 1] = self.variable();
            let assigns = self.skip_space() && self.take("=");
            if assigns || self.take(":=") {
                self.variables.extend(&names[..count]);
                return (names[..count].iter().map(SmolStr::new).collect(), assigns);
            }
            if !self.take(",") {
                break;
            }
            self.skip_space();
        }
        self.at = start;
        (Vec::new(), false)
    }

    fn pipeline(&mut self, most_variables: usize) -> Parsed<Pipeline> {
        self.skip_space();
        let start = self.at;
        let (variables, assigns) = self.declaration(most_variables);
        let mut commands: Vec<Command> = Vec::with_capacity(1);
        loop {
            self.skip_space();
            if self.at_close() || self.rest().starts_with(b")") {
                let Some(last) = commands.last() else { return self.fail(self.opened, "a value is missing here") };
                return Ok(Pipeline { at: At(start as u32, last.at().1), variables, assigns, commands });
            }
            let head = self.term()?;
            let can_be_called =
                head.has_fields() || matches!(head.base, Base::Function(_) | Base::Variable(_) | Base::Group(_));
            if !commands.is_empty() && !can_be_called {
                return self.fail(head.at.0 as usize, "only a function can follow `|`");
            }
            let mut arguments = Vec::new();
            loop {
                let spaced = self.skip_space();
                if self.take("|") || self.at_close() || self.rest().starts_with(b")") {
                    break;
                }
                arguments.push(if spaced { self.term()? } else { self.unexpected()? });
            }
            commands.push(Command { head, arguments });
        }
    }

    fn term(&mut self) -> Parsed<Term> {
        let start = self.at;
        let base = match self.rest() {
            [b'"' | b'`', ..] => Base::Text(self.string()?),
            [b'\'', ..] => match self.string()?.chars().collect::<Vec<_>>()[..] {
                [c] => Base::Int(c as i64),
                _ => return self.fail(start, "single quotes hold one character; a string takes double quotes"),
            },
            [b'0'..=b'9' | b'+' | b'-', ..] | [b'.', b'0'..=b'9', ..] => self.number()?,
            [b'.', ..] => Base::Dot,
            [b'$', ..] => match self.variable() {
                name if self.variables.contains(&name) => Base::Variable(name.into()),
                name => {
                    let help = crate::words::did_you_mean(name, self.variables.iter().copied());
                    return Err(Box::new(SyntaxError {
                        help,
                        ..*self.error(start, format!("the variable `{name}` is not defined here"))
                    }));
                }
            },
            [b'(', ..] => {
                self.at += 1;
                let pipeline = self.nested(|parser| parser.pipeline(1))?;
                if !self.take(")") {
                    return self.fail(start, "this `(` is not closed");
                }
                Base::Group(Box::new(pipeline))
            }
            _ => match self.word() {
                "" => return self.unexpected(),
                "nil" => Base::Nil,
                word @ ("true" | "false") => Base::Bool(word == "true"),
                name => Base::Function(functions::find(name).ok_or_else(|| {
                    let help = crate::words::did_you_mean(name, functions::names());
                    Box::new(SyntaxError { help, ..*self.error(start, format!("Helm has no function `{name}`")) })
                })?),
            },
        };
        let mut fields = self.at;
        while matches!(base, Base::Dot | Base::Variable(_) | Base::Function(_) | Base::Group(_)) && self.take(".") {
            match self.word() {
                "" if self.at == start + 1 => {
                    fields = self.at;
                    break;
                }
                name if name.is_empty() || name.as_bytes()[0].is_ascii_digit() => {
                    return self
                        .fail(start, "a name that starts with a letter must follow `.`; use `index` for other keys");
                }
                _ => {}
            }
        }
        if fields < self.at && self.rest().starts_with(b"-") {
            let help = Some("use `index` for a key with a dash: `index .Values \"my-key\"`".to_owned());
            return Err(Box::new(SyntaxError { help, ..*self.error(self.at, "unexpected `-` in an action") }));
        }
        Ok(Term { at: self.since(start), base, fields: fields as u32 })
    }

    fn string(&mut self) -> Parsed<SmolStr> {
        let (start, quote) = (self.at, self.rest()[0]);
        let mut escaped = false;
        self.at += 1;
        loop {
            match self.rest() {
                [byte, ..] if *byte == quote => break,
                [b'\\', next, ..] if quote != b'`' && *next != b'\n' => (self.at, escaped) = (self.at + 2, true),
                [byte, ..] if *byte != b'\n' || quote == b'`' => self.at += 1,
                _ => return self.fail(start, "this string is not closed"),
            }
        }
        let body = &self.text[start + 1..self.at];
        self.at += 1;
        if escaped {
            let unknown =
                || self.error(start, "this string has an unknown escape; double the backslash, or use backquotes");
            return literal::unescape(body, quote as char).map(SmolStr::from).ok_or_else(unknown);
        }
        Ok(if quote == b'`' && body.contains('\r') { body.replace('\r', "").into() } else { body.into() })
    }

    fn number(&mut self) -> Parsed<Base> {
        let start = self.at;
        self.at += 1;
        while let [byte, ..] = self.rest() {
            let is_sign = matches!(byte, b'+' | b'-') && matches!(self.text.as_bytes()[self.at - 1], b'e' | b'E');
            if !(byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'_') || is_sign) {
                break;
            }
            self.at += 1;
        }
        let text = &self.text[start..self.at];
        let float = || {
            text.replace('_', "").parse().ok().filter(|float: &f64| float.is_finite() && text.contains(['.', 'e', 'E']))
        };
        let number = literal::integer(text).map(Base::Int).or_else(|| float().map(Base::Float));
        number.ok_or_else(|| self.error(start, format!("`{text}` is not a number")))
    }
}

/// The offset of the first `{{`, or the length. Looking for one character is the faster search.
fn find_opening(text: &str) -> usize {
    let mut braces = text.match_indices('{').map(|(at, _)| at);
    braces.find(|at| text.as_bytes().get(at + 1) == Some(&b'{')).unwrap_or(text.len())
}
