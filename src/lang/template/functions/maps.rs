//! Sprig's dictionary functions. `set`, `unset` and the merges change their first argument.

use super::{Function, function};
use crate::lang::template::failure::{Outcome, broken};
use crate::lang::template::{Data, ListKind, Machine, MapKind, Source, Value};

pub const FUNCTIONS: &[Function] = &[
    function("dict", "v*", dict),
    function("get", "ms", |m, a| Ok(m.look_up(&a[0], &a[1]).unwrap_or("".into()))),
    function("hasKey", "ms", |m, a| Ok(m.look_up(&a[0], &a[1]).is_some().into())),
    function("set", "msv", |m, a| {
        set(m, &a[0], a[1].str(), &a[2])?;
        Ok(a[0].retyped(MapKind::Any))
    }),
    function("unset", "ms", |m, a| {
        if let (Some(old), Some(dict)) = (m.look_up(&a[0], &a[1]), a[0].as_dict().filter(|_| !m.in_disabled_branch)) {
            m.spend(dict.entries().len() / 16)?;
            m.usage.let_go(&old);
            dict.remove(a[1].str());
        }
        Ok(a[0].retyped(MapKind::Any))
    }),
    function("pluck", "sm*", |m, a| {
        Ok(Value::list(ListKind::Any, a[1..].iter().filter_map(|map| m.look_up(map, &a[0]))))
    }),
    function("pick", "ms*", |m, a| {
        let picked = a[1..].iter().filter_map(|key| Some((key.str(), m.look_up(&a[0], key)?)));
        Ok(Value::map(MapKind::Any, picked).with_source(a[0].source))
    }),
    function("omit", "ms*", |m, a| {
        let mut entries = a[0].entries();
        m.spend(entries.len() * a.len().max(3))?;
        for key in &a[1..] {
            if let Some(old) = m.look_up(&a[0], key) {
                m.usage.let_go(&old);
            }
            entries.retain(|(name, _)| name != key.str());
        }
        Ok(Value::map(MapKind::Any, entries).with_source(a[0].source))
    }),
    // Go gives these two in a random order.
    function("keys", "m*", |m, a| {
        let entries = a.iter().flat_map(Value::entries).inspect(|(_, value)| m.usage.read(value));
        Ok(Value::list(ListKind::Strings, entries.map(|(key, _)| key.into())))
    }),
    function("values", "m", |m, a| {
        Ok(Value::list(
            ListKind::Any,
            a[0].entries().into_iter().map(|(_, value)| value).inspect(|value| m.usage.read(value)),
        ))
    }),
    function("dig", "vvvv*", dig),
    function("deepCopy mustDeepCopy", "v", |m, a| match a[0].is_nil() {
        true => broken("`deepCopy` needs a value, and gets nothing"),
        false => m.weigh_shape(&a[0]).map(|()| a[0].deep_copy()),
    }),
    function("merge mustMerge", "mm*", |m, a| merge_all(m, a, false)),
    function("mergeOverwrite mustMergeOverwrite", "mm*", |m, a| merge_all(m, a, true)),
];

/// The arguments are keys and values in turn. A last key without a value gets the empty string.
fn dict(m: &mut Machine, a: &[Value]) -> Outcome<Value> {
    for key in a.iter().step_by(2) {
        m.weigh(key)?;
    }
    let entries = a.chunks(2).map(|pair| {
        let key = pair[0].stringified().as_text().map(|text| text.text.clone()).unwrap_or_default();
        (key, pair.get(1).cloned().unwrap_or("".into()))
    });
    Ok(Value::map(MapKind::Any, entries))
}

fn is_nil_map(value: &Value) -> bool {
    value.as_dict().is_some_and(|dict| dict.is_nil)
}

fn set(m: &mut Machine, map: &Value, key: &str, value: &Value) -> Outcome<()> {
    let dict = map.as_dict().filter(|dict| !dict.is_nil).ok_or("`set` needs a map, and gets nothing")?;
    m.spend(2 + dict.entries().len() / 64)?;
    if let Some(old) =
        dict.set(key, value.clone()).filter(|old| old.address().is_none() || old.address() != value.address())
    {
        m.usage.let_go(&old);
    }
    Ok(())
}

fn dig(m: &mut Machine, a: &[Value]) -> Outcome<Value> {
    let [keys @ .., fallback, map] = a else { return Ok(Value::NIL) };
    let mut found = map.clone();
    for key in keys {
        // Not even `.Values` itself will do, whose type has another name. An explorer goes on.
        let fits = matches!(found.data, Data::Map(_, MapKind::Any)) && key.as_text().is_some();
        if !fits && !m.exploring {
            return broken(format!("`dig` cannot look for {} in {}", key.describe(), found.describe()));
        }
        let Some(next) = m.look_up(&found, key) else { return Ok(fallback.clone()) };
        found = next;
    }
    Ok(m.choose(Some(&found), std::slice::from_ref(fallback)))
}

fn merge_all(m: &mut Machine, a: &[Value], overwrites: bool) -> Outcome<Value> {
    let needs_new_map = is_nil_map(&a[0]) && !a.iter().all(is_nil_map);
    let into = if needs_new_map { Value::empty_map() } else { a[0].retyped(MapKind::Any) };
    for from in &a[1..] {
        merge(m, &into, from, overwrites)?;
    }
    Ok(into.with_source(a.iter().map(|map| map.source).min().unwrap_or(Source::NONE)))
}

/// What is taken over is shared, not copied. Without `overwrites`, only empty values are replaced,
/// and `false` and 0 count as empty.
fn merge(m: &mut Machine, into: &Value, from: &Value, overwrites: bool) -> Outcome<()> {
    if into.address() == from.address() || into.as_dict().is_none_or(|dict| dict.is_nil) {
        return Ok(());
    }
    for (key, new) in from.entries() {
        m.spend(1)?;
        let old = into.get(&key);
        let replaces = match &old {
            _ if new.is_nil() => overwrites,
            None => true,
            Some(old) if old.as_dict().is_some() && new.as_dict().is_some() => {
                m.nested(|m| merge(m, old, &new, overwrites))?;
                if old.is_true() {
                    continue;
                }
                true
            }
            Some(old) => overwrites || !old.is_true(),
        };
        // A key that both sides have is one that the chart knows, whichever wins.
        if old.is_some() {
            m.usage.read(&new);
            if !replaces {
                m.usage.let_go(&new);
            }
        }
        if replaces {
            set(m, into, &key, &new)?;
        }
    }
    Ok(())
}
