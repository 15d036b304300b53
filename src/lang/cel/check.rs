//! Resolves names, expands macros, and refuses what cannot run whatever the data is.
//!
//! Types are coarse: a list's items and all data are `dyn`. So the API server refuses all that is
//! refused here, and some more.

use smol_str::SmolStr;

use super::expression::{Access, Expression, Loop, MACROS, Macro};
use super::library::{self, Function};
use super::parse::{Form, Syntax};
use super::{CompileError, Type, Value};
use crate::base::typo;

type Checked<T = (Expression, Type)> = Result<T, CompileError>;

pub struct Checker<'a> {
    pub declared: &'a [&'a str],
    pub locals: Vec<SmolStr>,
}

/// The text of an expression that is nothing but names and dots, such as `a.b.c`.
fn dotted(syntax: &Syntax) -> Option<String> {
    match &syntax.form {
        Form::Name(name) => Some(name.to_string()),
        Form::Field { of, name, is_optional: false } => Some(format!("{}.{name}", dotted(of)?)),
        _ => None,
    }
}

fn with_suggestion<'a>(message: String, name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    typo::did_you_mean(name, known).map_or(message.clone(), |help| format!("{message}; {help}"))
}

impl Checker<'_> {
    pub fn check(&mut self, syntax: &Syntax) -> Checked {
        match &syntax.form {
            Form::Literal(value) => Ok((Expression::Literal(value.clone()), value.kind())),
            Form::Name(name) => self.name(name, syntax.offset),
            Form::Field { of, name, is_optional } => {
                self.field(of, name, if *is_optional { Access::Optional } else { Access::Required }, syntax.offset)
            }
            Form::Call { name, is_method: true, arguments } => self.method(name, arguments, syntax.offset),
            Form::Call { name, arguments, .. } => self.global(name, arguments, syntax.offset),
            Form::List(items) => {
                let checked = self.alike(items.iter().map(|(is_optional, item)| (*is_optional, item)))?;
                Ok((Expression::List(items.iter().map(|item| item.0).zip(checked).collect()), Type::List))
            }
            Form::Map(entries) => {
                let keys = self.alike(entries.iter().map(|(_, key, _)| (false, key)))?;
                let values = self.alike(entries.iter().map(|(is_optional, _, value)| (*is_optional, value)))?;
                let entries = entries.iter().zip(keys).zip(values).map(|((entry, key), value)| (entry.0, key, value));
                Ok((Expression::Map(entries.collect()), Type::Map))
            }
            Form::Record(name, fields) if self.declared.contains(&&*format!("{name}{{}}")) => {
                let fields = fields
                    .iter()
                    .map(|(is_optional, key, value)| Ok((*is_optional, self.check(key)?.0, self.check(value)?.0)));
                Ok((Expression::Map(fields.collect::<Checked<_>>()?), Type::Map))
            }
            Form::Record(name, _) => Err(CompileError::invalid(syntax.offset, format!("there is no type `{name}`"))),
        }
    }

    fn expect(&mut self, syntax: &Syntax, wanted: &[Type]) -> Checked {
        let (expression, found) = self.check(syntax)?;
        if wanted.iter().any(|kind| kind.admits(found)) {
            return Ok((expression, found));
        }
        let wanted: Vec<&str> = wanted.iter().map(|kind| kind.name()).collect();
        Err(CompileError::invalid(syntax.offset, format!("expected {}, found {}", wanted.join(" or "), found.name())))
    }

    fn condition(&mut self, syntax: &Syntax) -> Checked<Expression> {
        Ok(self.expect(syntax, &[Type::Bool])?.0)
    }

    /// Checks the items of a list or map literal, which Kubernetes wants to have one type.
    fn alike<'s>(&mut self, items: impl Iterator<Item = (bool, &'s Syntax)>) -> Checked<Vec<Expression>> {
        let mut first = Type::Dyn;
        let mut expressions = Vec::new();
        for (is_optional, item) in items {
            let (expression, kind) = self.expect(item, &[if is_optional { Type::Optional } else { first }])?;
            if first == Type::Dyn && !is_optional {
                first = kind;
            }
            expressions.push(expression);
        }
        Ok(expressions)
    }

    fn name(&self, name: &str, offset: usize) -> Checked {
        if let Some(position) = self.locals.iter().rposition(|local| local == name) {
            Ok((Expression::Local(position), Type::Dyn))
        } else if self.declared.contains(&name) {
            Ok((Expression::Variable(name.into()), Type::Dyn))
        } else if let Some(kind) = Type::named(name) {
            Ok((Expression::Literal(Value::Type(kind)), Type::Type))
        } else {
            let known = self.declared.iter().copied().filter(|name| !name.contains(['/', '{']));
            let known = known.chain(self.locals.iter().map(SmolStr::as_str));
            Err(CompileError::invalid(offset, with_suggestion(format!("`{name}` is not defined"), name, known)))
        }
    }

    fn is_variable(&self, path: &str) -> bool {
        let first = path.split('.').next().unwrap_or(path);
        self.declared.contains(&first) || self.locals.iter().any(|local| local == first)
    }

    fn field(&mut self, of: &Syntax, name: &SmolStr, access: Access, offset: usize) -> Checked {
        if let Some(prefix) = dotted(of).filter(|prefix| !self.is_variable(prefix)) {
            let whole = format!("{prefix}.{name}");
            if prefix == "variables" || self.declared.contains(&&*whole) || Type::named(&whole).is_some() {
                let (variable, kind) = self.name(&whole, offset)?;
                return Ok(match access {
                    Access::Required => (variable, kind),
                    Access::Test => (Expression::Literal(true.into()), Type::Bool),
                    Access::Optional => {
                        (Expression::Call(library::named("optional.of").collect(), vec![variable]), Type::Optional)
                    }
                });
            }
        }
        let (of, kind) = self.expect(of, &[Type::Map, Type::Optional])?;
        Ok(member(access, kind, [of, Expression::Literal(Value::String(name.clone()))]))
    }

    fn global(&mut self, name: &str, arguments: &[Syntax], offset: usize) -> Checked {
        match (name, arguments) {
            ("&&" | "||", _) => {
                let operands = arguments.iter().map(|operand| self.condition(operand)).collect::<Checked<_>>()?;
                Ok((Expression::Logic { decisive: name == "||", operands }, Type::Bool))
            }
            ("?:", [condition, then, otherwise]) => {
                let condition = self.condition(condition)?;
                let (then, first) = self.check(then)?;
                let (otherwise, second) = self.expect(otherwise, &[first])?;
                let kind = if first == second { first } else { Type::Dyn };
                Ok((Expression::Conditional(Box::new([condition, then, otherwise])), kind))
            }
            ("[]" | "[?]", [of, key]) => {
                let (of, kind) = self.expect(of, &[Type::List, Type::Map, Type::Optional])?;
                Ok(member(
                    if name == "[]" { Access::Required } else { Access::Optional },
                    kind,
                    [of, self.check(key)?.0],
                ))
            }
            ("has", [Syntax { form: Form::Field { of, name, is_optional: false }, .. }]) => {
                self.field(of, name, Access::Test, offset)
            }
            ("has", _) => {
                Err(CompileError::invalid(offset, "`has` takes a field, as in has(a.b); for a key, use `in`"))
            }
            _ if self.is_hosted(name, arguments) => self.hosted(name, arguments),
            _ => self.call(name, false, arguments, offset),
        }
    }

    fn is_hosted(&self, name: &str, arguments: &[Syntax]) -> bool {
        self.declared.contains(&&*format!("{name}/{}", arguments.len()))
    }

    fn hosted(&mut self, name: &str, arguments: &[Syntax]) -> Checked {
        let arguments = arguments.iter().map(|argument| Ok(self.check(argument)?.0));
        Ok((Expression::Host(name.into(), arguments.collect::<Checked<_>>()?), Type::Dyn))
    }

    fn method(&mut self, name: &str, arguments: &[Syntax], offset: usize) -> Checked {
        let [receiver, rest @ ..] = arguments else { return self.call(name, true, arguments, offset) };
        let qualified = dotted(receiver).map(|prefix| format!("{prefix}.{name}"));
        if let Some(qualified) = qualified.as_ref().filter(|name| self.is_hosted(name, rest)) {
            return self.hosted(qualified, rest);
        }
        if self.is_hosted(&format!(".{name}"), arguments) {
            return self.hosted(&format!(".{name}"), arguments);
        }
        if let Some(qualified) = qualified.filter(|name| library::named(name).next().is_some()) {
            return self.call(&qualified, false, rest, offset);
        }
        let found = MACROS.iter().find(|&&(known, variables, has_filter, _)| {
            known == name && variables + usize::from(has_filter) + 1 == rest.len()
        });
        if let Some(&(_, variables, _, kind)) = found {
            return self.expand(kind, receiver, &rest[..variables], &rest[variables..]);
        }
        let ("or" | "orValue", [fallback]) = (name, rest) else { return self.call(name, true, arguments, offset) };
        let kind = if name == "or" { Type::Optional } else { Type::Dyn };
        let operands = Box::new([self.expect(receiver, &[Type::Optional])?.0, self.expect(fallback, &[kind])?.0]);
        Ok((Expression::Fallback { unwraps: name == "orValue", operands }, kind))
    }

    fn expand(&mut self, kind: Macro, range: &Syntax, variables: &[Syntax], bodies: &[Syntax]) -> Checked {
        let (ranges, body, result): (&[Type], _, _) = match kind {
            Macro::All | Macro::Exists | Macro::ExistsOne => (&[Type::List, Type::Map], Type::Bool, Type::Bool),
            Macro::Filter => (&[Type::List, Type::Map], Type::Bool, Type::List),
            Macro::ToList => (&[Type::List, Type::Map], Type::Dyn, Type::List),
            Macro::ToMap => (&[Type::List, Type::Map], Type::Dyn, Type::Map),
            Macro::ToEntries => (&[Type::List, Type::Map], Type::Map, Type::Map),
            Macro::SortBy => (&[Type::List], Type::Dyn, Type::List),
            Macro::OptMap => (&[Type::Optional], Type::Dyn, Type::Optional),
            Macro::OptFlatMap => (&[Type::Optional], Type::Optional, Type::Optional),
        };
        let range = self.expect(range, ranges)?.0;
        let outer = self.locals.len();
        for variable in variables {
            match &variable.form {
                Form::Name(name) if !self.locals[outer..].contains(name) => self.locals.push(name.clone()),
                _ => return Err(CompileError::invalid(variable.offset, "expected a new name for the variable")),
            }
        }
        let filter = if bodies.len() == 2 { Some(self.condition(&bodies[0])?) } else { None };
        let body = self.expect(&bodies[bodies.len() - 1], &[body])?.0;
        self.locals.truncate(outer);
        let has_two_variables = variables.len() == 2;
        Ok((Expression::Loop(Box::new(Loop { kind, range, has_two_variables, filter, body })), result))
    }

    fn call(&mut self, name: &str, is_method: bool, arguments: &[Syntax], offset: usize) -> Checked {
        if library::named(name).next().is_none() {
            return Err(self.unknown_function(name, offset));
        }
        let checked = arguments.iter().map(|argument| self.argument(name, argument));
        let (operands, kinds): (Vec<_>, Vec<_>) = checked.collect::<Checked<_>>()?;
        let overloads: Vec<&Function> = library::named(name)
            .filter(|function| function.is_method == is_method && function.admits(kinds.iter().copied()))
            .collect();
        let is_comparable = !matches!(name, "==" | "!=") || kinds[0].admits(kinds[1]);
        let Some(first) = overloads.first().filter(|_| is_comparable) else {
            return Err(CompileError::invalid(offset, library::mismatch(name, is_method, &kinds)));
        };
        if let Some(Expression::Literal(Value::String(text))) = operands.get(usize::from(operands.len() > 1))
            && let Some(message) = library::refuses_literal(name, text)
        {
            return Err(CompileError::invalid(arguments[usize::from(operands.len() > 1)].offset, message));
        }
        let kind = if overloads.iter().all(|other| other.result == first.result) { first.result } else { Type::Dyn };
        Ok((Expression::Call(overloads, operands), kind))
    }

    fn argument(&mut self, function: &str, argument: &Syntax) -> Checked {
        match &argument.form {
            // The list that `format` is given may mix types.
            Form::List(items) if function == "format" => {
                let items = items.iter().map(|(is_optional, item)| Ok((*is_optional, self.check(item)?.0)));
                Ok((Expression::List(items.collect::<Checked<_>>()?), Type::List))
            }
            _ => self.check(argument),
        }
    }

    fn unknown_function(&self, name: &str, offset: usize) -> CompileError {
        let hosted = self.declared.iter().filter_map(|name| Some(name.split_once('/')?.0));
        let special = MACROS.iter().map(|row| row.0).chain(["has", "or", "orValue"]).chain(hosted);
        if special.clone().any(|known| known == name) {
            return CompileError::invalid(offset, format!("`{name}` is not called with these arguments"));
        }
        let known: Vec<&str> = special.chain(library::all().map(|function| function.name)).collect();
        let is_typo = known.iter().any(|known| strsim::osa_distance(known, name) == 1);
        let message = with_suggestion(format!("there is no function `{name}`"), name, known);
        // Any other may be one that a newer Kubernetes has.
        if is_typo { CompileError::invalid(offset, message) } else { CompileError::unsupported(offset, message) }
    }
}

fn member(access: Access, of: Type, operands: [Expression; 2]) -> (Expression, Type) {
    let kind = match access {
        Access::Test => Type::Bool,
        Access::Required if of != Type::Optional => Type::Dyn,
        Access::Required | Access::Optional => Type::Optional,
    };
    (Expression::Member(access, Box::new(operands)), kind)
}
