//! Logic, comparison and printing, and the functions that Helm itself adds.

use std::cmp::Ordering;
use std::fmt::Write as _;

use super::{Function, function};
use crate::lang::go::bytes::to_bytes;
use crate::lang::go::literal::is_printable;
use crate::lang::go::semver::{Range, Version};
use crate::lang::go::url::escape_query;
use crate::lang::template::evaluate::absent;
use crate::lang::template::failure::{Outcome, broken};
use crate::lang::template::format::printf;
use crate::lang::template::text::Builder;
use crate::lang::template::value::Object;
use crate::lang::template::{Cause, Data, Machine, Source, Value};

pub const FUNCTIONS: &[Function] =
    &[
        function("and", "vv*", |m, a| {
            Ok(m.choose(a.iter().find(|value| !value.is_true()).or(a.last()), &a[a.len() - 1..]))
        }),
        function("or", "vv*", |m, a| Ok(m.choose(a.iter().find(|value| value.is_true()).or(a.last()), a))),
        function("not empty", "v", |_, a| Ok((!a[0].is_true()).into())),
        function("all", "v*", |_, a| Ok(a.iter().all(Value::is_true).into())),
        function("any", "v*", |_, a| Ok(a.iter().any(Value::is_true).into())),
        function("default", "vv*", |m, a| Ok(m.choose(a.get(1).filter(|value| value.is_true()).or(a.first()), a))),
        function("coalesce", "v*", |m, a| Ok(m.choose(a.iter().find(|value| value.is_true()), a))),
        function("ternary", "vvb", |m, a| Ok(m.choose(a.get(usize::from(!a[2].is_true())), a))),
        function("eq", "vvv*", |_, a| {
            a[1..].iter().try_fold(false, |found, other| Ok(found || equal(&a[0], other)?)).map(Value::from)
        }),
        function("ne", "vv", |_, a| Ok((!equal(&a[0], &a[1])?).into())),
        function("lt", "vv", |_, a| Ok(order(a)?.is_lt().into())),
        function("le", "vv", |_, a| Ok(order(a)?.is_le().into())),
        function("gt", "vv", |_, a| Ok(order(a)?.is_gt().into())),
        function("ge", "vv", |_, a| Ok(order(a)?.is_ge().into())),
        function("deepEqual", "aa", |_, a| Ok(a[0].same(&a[1]).into())),
        function("len", "v", |_, a| Ok(Data::Int(length(&a[0])? as i64).into())),
        function("index", "vv*", index),
        function("call", "vv*", |_, a| broken(format!("`call` needs a function, and gets {}", a[0].describe()))),
        function("typeOf", "v", |_, a| Ok(a[0].type_name().into())),
        function("typeIs", "sv", |_, a| Ok((a[0].str() == a[1].type_name()).into())),
        function("typeIsLike", "sv", |_, a| {
            Ok([a[1].type_name(), a[1].type_name().trim_start_matches('*')].contains(&a[0].str()).into())
        }),
        function("kindOf", "v", |_, a| Ok(a[0].kind().into())),
        function("kindIs", "sv", |_, a| Ok((a[0].str() == a[1].kind()).into())),
        function("print", "a*", |_, a| Ok(print(a, false).finish())),
        function("println", "a*", |_, a| {
            let mut line = print(a, true);
            line.push("\n");
            Ok(line.finish())
        }),
        function("printf", "sa*", |_, a| printf(&a[0], &a[1..])),
        function("html", "a*", |_, a| Ok(escape(a, html))),
        function("js", "a*", |_, a| Ok(escape(a, javascript))),
        function("urlquery", "a*", |_, a| Ok(escape(a, escape_query))),
        function("semver", "s", |_, a| Ok(Object::Version(version(&a[0])?, a[0].str().into()).into())),
        function("semverCompare", "ss", |_, a| {
            let range = Range::parse(a[0].str()).ok_or("`semverCompare` needs a range such as \">=1.2.3\" first")?;
            Ok(range.matches(&version(&a[1])?).into())
        }),
        function("include", "sv", |m, a| m.include(&a[0], &a[1])),
        function("tpl", "sv", |m, a| m.inline(&a[0], &a[1])),
        function("required", "sv", |m, a| match &a[1] {
            value if value.is_nil() || (value.as_text().is_some() && !value.is_true()) => {
                let mut failure = Cause::Required.because(a[0].str());
                failure.suspects.extend(m.guards.iter().find(|guard| **guard == Source::CLUSTER));
                Err(failure)
            }
            value => Ok(value.clone()),
        }),
        function("fail", "s", |m, a| {
            let mut failure = Cause::Refused.because(a[0].str());
            let quoted = a[0].as_text().into_iter().flat_map(|text| text.marks()).map(|mark| mark.source);
            failure.suspects.extend(quoted.chain(m.guards.iter().rev().copied()));
            failure.suspects.extend(m.has_searched_cluster.then_some(Source::CLUSTER));
            Err(failure)
        }),
        // There is no cluster and no network to ask.
        function("lookup", "ssss", |m, _| {
            m.cluster_misses += 1;
            Ok(Value::empty_map().with_source(Source::CLUSTER))
        }),
        function("getHostByName", "s", |_, _| Ok("".into())),
    ];

fn version(text: &Value) -> Outcome<Version> {
    Ok(Version::parse(text.str()).ok_or("a value is not a version such as 1.2.3")?)
}

fn incomparable<T>(a: &Value, b: &Value) -> Outcome<T> {
    let mut failure = Cause::Broken.because(format!("{} cannot be compared with {}", a.describe(), b.describe()));
    if [(a, b), (b, a)].iter().any(|(a, b)| matches!(a.data, Data::Float(_)) && b.as_int().is_some()) {
        failure.help = Some("a number in a values file is a float64; convert it with `int`".to_owned());
    }
    Err(failure)
}

/// Whether a value is nil, or is a nil list or map.
fn is_any_nil(value: &Value) -> bool {
    match &value.data {
        Data::List(list, _) => list.is_nil,
        Data::Map(dict, _) => dict.is_nil,
        _ => value.is_nil(),
    }
}

fn equal(a: &Value, b: &Value) -> Outcome<bool> {
    match (&a.data, &b.data) {
        (Data::Int(a) | Data::Int64(a), Data::Int(b) | Data::Int64(b)) => Ok(a == b),
        _ if a.is_nil() || b.is_nil() || (a.kind() == b.kind() && (is_any_nil(a) || is_any_nil(b))) => {
            Ok(is_any_nil(a) == is_any_nil(b))
        }
        _ if a.kind() == b.kind() && !a.is_collection() => Ok(a.same(b)),
        _ => incomparable(a, b),
    }
}

fn order(a: &[Value]) -> Outcome<Ordering> {
    match (&a[0].data, &a[1].data) {
        (Data::Int(a) | Data::Int64(a), Data::Int(b) | Data::Int64(b)) => Ok(a.cmp(b)),
        (Data::Float(a), Data::Float(b)) => Ok(a.partial_cmp(b).unwrap_or(Ordering::Greater)),
        (Data::Str(a), Data::Str(b)) => Ok(a.text.cmp(&b.text)),
        _ => incomparable(&a[0], &a[1]),
    }
}

fn length(value: &Value) -> Outcome<usize> {
    match &value.data {
        Data::Str(text) | Data::Bytes(text) => Ok(to_bytes(&text.text).len()),
        Data::List(list, _) => Ok(list.items.len()),
        Data::Map(dict, _) => Ok(dict.entries().len()),
        _ => broken(format!("`len` needs a string, a list or a map, and gets {}", value.describe())),
    }
}

fn index(m: &mut Machine, a: &[Value]) -> Outcome<Value> {
    if a[0].is_nil() {
        return broken("`index` needs a map or a list, and gets nothing");
    }
    a[1..].iter().try_fold(a[0].clone(), |holder, key| {
        let place = key.as_int().map(|int| usize::try_from(int).unwrap_or(usize::MAX));
        let found = match (&holder.data, place) {
            (Data::Map(_, kind), _) if key.as_text().is_some() => {
                Some(m.look_up(&holder, key).unwrap_or_else(|| absent(*kind)))
            }
            (Data::List(list, _), Some(place)) => {
                Some(m.choose(list.items.get(place), &list.items)).filter(|_| place < list.items.len())
            }
            (Data::Str(text) | Data::Bytes(text), Some(place)) => {
                to_bytes(&text.text).get(place).map(|byte| Data::Int(i64::from(*byte)).into())
            }
            _ => return broken(format!("`index` cannot look for {} in {}", key.describe(), holder.describe())),
        };
        Ok(found.ok_or("`index` reaches past the end of a list")?)
    })
}

/// Without `always_spaced`, a space stands only between two values of which neither is a string.
fn print(values: &[Value], always_spaced: bool) -> Builder {
    let mut out = Builder::default();
    for (index, value) in values.iter().enumerate() {
        if index > 0 && (always_spaced || (value.as_text().is_none() && values[index - 1].as_text().is_none())) {
            out.push(" ");
        }
        out.push_shown(value);
    }
    out
}

fn escape(values: &[Value], escape: fn(&str) -> String) -> Value {
    let values: Vec<Value> =
        values.iter().map(|value| if value.is_nil() { "<no value>".into() } else { value.clone() }).collect();
    escape(&print(&values, false).text).into()
}

fn html(text: &str) -> String {
    let entities = [('&', "&amp;"), ('"', "&#34;"), ('\'', "&#39;"), ('<', "&lt;"), ('>', "&gt;"), ('\0', "\u{FFFD}")];
    entities.iter().fold(text.to_owned(), |text, (c, entity)| text.replace(*c, entity))
}

fn javascript(text: &str) -> String {
    let mut out = String::new();
    for c in text.chars() {
        let _ = match c {
            '\\' | '\'' | '"' => write!(out, "\\{c}"),
            _ if "<>&=".contains(c) || (!is_printable(c) && c != '\u{7f}') => write!(out, "\\u{:04X}", c as u32),
            _ => out.write_char(c),
        };
    }
    out
}
