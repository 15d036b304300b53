//! Sprig's `urlParse` and `urlJoin`.

use super::{Function, function};
use crate::lang::go::url::Url;
use crate::lang::template::failure::{Outcome, broken};
use crate::lang::template::{MapKind, Value};

pub const FUNCTIONS: &[Function] = &[
    function("urlParse", "s", |_, a| Ok(parse(a[0].str()).ok_or("`urlParse` cannot read a value as a URL")?)),
    function("urlJoin", "m", |m, a| {
        m.usage.read_all(&a[0]);
        m.weigh(&a[0])?;
        join(&a[0])
    }),
];

fn parse(url: &str) -> Option<Value> {
    let url = Url::parse(url)?;
    let parts = [
        ("scheme", url.scheme),
        ("host", url.host),
        ("hostname", url.hostname),
        ("path", url.path),
        ("query", url.query),
        ("opaque", url.opaque),
        ("fragment", url.fragment),
        ("userinfo", url.userinfo),
    ];
    Some(Value::map(MapKind::Any, parts.map(|(key, text)| (key, text.into()))))
}

fn join(parts: &Value) -> Outcome<Value> {
    let url = Url {
        scheme: part(parts, "scheme")?,
        userinfo: part(parts, "userinfo")?,
        host: part(parts, "host")?,
        path: part(parts, "path")?,
        query: part(parts, "query")?,
        opaque: part(parts, "opaque")?,
        fragment: part(parts, "fragment")?,
        ..Url::default()
    };
    Ok(url.join().ok_or("`urlJoin` cannot read `userinfo`")?.into())
}

/// One part of the map that `urlJoin` is given. A missing part is empty, as in Go.
fn part(parts: &Value, key: &str) -> Outcome<String> {
    match parts.get(key) {
        None => Ok(String::new()),
        Some(part) if part.as_text().is_some() => Ok(part.str().to_owned()),
        Some(part) => broken(format!("`urlJoin` needs strings, and gets {}", part.describe())),
    }
}
