//! Runs a compiled expression.

use smol_str::SmolStr;

use super::expression::{Access, Expression};
use super::library::{self, Function};
use super::{Budget, Error, MAX_DEPTH, Outcome, Program, Type, Value};
use crate::base::source::Span;

/// Answers a call to a function that was declared as `name/arity`.
pub type Host<'a> = &'a dyn Fn(&str, &[Value]) -> Outcome<Value<'a>>;

enum Variable<'a> {
    Given(Value<'a>),
    /// Once it is used, with its value and the last field that was read for that.
    Computed(&'a Program, Option<(Outcome<Value<'a>>, Span)>),
}

/// The variables that programs see.
#[derive(Default)]
pub struct Scope<'a> {
    variables: Vec<(&'a str, Variable<'a>)>,
    pub host: Option<Host<'a>>,
    pub has_asked_host: bool,
    /// The last field of a [watched](Value::watched) object that a run read, or looked for. When a
    /// check fails, that is mostly the field to change.
    pub last_read: Span,
    pub(super) locals: Vec<Value<'a>>,
    pub(super) budget: Budget,
    /// By the runs before this one.
    spent: usize,
    depth: usize,
}

impl<'a> Scope<'a> {
    /// What was computed from the variables so far is forgotten.
    pub fn set(&mut self, name: &'a str, value: Value<'a>) {
        self.variables.retain(|(other, _)| *other != name);
        self.variables.push((name, Variable::Given(value)));
        for (_, variable) in &mut self.variables {
            if let Variable::Computed(_, known) = variable {
                *known = None;
            }
        }
    }

    /// A variable that is computed when it is first used.
    pub fn define(&mut self, name: &'a str, program: &'a Program) {
        self.variables.push((name, Variable::Computed(program, None)));
    }

    pub fn evaluate(&mut self, program: &Program) -> Outcome<Value<'a>> {
        self.spent = self.spent();
        self.budget = Budget::default();
        self.last_read = Span::NONE;
        self.known(&program.expression)
    }

    /// The cost of all runs so far.
    pub fn spent(&self) -> usize {
        self.spent.saturating_add(self.budget.spent)
    }

    /// Evaluates a condition.
    pub fn test(&mut self, program: &Program) -> Outcome<bool> {
        self.evaluate(program)?.truth()
    }

    pub(super) fn known(&mut self, expression: &Expression) -> Outcome<Value<'a>> {
        match self.run(expression)? {
            Value::Unknown => Err(Error::Unknown),
            value => Ok(value),
        }
    }

    pub(super) fn run(&mut self, expression: &Expression) -> Outcome<Value<'a>> {
        self.budget.spend(1)?;
        // Variables that use each other nest beyond what the parser sees.
        if self.depth >= 2 * MAX_DEPTH {
            return Err(Error::TooCostly);
        }
        self.depth += 1;
        let outcome = match expression {
            Expression::Literal(value) => Ok(value.clone()),
            Expression::Local(position) => Ok(self.locals[*position].clone()),
            Expression::Variable(name) => self.variable(name),
            Expression::Member(access, operands) => self.member(*access, operands),
            Expression::Call(overloads, arguments) => self.call(overloads, arguments),
            Expression::Host(name, arguments) => self.ask_host(name, arguments),
            Expression::Logic { decisive, operands } => {
                self.decide(*decisive, operands, |scope, operand| scope.run(operand)?.truth())
            }
            Expression::Conditional(operands) => self.conditional(operands),
            Expression::Fallback { unwraps, operands } => self.fallback(*unwraps, operands),
            Expression::List(items) => self.list(items),
            Expression::Map(entries) => self.map(entries),
            Expression::Loop(each) => self.repeat(each),
        };
        self.depth -= 1;
        outcome
    }

    /// `||` and `&&`: one decisive answer wins over any failure, and an unknown one over an error.
    pub(super) fn decide<T>(
        &mut self,
        decisive: bool,
        operands: impl IntoIterator<Item = T>,
        mut test: impl FnMut(&mut Self, T) -> Outcome<bool>,
    ) -> Outcome<Value<'a>> {
        let mut failure: Option<(Error, Span)> = None;
        for operand in operands {
            match test(self, operand) {
                Ok(answer) if answer == decisive => return Ok(decisive.into()),
                Ok(_) => {}
                Err(Error::TooCostly) => return Err(Error::TooCostly),
                Err(Error::Failed(_)) if failure.is_some() => {}
                Err(error) => failure = Some((error, self.last_read)),
            }
        }
        let Some((error, place)) = failure else { return Ok((!decisive).into()) };
        self.last_read = place;
        Err(error)
    }

    fn variable(&mut self, name: &str) -> Outcome<Value<'a>> {
        let position = self.variables.iter().rposition(|(other, _)| *other == name).ok_or(Error::Unknown)?;
        let (outcome, place) = match &self.variables[position].1 {
            Variable::Given(value) => return Ok(value.clone()),
            Variable::Computed(_, Some(known)) => known.clone(),
            &Variable::Computed(program, None) => {
                let locals = std::mem::take(&mut self.locals);
                let before = self.last_read;
                self.last_read = Span::NONE;
                let outcome = self.run(&program.expression).and_then(|value| self.budget.weighed(value));
                let place = std::mem::replace(&mut self.last_read, before);
                self.locals = locals;
                self.variables[position].1 = Variable::Computed(program, Some((outcome.clone(), place)));
                (outcome, place)
            }
        };
        self.last_read = place.or(self.last_read);
        outcome
    }

    fn member(&mut self, access: Access, [of, key]: &[Expression; 2]) -> Outcome<Value<'a>> {
        let is_literal = matches!(key, Expression::Literal(_));
        let of = self.known(of)?;
        let key = self.known(key)?;
        // Once a chain is optional, it stays so.
        let (of, access) = match &of {
            Value::Optional(inner) => {
                (inner.as_deref(), if access == Access::Test { access } else { Access::Optional })
            }
            _ => (Some(&of), access),
        };
        let found = match of {
            // Asking a scalar whether it has a field is no error.
            Some(of) if access == Access::Required || matches!(of.kind(), Type::Map | Type::List | Type::Dyn) => {
                self.last_read = of.place_of(&key).or(self.last_read);
                of.get(&key, &mut self.budget)?
            }
            _ => None,
        };
        match (access, found) {
            (Access::Test, found) => Ok(found.is_some().into()),
            (Access::Optional, found) => Ok(Value::optional(found)),
            (Access::Required, Some(found)) => Ok(found),
            (Access::Required, None) if matches!(of, Some(Value::List(_))) => Err("index out of bounds".into()),
            (Access::Required, None) if is_literal => {
                Err(Error::Failed(format!("no such key: {}", library::show(&key)?)))
            }
            (Access::Required, None) => Err("no such key".into()),
        }
    }

    fn call(&mut self, overloads: &[&Function], arguments: &[Expression]) -> Outcome<Value<'a>> {
        let mut values = Vec::with_capacity(arguments.len());
        for argument in arguments {
            values.push(self.known(argument)?);
        }
        if let [key, of] = &values[..]
            && overloads[0].name == "in"
        {
            self.last_read = of.place_of(key).or(self.last_read);
        }
        let Some(function) = overloads.iter().find(|function| function.takes(&values)) else {
            let kinds: Vec<Type> = values.iter().map(Value::kind).collect();
            return Err(Error::Failed(library::mismatch(overloads[0].name, overloads[0].is_method, &kinds)));
        };
        self.budget.spend(values.iter().map(Value::bulk).sum())?;
        let result = (function.run)(&mut self.budget, &values)?;
        self.budget.spend(result.bulk())?;
        Ok(result)
    }

    fn ask_host(&mut self, name: &SmolStr, arguments: &[Expression]) -> Outcome<Value<'a>> {
        let values = arguments.iter().map(|argument| self.known(argument)).collect::<Outcome<Vec<_>>>()?;
        let values = values.into_iter().map(|value| self.budget.weighed(value)).collect::<Outcome<Vec<_>>>()?;
        self.has_asked_host = true;
        let result = self.host.ok_or(Error::Unknown)?(name, &values)?;
        self.budget.spend(10 + result.bulk())?;
        Ok(result)
    }

    fn conditional(&mut self, [condition, then, otherwise]: &[Expression; 3]) -> Outcome<Value<'a>> {
        let holds = self.run(condition)?.truth()?;
        self.run(if holds { then } else { otherwise })
    }

    fn fallback(&mut self, unwraps: bool, [first, second]: &[Expression; 2]) -> Outcome<Value<'a>> {
        let first = self.run(first)?;
        // As in cel-go 0.26, a dynamic value that is no optional stands for itself.
        if !matches!(first, Value::Optional(_) | Value::Unknown) {
            return Ok(first);
        }
        match first.inner()? {
            Some(inner) if unwraps => Ok(inner),
            Some(_) => Ok(first),
            None => self.run(second),
        }
    }

    fn item(&mut self, is_optional: bool, item: &Expression) -> Outcome<Option<Value<'a>>> {
        let value = self.run(item)?;
        if is_optional { value.inner() } else { Ok(Some(value)) }
    }

    fn list(&mut self, items: &[(bool, Expression)]) -> Outcome<Value<'a>> {
        let mut values = Vec::with_capacity(items.len());
        for (is_optional, item) in items {
            values.extend(self.item(*is_optional, item)?);
        }
        Ok(Value::list(values))
    }

    fn map(&mut self, entries: &[(bool, Expression, Expression)]) -> Outcome<Value<'a>> {
        let mut pairs: Vec<(Value, Value)> = Vec::with_capacity(entries.len());
        for (is_optional, key, value) in entries {
            let key = self.known(key)?;
            if let Some(position) = self.budget.position(pairs.iter().map(|pair| &pair.0), &key)? {
                pairs.remove(position);
            }
            pairs.extend(self.item(*is_optional, value)?.map(|value| (key, value)));
        }
        Ok(Value::Map(pairs.into()))
    }
}
