//! Strings and regular expressions. Positions count characters.

use std::sync::Arc;

use regex::Regex;

use super::{Function, function, method, print};
use crate::lang::cel::Type::{Bool, Int, List, String as Str};
use crate::lang::cel::{Budget, Outcome, Value};
use crate::lang::go;

pub const BAD_PATTERN: &str = "the pattern is not a regular expression in RE2's syntax";

pub const FUNCTIONS: &[Function] = &[
    method("contains", &[Str, Str], Bool, |_, a| Ok(a[0].str().contains(a[1].str()).into())),
    method("startsWith", &[Str, Str], Bool, |_, a| Ok(a[0].str().starts_with(a[1].str()).into())),
    method("endsWith", &[Str, Str], Bool, |_, a| Ok(a[0].str().ends_with(a[1].str()).into())),
    method("lowerAscii", &[Str], Str, |_, a| Ok(a[0].str().to_ascii_lowercase().into())),
    method("upperAscii", &[Str], Str, |_, a| Ok(a[0].str().to_ascii_uppercase().into())),
    method("trim", &[Str], Str, |_, a| Ok(a[0].str().trim().into())),
    method("charAt", &[Str, Int], Str, |_, a| {
        Ok(a[0].str()[offset(&a[0], &a[1])?..].chars().take(1).collect::<String>().into())
    }),
    method("substring", &[Str, Int], Str, |_, a| Ok(a[0].str()[offset(&a[0], &a[1])?..].into())),
    method("substring", &[Str, Int, Int], Str, |_, a| {
        Ok(a[0].str().get(offset(&a[0], &a[1])?..offset(&a[0], &a[2])?).ok_or("invalid substring range")?.into())
    }),
    method("indexOf", &[Str, Str], Int, |_, a| Ok(position(&a[0], a[0].str().find(a[1].str())))),
    method("indexOf", &[Str, Str, Int], Int, |_, a| {
        search(a, |text, wanted, from| Some(from + text[from..].find(wanted)?))
    }),
    method("lastIndexOf", &[Str, Str], Int, |_, a| Ok(position(&a[0], a[0].str().rfind(a[1].str())))),
    method("lastIndexOf", &[Str, Str, Int], Int, |_, a| {
        search(a, |text, wanted, from| text[..text.floor_char_boundary(from + wanted.len())].rfind(wanted))
    }),
    method("replace", &[Str, Str, Str], Str, replace),
    method("replace", &[Str, Str, Str, Int], Str, replace),
    method("split", &[Str, Str], List, split),
    method("split", &[Str, Str, Int], List, split),
    method("join", &[List], Str, join),
    method("join", &[List, Str], Str, join),
    method("format", &[Str, List], Str, |budget, a| {
        Ok(print::format(a[0].str(), budget.weighed(a[1].clone())?.items()?, budget)?.into())
    }),
    function("strings.quote", &[Str], Str, |_, a| Ok(print::quote(a[0].str()).into())),
    function("matches", &[Str, Str], Bool, matches),
    method("matches", &[Str, Str], Bool, matches),
    method("find", &[Str, Str], Str, |budget, a| {
        Ok(regex(budget, a)?.find(a[0].str()).map_or("", |found| found.as_str()).into())
    }),
    method("findAll", &[Str, Str], List, find_all),
    method("findAll", &[Str, Str, Int], List, find_all),
];

/// The byte at which a character starts. The end counts too.
fn offset(text: &Value, position: &Value) -> Outcome<usize> {
    let mut starts = text.str().char_indices().map(|(at, _)| at).chain([text.str().len()]);
    usize::try_from(position.wide()).ok().and_then(|position| starts.nth(position)).ok_or("index out of range".into())
}

fn position<'a>(text: &Value, offset: Option<usize>) -> Value<'a> {
    offset.map_or(Value::Int(-1), |offset| text.str()[..offset].chars().count().into())
}

fn search<'a>(a: &[Value<'a>], find: fn(&str, &str, usize) -> Option<usize>) -> Outcome<Value<'a>> {
    match offset(&a[0], &a[2]) {
        _ if a[1].str().is_empty() => Ok(a[2].clone()),
        Err(error) if a[2].wide() < 0 => Err(error),
        from => {
            let from = from.ok().filter(|from| *from < a[0].str().len());
            Ok(position(&a[0], from.and_then(|from| find(a[0].str(), a[1].str(), from))))
        }
    }
}

/// A count that is missing or negative is no limit.
fn limit(count: Option<&Value>) -> usize {
    count.and_then(|count| count.wide().try_into().ok()).unwrap_or(usize::MAX)
}

fn replace<'a>(budget: &mut Budget, a: &[Value<'a>]) -> Outcome<Value<'a>> {
    let count = a[0].str().matches(a[1].str()).take(limit(a.get(3))).count();
    budget.spend(count.saturating_mul(a[2].str().len() + 1) / 16)?;
    Ok(a[0].str().replacen(a[1].str(), a[2].str(), count).into())
}

fn split<'a>(budget: &mut Budget, a: &[Value<'a>]) -> Outcome<Value<'a>> {
    let text = a[0].str();
    let separator = a[1].str();
    let most = limit(a.get(2));
    budget.spend(text.matches(separator).take(most).count())?;
    if !separator.is_empty() {
        return Ok(Value::list(text.splitn(most, separator).map(Value::from).collect()));
    }
    let starts: Vec<usize> = text.char_indices().map(|(at, _)| at).take(most).chain([text.len()]).collect();
    Ok(Value::list(starts.windows(2).map(|pair| text[pair[0]..pair[1]].into()).collect()))
}

fn join<'a>(budget: &mut Budget, a: &[Value<'a>]) -> Outcome<Value<'a>> {
    let separator = a.get(1).map_or("", Value::str);
    let parts = a[0].items()?.iter().map(|item| Ok(item.expect(Str)?.str())).collect::<Outcome<Vec<_>>>()?;
    budget.spend(parts.iter().map(|part| part.len() + separator.len()).sum::<usize>() / 16)?;
    Ok(parts.join(separator).into())
}

fn regex(budget: &mut Budget, a: &[Value]) -> Outcome<Arc<Regex>> {
    budget.spend((1 + a[0].bulk()).saturating_mul(1 + a[1].bulk()))?;
    budget.compile(a[1].str())?;
    go::regex::compile(a[1].str()).ok_or(BAD_PATTERN.into())
}

fn matches<'a>(budget: &mut Budget, a: &[Value<'a>]) -> Outcome<Value<'a>> {
    Ok(regex(budget, a)?.is_match(a[0].str()).into())
}

fn find_all<'a>(budget: &mut Budget, a: &[Value<'a>]) -> Outcome<Value<'a>> {
    let regex = regex(budget, a)?;
    let found = regex.find_iter(a[0].str()).take(limit(a.get(2)));
    Ok(Value::list(found.map(|found| budget.spend(1).map(|()| found.as_str().into())).collect::<Outcome<_>>()?))
}
