//! Sprig's functions for regular expressions.

use std::sync::Arc;

use regex::{Captures, Regex};

use super::{Function, function};
use crate::lang::go::regex::{compile, expand, quote_meta};
use crate::lang::template::failure::Outcome;
use crate::lang::template::{ListKind, Machine, Value};

/// What compiling costs in steps, roughly. A count or a Unicode class can make it far dearer.
const COMPILE_STEPS: usize = 2_000;
const COUNTED_COMPILE_STEPS: usize = 50_000;

pub const FUNCTIONS: &[Function] = &[
    function("regexMatch", "ss", |m, a| {
        Ok(pay_and_compile(m, a[0].str())?.is_some_and(|regex| regex.is_match(a[1].str())).into())
    }),
    function("mustRegexMatch", "ss", |m, a| Ok(regex(m, a)?.is_match(a[1].str()).into())),
    function("regexFind mustRegexFind", "ss", |m, a| {
        Ok(regex(m, a)?.find(a[1].str()).map_or("", |found| found.as_str()).into())
    }),
    function("regexFindAll mustRegexFindAll", "ssi", |m, a| {
        let regex = regex(m, a)?;
        let found: Vec<Value> =
            regex.find_iter(a[1].str()).take(most(&a[2])).map(|found| a[1].keep(found.as_str())).collect();
        Ok(if found.is_empty() { Value::nil_list(ListKind::Strings) } else { Value::list(ListKind::Strings, found) })
    }),
    function("regexReplaceAll mustRegexReplaceAll", "sss", |m, a| replace(m, a, expand)),
    function("regexReplaceAllLiteral mustRegexReplaceAllLiteral", "sss", |m, a| {
        replace(m, a, |_, text, out| out.push_str(text))
    }),
    function("regexSplit mustRegexSplit", "ssi", split),
    function("regexQuoteMeta", "s", |_, a| Ok(quote_meta(a[0].str()).into())),
];

fn most(count: &Value) -> usize {
    usize::try_from(count.int()).unwrap_or(usize::MAX)
}

fn pay_and_compile(m: &mut Machine, pattern: &str) -> Outcome<Option<Arc<Regex>>> {
    if m.patterns.insert(pattern.into()) {
        let is_counted = pattern.contains('{') || pattern.contains("\\p") || pattern.contains("\\P");
        m.spend(pattern.len() * 16 + if is_counted { COUNTED_COMPILE_STEPS } else { COMPILE_STEPS })?;
    }
    Ok(compile(pattern))
}

fn regex(m: &mut Machine, a: &[Value]) -> Outcome<Arc<Regex>> {
    m.spend(a[1].str().len() / 4)?;
    Ok(pay_and_compile(m, a[0].str())?.ok_or("the pattern is not a regular expression that Go can read")?)
}

fn replace(m: &mut Machine, a: &[Value], write: fn(&Captures, &str, &mut String)) -> Outcome<Value> {
    let text = a[1].str();
    let mut out = String::new();
    let mut from = 0;
    for found in regex(m, a)?.captures_iter(text) {
        let whole = found.get_match();
        Machine::allow(out.len() + whole.len().saturating_mul(a[2].str().matches('$').count()))?;
        out.push_str(&text[from..whole.start()]);
        write(&found, a[2].str(), &mut out);
        from = whole.end();
    }
    Ok(if from == 0 && out.is_empty() { a[1].clone() } else { (out + &text[from..]).into() })
}

fn split(m: &mut Machine, a: &[Value]) -> Outcome<Value> {
    let regex = regex(m, a)?;
    let text = a[1].str();
    let most = most(&a[2]);
    if most == 0 {
        return Ok(Value::nil_list(ListKind::Strings));
    }
    let mut parts = Vec::new();
    let mut from = 0;
    let mut last_start = 0;
    for found in regex.find_iter(text).take(most) {
        if parts.len() + 1 == most {
            break;
        }
        if found.end() > 0 {
            parts.push(a[1].keep(&text[from..found.start()]));
        }
        from = found.end();
        last_start = found.start();
    }
    if last_start != text.len() || (text.is_empty() && a[0].is_true()) {
        parts.push(a[1].keep(&text[from..]));
    }
    Ok(Value::list(ListKind::Strings, parts))
}
