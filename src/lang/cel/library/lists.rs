//! Lists, and lists as sets.

use std::cmp::Ordering;

use super::operators::add;
use super::{Function, function, method};
use crate::lang::cel::Type::{Bool, Double, Duration, Dyn, Int, List, Optional, Uint};
use crate::lang::cel::budget::{all, order};
use crate::lang::cel::{Budget, Outcome, Value};

pub const FUNCTIONS: &[Function] = &[
    method("isSorted", &[List], Bool, |_, a| {
        Ok(all(a[0].items()?.windows(2).map(|pair| Ok(order(&pair[0], &pair[1])?.is_le())))?.into())
    }),
    method("min", &[List], Dyn, |_, a| extreme(a[0].items()?, Ordering::Less)),
    method("max", &[List], Dyn, |_, a| extreme(a[0].items()?, Ordering::Greater)),
    method("sum", &[List], Dyn, |_, a| {
        let [first, rest @ ..] = a[0].items()? else { return Ok(Value::Int(0)) };
        let kind = Some(first.kind()).filter(|kind| [Uint, Double, Duration].contains(kind)).unwrap_or(Int);
        rest.iter().try_fold(first.expect(kind)?.clone(), |sum, item| add(&sum, item.expect(kind)?))
    }),
    method("indexOf", &[List, Dyn], Int, |budget, a| {
        Ok(budget.position(a[0].items()?.iter(), &a[1])?.map_or(Value::Int(-1), Value::from))
    }),
    method("lastIndexOf", &[List, Dyn], Int, |budget, a| {
        let items = a[0].items()?;
        Ok(budget.position(items.iter().rev(), &a[1])?.map_or(Value::Int(-1), |back| (items.len() - 1 - back).into()))
    }),
    method("first", &[List], Optional, |_, a| Ok(Value::optional(a[0].items()?.first().cloned()))),
    method("last", &[List], Optional, |_, a| Ok(Value::optional(a[0].items()?.last().cloned()))),
    method("reverse", &[List], List, |_, a| Ok(Value::list(a[0].items()?.iter().rev().cloned().collect()))),
    method("slice", &[List, Int, Int], List, |_, a| {
        let [from, to] = [1, 2].map(|index| usize::try_from(a[index].wide()).unwrap_or(usize::MAX));
        Ok(Value::list(a[0].items()?.get(from..to).ok_or("a slice is out of range")?.to_vec()))
    }),
    method("sort", &[List], List, |budget, a| {
        budget.sort(a[0].items()?.iter().map(|item| (item.clone(), item.clone())).collect())
    }),
    method("distinct", &[List], List, |budget, a| {
        let mut kept = Vec::new();
        for item in a[0].items()? {
            kept.extend((!budget.contains(&kept, item)?).then(|| item.clone()));
        }
        Ok(Value::list(kept))
    }),
    method("flatten", &[List], List, |budget, a| Ok(Value::list(flatten(budget, &a[0], 1)?))),
    method("flatten", &[List, Int], List, |budget, a| {
        let depth = a[1].wide().try_into().map_err(|_| "the depth must not be negative")?;
        Ok(Value::list(flatten(budget, &a[0], depth)?))
    }),
    function("lists.range", &[Int], List, |budget, a| {
        let count = a[0].wide().try_into().unwrap_or(0);
        budget.spend(count).map(|()| Value::list((0..count).map(Value::from).collect()))
    }),
    function("sets.contains", &[List, List], Bool, |budget, a| Ok(includes(budget, &a[0], &a[1])?.into())),
    function("sets.equivalent", &[List, List], Bool, |budget, a| {
        Ok(all([(0, 1), (1, 0)].into_iter().map(|(one, other)| includes(budget, &a[one], &a[other])))?.into())
    }),
    function("sets.intersects", &[List, List], Bool, |budget, a| {
        let first = a[0].items()?;
        let second = a[1].items()?;
        Ok((!all(first.iter().map(|item| Ok(!budget.contains(second, item)?)))?).into())
    }),
];

fn extreme<'a>(items: &[Value<'a>], wanted: Ordering) -> Outcome<Value<'a>> {
    let first = items.first().ok_or("an empty list has no least or greatest item")?;
    items.iter().try_fold(first, |best, item| Ok(if order(item, best)? == wanted { item } else { best })).cloned()
}

fn flatten<'a>(budget: &mut Budget, list: &Value<'a>, depth: usize) -> Outcome<Vec<Value<'a>>> {
    let mut flat = Vec::new();
    for item in list.items()? {
        budget.spend(1)?;
        match item {
            Value::List(_) | Value::Unknown if depth > 0 => flat.extend(flatten(budget, item, depth - 1)?),
            _ => flat.push(item.clone()),
        }
    }
    Ok(flat)
}

fn includes(budget: &mut Budget, whole: &Value, part: &Value) -> Outcome<bool> {
    all(part.items()?.iter().map(|item| budget.contains(whole.items()?, item)))
}
