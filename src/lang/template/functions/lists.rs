//! Sprig's list functions. None changes the list that it is given.

use super::numbers::to_int;
use super::{Function, function};
use crate::lang::template::failure::{Outcome, broken};
use crate::lang::template::{Data, ListKind, Machine, Value};

pub const FUNCTIONS: &[Function] = &[
    function("list tuple", "v*", |_, a| list(a)),
    function("append push mustAppend mustPush", "lv", |_, a| list(items(&a[0]).iter().chain([&a[1]]))),
    function("prepend mustPrepend", "lv", |_, a| list([&a[1]].into_iter().chain(items(&a[0])))),
    function("concat", "l*", |m, a| match a.iter().map(|list| items(list).len()).sum() {
        0 => Ok(Value::nil_list(ListKind::Any)),
        count => m.spend(count).and_then(|()| list(a.iter().flat_map(items))),
    }),
    function("first mustFirst", "l", |m, a| Ok(m.choose(items(&a[0]).first(), items(&a[0])))),
    function("last mustLast", "l", |m, a| Ok(m.choose(items(&a[0]).last(), items(&a[0])))),
    function("rest mustRest", "l", |_, a| {
        items(&a[0]).split_first().map_or(Ok(Value::nil_list(ListKind::Any)), |(_, rest)| list(rest))
    }),
    function("initial mustInitial", "l", |_, a| {
        items(&a[0]).split_last().map_or(Ok(Value::nil_list(ListKind::Any)), |(_, rest)| list(rest))
    }),
    function("reverse mustReverse", "l", |_, a| list(items(&a[0]).iter().rev())),
    function("compact mustCompact", "l", |_, a| list(items(&a[0]).iter().filter(|item| item.is_true()))),
    function("uniq mustUniq", "l", |m, a| {
        m.weigh(&a[0])?;
        let mut kept: Vec<Value> = Vec::new();
        for item in items(&a[0]) {
            if holds(m, &kept, item)? { m.usage.read_all(item) } else { kept.push(item.clone()) }
        }
        list(&kept)
    }),
    function("without mustWithout", "la*", |m, a| {
        m.spend(items(&a[0]).len() * a.len() / 4)?;
        list(items(&a[0]).iter().filter(|item| !a[1..].iter().any(|unwanted| unwanted.same(item))))
    }),
    function("has mustHas", "aa", |m, a| match a[1].as_list() {
        None if !a[1].is_nil() => broken(format!("`has` needs a list as argument 2, and gets {}", a[1].describe())),
        list => holds(m, list.unwrap_or_default(), &a[0]).map(Value::from),
    }),
    function("slice mustSlice", "la*", |_, a| match &a[0].data {
        Data::List(all, kind) if !all.items.is_empty() => {
            let start = a.get(1).map_or(0, |bound| to_int(bound) as usize);
            let end = a.get(2).map_or(all.items.len(), |bound| to_int(bound) as usize);
            let part = all.items.get(start..end).ok_or("`slice` reaches past the end of a list")?;
            Ok(Value::list(*kind, part.iter().cloned()))
        }
        _ => Ok(Value::NIL),
    }),
    function("chunk mustChunk", "il", |_, a| {
        let size =
            usize::try_from(a[0].int()).ok().filter(|size| *size > 0).ok_or("`chunk` needs a size of at least 1")?;
        Ok(Value::list(
            ListKind::Lists,
            items(&a[1]).chunks(size).map(|chunk| Value::list(ListKind::Any, chunk.to_vec())),
        ))
    }),
];

fn items(list: &Value) -> &[Value] {
    list.as_list().unwrap_or_default()
}

fn list<'v>(items: impl IntoIterator<Item = &'v Value>) -> Outcome<Value> {
    Ok(Value::list(ListKind::Any, items.into_iter().cloned()))
}

fn holds(m: &mut Machine, items: &[Value], wanted: &Value) -> Outcome<bool> {
    m.spend(items.len() / 4)?;
    Ok(items.iter().any(|item| wanted.same(item)))
}
