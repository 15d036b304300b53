//! Sprig's string and path functions. Lengths and offsets count bytes, as in Go.

use super::{Function, function};
use crate::base::source::Span;
use crate::lang::go::bytes::{from_bytes, to_bytes};
use crate::lang::go::literal::quote;
use crate::lang::template::failure::{Outcome, broken};
use crate::lang::template::text::Builder;
use crate::lang::template::{ListKind, Machine, MapKind, Mark, Value};

pub const FUNCTIONS: &[Function] = &[
    function("hello", "", |_, _| Ok("Hello!".into())),
    function("toString", "a", |_, a| Ok(a[0].stringified())),
    function("toStrings", "a", |_, a| Ok(Value::list(ListKind::Strings, strings(&a[0])))),
    function("trim", "s", |_, a| Ok(a[0].keep(a[0].str().trim()))),
    function("trimAll trimall", "ss", |_, a| Ok(a[1].keep(a[1].str().trim_matches(|c| a[0].str().contains(c))))),
    function("trimPrefix", "ss", |_, a| Ok(a[1].keep(a[1].str().strip_prefix(a[0].str()).unwrap_or(a[1].str())))),
    function("trimSuffix", "ss", |_, a| Ok(a[1].keep(a[1].str().strip_suffix(a[0].str()).unwrap_or(a[1].str())))),
    function("nospace", "s", |_, a| Ok(a[0].str().replace(char::is_whitespace, "").into())),
    function("contains", "ss", |_, a| Ok(a[1].str().contains(a[0].str()).into())),
    function("hasPrefix", "ss", |_, a| Ok(a[1].str().starts_with(a[0].str()).into())),
    function("hasSuffix", "ss", |_, a| Ok(a[1].str().ends_with(a[0].str()).into())),
    function("trunc", "is", |_, a| match (a[0].int(), size(&a[1])) {
        (count, size) if count < 0 => cut(&a[1], (size + count).max(0), size),
        (count, size) => cut(&a[1], 0, count.min(size)),
    }),
    function("substr", "iis", |_, a| match (a[0].int(), a[1].int(), size(&a[2])) {
        (start, end, _) if start < 0 => cut(&a[2], 0, end),
        (start, end, size) => cut(&a[2], start, if end < 0 { size } else { end.min(size) }),
    }),
    function("abbrev", "is", |_, a| if a[0].int() < 4 { Ok(a[1].clone()) } else { abbreviate(&a[1], 0, a[0].int()) }),
    function("abbrevboth", "iis", |_, a| match (a[0].int(), a[1].int()) {
        (left, width) if width < 4 || (left > 0 && width < 7) => Ok(a[2].clone()),
        (left, width) => abbreviate(&a[2], left, width),
    }),
    function("repeat", "is", |_, a| Ok(repeat(a[1].str(), a[0].int())?.into())),
    function("indent", "is", |_, a| indent("", a)),
    function("nindent", "is", |_, a| indent("\n", a)),
    function("quote", "a*", |_, a| {
        spaced(a, |value, out| out.push_marked(&quote(value.stringified().str(), '"', false), Mark::of(value.origin())))
    }),
    function("squote", "a*", |_, a| {
        spaced(a, |value, out| out.push_marked(&format!("'{}'", value.show()), Mark::of(value.origin())))
    }),
    function("cat", "a*", |_, a| spaced(a, |value, out| out.push_shown(value))),
    function("replace", "sss", |_, a| {
        let old = a[0].str();
        let new = a[1].str();
        let text = a[2].str();
        Machine::allow(text.matches(old).count().saturating_mul(new.len()))?;
        Ok(if old.is_empty() { text.replace(old, new).into() } else { a[2].replace(old, &a[1]) })
    }),
    function("plural", "ssi", |_, a| Ok(a[usize::from(a[2].int() != 1)].clone())),
    function("join", "sa", |_, a| {
        let mut out = Builder::default();
        for (index, item) in strings(&a[1]).iter().enumerate() {
            out.push(if index > 0 { a[0].str() } else { "" });
            out.push_string(item);
            Machine::allow(out.size())?;
        }
        Ok(out.finish())
    }),
    function("sortAlpha", "a", |_, a| {
        let mut items = if a[0].is_nil() { vec![a[0].stringified()] } else { strings(&a[0]) };
        items.sort_by(|a, b| a.str().cmp(b.str()));
        Ok(Value::list(ListKind::Strings, items))
    }),
    function("splitList", "ss", |m, a| Ok(Value::list(ListKind::Strings, split(m, &a[1], a[0].str(), -1)?))),
    function("split", "ss", |m, a| Ok(numbered(split(m, &a[1], a[0].str(), -1)?))),
    function("splitn", "sis", |m, a| Ok(numbered(split(m, &a[2], a[0].str(), a[1].int())?))),
    function("wrap", "is", |_, a| wrap(a[1].str(), a[0].int(), "\n", false)),
    function("wrapWith", "iss", |_, a| {
        wrap(a[2].str(), a[0].int(), if a[1].is_true() { a[1].str() } else { "\n" }, true)
    }),
    function("base osBase", "s", |_, a| {
        let name = a[0].str().trim_end_matches('/').rsplit('/').next().filter(|name| !name.is_empty());
        Ok(name.unwrap_or(if a[0].is_true() { "/" } else { "." }).into())
    }),
    function("dir osDir", "s", |_, a| Ok(clean(a[0].str().trim_end_matches(|c| c != '/')).into())),
    function("clean osClean", "s", |_, a| Ok(clean(a[0].str()).into())),
    function("ext osExt", "s", |_, a| {
        let name = a[0].str().rsplit('/').next().unwrap_or("");
        Ok(name.rfind('.').map_or("", |at| &name[at..]).into())
    }),
    function("isAbs osIsAbs", "s", |_, a| Ok(a[0].str().starts_with('/').into())),
];

fn size(string: &Value) -> i64 {
    to_bytes(string.str()).len() as i64
}

fn cut(string: &Value, start: i64, end: i64) -> Outcome<Value> {
    let bytes = to_bytes(string.str());
    let range = start as usize..end as usize;
    match (string.str().get(range.clone()), bytes.get(range)) {
        (Some(part), _) if bytes.len() == string.str().len() => Ok(string.keep(part)),
        (_, Some(part)) => Ok((*from_bytes(part)).into()),
        _ => broken(format!("{start} to {end} is not a part of a string of {} bytes", bytes.len())),
    }
}

fn abbreviate(string: &Value, offset: i64, width: i64) -> Outcome<Value> {
    let size = size(string);
    if size <= width {
        return Ok(string.clone());
    }
    Ok(match offset.min(size - (width - 3)) {
        ..=4 => format!("{}...", cut(string, 0, width - 3)?.str()),
        offset if offset + width - 3 < size => {
            format!("...{}", abbreviate(&cut(string, offset, size)?, 0, width - 3)?.str())
        }
        _ => format!("...{}", cut(string, size - (width - 3), size)?.str()),
    }
    .into())
}

fn repeat(text: &str, count: i64) -> Outcome<String> {
    let count = usize::try_from(count).map_err(|_| "a count or an indentation cannot be negative")?;
    Machine::allow(text.len().saturating_mul(count))?;
    Ok(text.repeat(count))
}

fn indent(prefix: &str, a: &[Value]) -> Outcome<Value> {
    let padding = repeat(" ", a[0].int())?;
    let mut out = Builder::default();
    let mut start = 0;
    out.push(prefix);
    for line in a[1].str().split('\n') {
        let end = a[1].str().len().min(start + line.len() + 1);
        out.push(&padding);
        out.push_part(&a[1], start..end, Span::NONE);
        Machine::allow(out.size())?;
        start = end;
    }
    Ok(out.finish())
}

/// All but the nils, with spaces between them.
fn spaced(values: &[Value], write: fn(&Value, &mut Builder)) -> Outcome<Value> {
    let mut out = Builder::default();
    for (index, value) in values.iter().filter(|value| !value.is_nil()).enumerate() {
        out.push(if index > 0 { " " } else { "" });
        write(value, &mut out);
    }
    Ok(out.finish())
}

fn strings(value: &Value) -> Vec<Value> {
    let items = value.as_list().unwrap_or(std::slice::from_ref(value));
    items.iter().filter(|item| !item.is_nil()).map(Value::stringified).collect()
}

/// At most `count` parts, unless it is negative. An empty separator stands between all characters.
fn split(m: &mut Machine, string: &Value, separator: &str, count: i64) -> Outcome<Vec<Value>> {
    let text = string.str();
    let count = usize::try_from(count).unwrap_or(usize::MAX);
    m.spend(text.matches(separator).count())?;
    if !separator.is_empty() {
        return Ok(text.splitn(count, separator).map(|part| string.keep(part)).collect());
    }
    let characters = text.char_indices().take(count).enumerate();
    let parts =
        characters.map(|(index, (at, c))| if index + 1 == count { &text[at..] } else { &text[at..at + c.len_utf8()] });
    Ok(parts.map(|part| string.keep(part)).collect())
}

fn numbered(parts: Vec<Value>) -> Value {
    Value::map(MapKind::Strings, parts.into_iter().enumerate().map(|(index, part)| (format!("_{index}"), part)))
}

fn wrap(text: &str, width: i64, separator: &str, cuts_words: bool) -> Outcome<Value> {
    let bytes = to_bytes(text);
    let width = width.max(1) as usize;
    let mut rest = &bytes[..];
    let mut out = Vec::new();
    while rest.len() > width {
        if rest[0] == b' ' {
            rest = &rest[1..];
            continue;
        }
        let (end, skipped) = match rest[..=width].iter().rposition(|byte| *byte == b' ') {
            Some(space) => (space, 1),
            None if cuts_words => (width, 0),
            None => match rest.iter().position(|byte| *byte == b' ') {
                Some(space) => (space, 1),
                None => break,
            },
        };
        out.extend([&rest[..end], separator.as_bytes()].concat());
        Machine::allow(out.len())?;
        rest = &rest[end + skipped..];
    }
    out.extend(rest);
    Ok((*from_bytes(&out)).into())
}

fn clean(path: &str) -> String {
    let is_absolute = path.starts_with('/');
    let mut steps = Vec::new();
    for step in path.split('/') {
        match step {
            "" | "." => {}
            ".." if steps.pop_if(|last| *last != "..").is_some() || is_absolute => {}
            _ => steps.push(step),
        }
    }
    match steps.join("/") {
        joined if is_absolute => format!("/{joined}"),
        joined if joined.is_empty() => ".".to_owned(),
        joined => joined,
    }
}
