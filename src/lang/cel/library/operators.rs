//! Arithmetic, comparisons and membership.

use std::cmp::Ordering;
use std::sync::Arc;

use super::{Function, function, time};
use crate::lang::cel::Type::{Bool, Bytes, Double, Duration, Dyn, Int, List, Map, String, Timestamp, Uint};
use crate::lang::cel::budget::order;
use crate::lang::cel::value::{self, Order};
use crate::lang::cel::{Budget, Error, Outcome, Value};

pub const FUNCTIONS: &[Function] = &[
    function("!", &[Bool], Bool, |_, a| Ok((!a[0].truth()?).into())),
    function("==", &[Dyn, Dyn], Bool, |budget, a| Ok(budget.equal(&a[0], &a[1])?.into())),
    function("!=", &[Dyn, Dyn], Bool, |budget, a| Ok((!budget.equal(&a[0], &a[1])?).into())),
    function("<", &[Dyn, Dyn], Bool, |_, a| compare(a, Ordering::is_lt)),
    function("<=", &[Dyn, Dyn], Bool, |_, a| compare(a, Ordering::is_le)),
    function(">", &[Dyn, Dyn], Bool, |_, a| compare(a, Ordering::is_gt)),
    function(">=", &[Dyn, Dyn], Bool, |_, a| compare(a, Ordering::is_ge)),
    function("in", &[Dyn, List], Bool, |budget, a| {
        Ok((budget.contains(a[1].known_items(), &a[0])? || a[1].items().map(|_| false)?).into())
    }),
    function("in", &[Dyn, Map], Bool, |budget, a| Ok(a[1].get(&a[0], budget)?.is_some().into())),
    function("+", &[Int, Int], Int, |_, a| add(&a[0], &a[1])),
    function("+", &[Uint, Uint], Uint, |_, a| add(&a[0], &a[1])),
    function("+", &[Double, Double], Double, |_, a| add(&a[0], &a[1])),
    function("+", &[Duration, Duration], Duration, |_, a| add(&a[0], &a[1])),
    function("+", &[Timestamp, Duration], Timestamp, |_, a| add(&a[0], &a[1])),
    function("+", &[Duration, Timestamp], Timestamp, |_, a| add(&a[1], &a[0])),
    function("+", &[String, String], String, |_, a| Ok([a[0].str(), a[1].str()].concat().into())),
    function("+", &[Bytes, Bytes], Bytes, |_, a| match a {
        [Value::Bytes(first), Value::Bytes(second)] => Ok(Value::Bytes([&**first, second].concat().into())),
        _ => Err("no such overload".into()),
    }),
    function("+", &[List, List], List, concatenate),
    function("-", &[Int], Int, |_, a| like(&a[0], Some(-a[0].wide()))),
    function("-", &[Double], Double, |_, a| Ok(Value::Double(-a[0].double()))),
    function("-", &[Int, Int], Int, subtract),
    function("-", &[Uint, Uint], Uint, subtract),
    function("-", &[Double, Double], Double, |_, a| Ok(Value::Double(a[0].double() - a[1].double()))),
    function("-", &[Duration, Duration], Duration, subtract),
    function("-", &[Timestamp, Duration], Timestamp, subtract),
    function("-", &[Timestamp, Timestamp], Duration, |_, a| like(&Value::Duration(0), Some(a[0].wide() - a[1].wide()))),
    function("*", &[Int, Int], Int, multiply),
    function("*", &[Uint, Uint], Uint, multiply),
    function("*", &[Double, Double], Double, |_, a| Ok(Value::Double(a[0].double() * a[1].double()))),
    function("/", &[Int, Int], Int, divide),
    function("/", &[Uint, Uint], Uint, divide),
    function("/", &[Double, Double], Double, |_, a| Ok(Value::Double(a[0].double() / a[1].double()))),
    function("%", &[Int, Int], Int, remainder),
    function("%", &[Uint, Uint], Uint, remainder),
];

fn compare<'a>(a: &[Value], holds: fn(Ordering) -> bool) -> Outcome<Value<'a>> {
    Ok(holds(order(&a[0], &a[1])?).into())
}

/// A number as a value of the same type as `model`, if it fits.
pub fn like<'a>(model: &Value, number: Option<i128>) -> Outcome<Value<'a>> {
    let value = number.and_then(|number| match model {
        Value::Uint(_) => number.try_into().ok().map(Value::Uint),
        Value::Duration(_) => number.try_into().ok().map(Value::Duration),
        Value::Timestamp(_, _, offset) => time::at(number, *offset),
        _ => number.try_into().ok().map(Value::Int),
    });
    value.ok_or_else(|| Error::Failed(format!("{} overflow", model.kind().name())))
}

pub fn add<'a>(a: &Value, b: &Value) -> Outcome<Value<'a>> {
    if let Value::Double(a) = a { Ok(Value::Double(a + b.double())) } else { like(a, Some(a.wide() + b.wide())) }
}

fn subtract<'a>(_: &mut Budget, a: &[Value<'a>]) -> Outcome<Value<'a>> {
    like(&a[0], Some(a[0].wide() - a[1].wide()))
}

fn multiply<'a>(_: &mut Budget, a: &[Value<'a>]) -> Outcome<Value<'a>> {
    like(&a[0], a[0].wide().checked_mul(a[1].wide()))
}

fn divide<'a>(_: &mut Budget, a: &[Value<'a>]) -> Outcome<Value<'a>> {
    like(&a[0], Some(a[0].wide().checked_div(a[1].wide()).ok_or("division by zero")?))
}

fn remainder<'a>(budget: &mut Budget, a: &[Value<'a>]) -> Outcome<Value<'a>> {
    divide(budget, a).and_then(|_| like(&a[0], Some(a[0].wide() % a[1].wide())))
}

fn concatenate<'a>(budget: &mut Budget, a: &[Value<'a>]) -> Outcome<Value<'a>> {
    let first = a[0].known_items();
    let mut second = a[1].known_items().to_vec();
    let order = match &a[0] {
        Value::List(list) if a[1].items().is_ok() => list.order,
        _ => Order::Open,
    };
    if order == Order::Any {
        if first.iter().any(|item| item.kind() == Map) {
            return Err(Error::Unsupported("the merge of two lists of type `map`"));
        }
        let is_known = second.iter().map(|item| budget.contains(first, item)).collect::<Outcome<Vec<_>>>()?;
        second = second.into_iter().zip(is_known).filter(|(_, is_known)| !is_known).map(|(item, _)| item).collect();
    }
    Ok(Value::List(Arc::new(value::List { items: [first, &second].concat(), order })))
}
