//! Runs the macros that bind variables: `all`, `map`, `optMap` and the rest.

use super::expression::{Loop, Macro};
use super::value::Order;
use super::{Error, Outcome, Scope, Type, Value};

/// An index or key, and its value.
type Step<'a> = (Value<'a>, Value<'a>);

impl<'a> Scope<'a> {
    pub(super) fn repeat(&mut self, each: &Loop) -> Outcome<Value<'a>> {
        let range = self.known(&each.range)?;
        let steps: Vec<Step> = match (&range, each.kind) {
            (_, Macro::OptMap | Macro::OptFlatMap) => range.inner()?.map(|it| (Value::Null, it)).into_iter().collect(),
            (Value::List(list), _) => (0..).map(Value::Int).zip(list.items.iter().cloned()).collect(),
            _ if each.has_two_variables => range.expect(Type::Map)?.entries(),
            _ => range.expect(Type::Map)?.entries().into_iter().map(|(key, _)| (Value::Null, key)).collect(),
        };
        self.budget.spend(steps.len() / 4)?;
        let is_open = matches!(&range, Value::List(list) if list.order == Order::Open);
        if let Macro::All | Macro::Exists = each.kind {
            let steps = steps.iter().map(Some).chain(is_open.then_some(None));
            return self.decide(each.kind == Macro::Exists, steps, |scope, step| {
                scope.step(each, step.ok_or(Error::Unknown)?)?.map_or(Ok(false), |answer| answer.truth())
            });
        }
        let mut results = Vec::new();
        for step in steps {
            results.extend(self.step(each, &step)?.map(|result| (step, result)));
        }
        match self.gather(each.kind, results)? {
            Value::List(list) if is_open => self.budget.weighed(Value::open_list(list.items.clone())),
            _ if is_open => Err(Error::Unknown),
            value => self.budget.weighed(value),
        }
    }

    /// The body's value, unless the filter leaves this step out.
    fn step(&mut self, each: &Loop, (key, value): &Step<'a>) -> Outcome<Option<Value<'a>>> {
        let outer = self.locals.len();
        self.locals.extend(each.has_two_variables.then(|| key.clone()));
        self.locals.push(value.clone());
        let is_kept = each.filter.as_ref().map_or(Ok(true), |filter| self.run(filter)?.truth());
        let result = is_kept.and_then(|is_kept| is_kept.then(|| self.run(&each.body)).transpose());
        self.locals.truncate(outer);
        result
    }

    fn gather(&mut self, kind: Macro, mut results: Vec<(Step<'a>, Value<'a>)>) -> Outcome<Value<'a>> {
        Ok(match kind {
            Macro::All | Macro::Exists | Macro::ExistsOne | Macro::Filter => {
                let mut kept = Vec::new();
                for ((_, item), answer) in results {
                    kept.extend(answer.truth()?.then_some(item));
                }
                if kind == Macro::Filter { Value::list(kept) } else { (kept.len() == 1).into() }
            }
            Macro::ToList => Value::list(results.into_iter().map(|(_, result)| result).collect()),
            Macro::ToMap => Value::Map(results.into_iter().map(|((key, _), result)| (key, result)).collect()),
            Macro::ToEntries => {
                let mut pairs: Vec<Step> = Vec::new();
                for (_, result) in results {
                    for (key, value) in result.expect(Type::Map)?.entries() {
                        if self.budget.position(pairs.iter().map(|pair| &pair.0), &key)?.is_some() {
                            return Err("insert failed: a key exists already".into());
                        }
                        pairs.push((key, value));
                    }
                }
                Value::Map(pairs.into())
            }
            Macro::SortBy => self.budget.sort(results.into_iter().map(|((_, item), key)| (key, item)).collect())?,
            Macro::OptMap => Value::optional(results.pop().map(|(_, result)| result)),
            Macro::OptFlatMap => results.pop().map_or(Value::Optional(None), |(_, result)| result),
        })
    }
}
