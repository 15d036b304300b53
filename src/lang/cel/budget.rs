//! The cost limit, and the operations on whole values that it must bound: equality and order.

use std::cmp::Ordering;

use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::value::Order;
use super::{Error, MAX_DEPTH, Outcome, Value};

/// The steps that one evaluation has taken.
#[derive(Debug, Default)]
pub struct Budget {
    pub spent: usize,
    patterns: FxHashSet<SmolStr>,
}

/// As many steps as the API server allows one expression, though it counts them differently.
const MAX_COST: usize = 1_000_000;

impl Budget {
    pub fn spend(&mut self, steps: usize) -> Outcome<()> {
        self.spent = self.spent.saturating_add(steps);
        if self.spent > MAX_COST { Err(Error::TooCostly) } else { Ok(()) }
    }

    /// Pays for compiling a regular expression, once for each.
    pub fn compile(&mut self, pattern: &str) -> Outcome<()> {
        if self.patterns.insert(pattern.into()) { self.spend(2_000 + 16 * pattern.len()) } else { Ok(()) }
    }

    /// Pays for all that a value holds, since parts that are shared can stand for a huge tree.
    pub fn weighed<'a>(&mut self, value: Value<'a>) -> Outcome<Value<'a>> {
        self.weigh(&value, 0).map(|()| value)
    }

    fn weigh(&mut self, value: &Value, depth: usize) -> Outcome<()> {
        self.spend(if depth > MAX_DEPTH { usize::MAX } else { 1 + value.bulk() })?;
        match value {
            Value::List(list) => {
                for item in list.items.iter() {
                    self.weigh(item, depth + 1)?;
                }
            }
            Value::Map(pairs) => {
                for (key, value) in pairs.iter() {
                    self.weigh(key, depth + 1)?;
                    self.weigh(value, depth + 1)?;
                }
            }
            Value::Optional(Some(inner)) => self.weigh(inner, depth + 1)?,
            _ => {}
        }
        Ok(())
    }

    pub fn equal(&mut self, a: &Value, b: &Value) -> Outcome<bool> {
        self.spend(1 + a.bulk().min(b.bulk()))?;
        match (a, b) {
            (Value::Unknown, _) | (_, Value::Unknown) => Err(Error::Unknown),
            (Value::List(first), Value::List(second)) => {
                let mine = a.items()?;
                let theirs = b.items()?;
                if mine.len() != theirs.len() {
                    Ok(false)
                } else if first.order == Order::Fixed || second.order == Order::Open {
                    all(mine.iter().zip(theirs).map(|(a, b)| self.equal(a, b)))
                } else {
                    all(theirs.iter().map(|item| self.contains(mine, item)))
                }
            }
            (Value::Map(_) | Value::Object(_), Value::Map(_) | Value::Object(_)) => {
                let mine = a.entries();
                let theirs = b.entries();
                self.spend(mine.len() + theirs.len())?;
                Ok(mine.len() == theirs.len() && all(mine.iter().map(|(key, value)| self.has_entry(b, key, value)))?)
            }
            (Value::Optional(Some(a)), Value::Optional(Some(b))) => self.equal(a, b),
            (Value::Null, Value::Null) | (Value::Optional(None), Value::Optional(None)) => Ok(true),
            (Value::Type(a), Value::Type(b)) => Ok(a == b),
            (Value::Opaque(a), Value::Opaque(b)) => Ok(a == b),
            _ => Ok(order(a, b) == Ok(Ordering::Equal)),
        }
    }

    fn has_entry(&mut self, map: &Value, key: &Value, value: &Value) -> Outcome<bool> {
        match map.get(key, self)? {
            Some(found) => self.equal(value, &found),
            None => Ok(false),
        }
    }

    pub fn contains(&mut self, items: &[Value], wanted: &Value) -> Outcome<bool> {
        Ok(!all(items.iter().map(|item| Ok(!self.equal(item, wanted)?)))?)
    }

    pub fn position<'v, 'a: 'v>(
        &mut self,
        items: impl Iterator<Item = &'v Value<'a>>,
        wanted: &Value,
    ) -> Outcome<Option<usize>> {
        for (position, item) in items.enumerate() {
            if self.equal(item, wanted)? {
                return Ok(Some(position));
            }
        }
        Ok(None)
    }

    /// The second of each pair, in the order of the first.
    pub fn sort<'a>(&mut self, mut pairs: Vec<(Value<'a>, Value<'a>)>) -> Outcome<Value<'a>> {
        for (key, _) in &pairs {
            self.spend(4 + key.bulk())?;
            order(key.expect(pairs[0].0.kind())?, &pairs[0].0)?;
        }
        pairs.sort_by(|a, b| order(&a.0, &b.0).unwrap_or(Ordering::Equal));
        Ok(Value::list(pairs.into_iter().map(|pair| pair.1).collect()))
    }
}

/// Whether all answers are true. One `false` decides, even if other answers are unknown.
pub fn all(answers: impl Iterator<Item = Outcome<bool>>) -> Outcome<bool> {
    let mut verdict = Ok(true);
    for answer in answers {
        match answer {
            Ok(true) => {}
            Err(Error::Unknown) => verdict = answer,
            _ => return answer,
        }
    }
    verdict
}

/// Numbers of different types are compared by their values.
pub fn order(a: &Value, b: &Value) -> Outcome<Ordering> {
    match (a, b) {
        (Value::Unknown, _) | (_, Value::Unknown) => Err(Error::Unknown),
        (Value::Bool(a), Value::Bool(b)) => Ok(a.cmp(b)),
        (Value::String(a), Value::String(b)) => Ok(a.cmp(b)),
        (Value::Bytes(a), Value::Bytes(b)) => Ok(a.cmp(b)),
        (Value::Int(_) | Value::Uint(_), Value::Int(_) | Value::Uint(_))
        | (Value::Duration(_), Value::Duration(_))
        | (Value::Timestamp(..), Value::Timestamp(..)) => Ok(a.wide().cmp(&b.wide())),
        (Value::Int(_) | Value::Uint(_) | Value::Double(_), Value::Int(_) | Value::Uint(_) | Value::Double(_)) => {
            a.double().partial_cmp(&b.double()).ok_or("NaN values cannot be ordered".into())
        }
        _ => Err(Error::Failed(format!("{} and {} have no order", a.kind().name(), b.kind().name()))),
    }
}
