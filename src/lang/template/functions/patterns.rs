//! Regular expressions, translated from Go's syntax to that of the `regex` crate.

use std::sync::{Arc, LazyLock};

use regex::{Captures, Regex};

use super::{Function, function};
use crate::base::memo::Memo;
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
    function("regexQuoteMeta", "s", |_, a| {
        let escaped = a[0].str().chars().flat_map(|c| ["\\.+*?()|[]{}^$".contains(c).then_some('\\'), Some(c)]);
        Ok(escaped.flatten().collect::<String>().into())
    }),
];

fn most(count: &Value) -> usize {
    usize::try_from(count.int()).unwrap_or(usize::MAX)
}

/// A regular expression in Go's syntax.
pub fn compile(pattern: &str) -> Option<Arc<Regex>> {
    static COMPILED: LazyLock<Memo<String, Option<Arc<Regex>>>> = LazyLock::new(Memo::default);
    COMPILED.get_or_wait(pattern, || Regex::new(&translate(pattern)?).ok().map(Arc::new))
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

/// Go leaves `${` alone unless a name and `}` follow.
fn expand(found: &Captures, template: &str, out: &mut String) {
    let mut rest = template;
    while let Some((before, after)) = rest.split_once('$') {
        out.push_str(before);
        let inner = after.strip_prefix('{').unwrap_or(after);
        let (name, tail) =
            inner.split_at(inner.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(inner.len()));
        match (if inner.len() < after.len() { tail.strip_prefix('}') } else { Some(tail) }).filter(|_| !name.is_empty())
        {
            Some(tail) => {
                let group = name.parse().map_or_else(|_| found.name(name), |index| found.get(index));
                out.push_str(group.map_or("", |group| group.as_str()));
                rest = tail;
            }
            None => {
                out.push('$');
                rest = after.strip_prefix('$').unwrap_or(after);
            }
        }
    }
    out.push_str(rest);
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
        (from, last_start) = (found.end(), found.start());
    }
    if last_start != text.len() || (text.is_empty() && a[0].is_true()) {
        parts.push(a[1].keep(&text[from..]));
    }
    Ok(Value::list(ListKind::Strings, parts))
}

/// In Go, `\d`, `\s`, `\w` and `\b` are ASCII, `\Q..\E` quotes, a brace that starts no count is
/// literal, and classes neither nest nor have operators. None for what only Rust would accept.
fn translate(pattern: &str) -> Option<String> {
    let mut out = String::new();
    let mut rest = pattern;
    // Inside a class: whether the last member can start a range, and whether one is open.
    let mut class: Option<(bool, bool)> = None;
    while let Some(c) = rest.chars().next() {
        rest = &rest[c.len_utf8()..];
        let mut is_single = true;
        match (c, class) {
            ('\\', _) => is_single = escape(&mut rest, &mut out)?,
            ('[', None) => {
                out.push('[');
                for (mark, text) in [('^', "^"), (']', "\\]")] {
                    rest = rest.strip_prefix(mark).inspect(|_| out.push_str(text)).unwrap_or(rest);
                }
                class = Some((false, false));
                continue;
            }
            ('[', Some(_)) if rest.starts_with(':') && rest.contains(":]") => {
                let (name, after) = rest.split_once(":]")?;
                out.extend(["[", name, ":]"]);
                (rest, is_single) = (after, false);
            }
            (']', Some(_)) => {
                out.push(']');
                class = None;
            }
            ('-', Some((true, false))) if !rest.starts_with(']') => {
                out.push('-');
                class = Some((false, true));
                continue;
            }
            ('[' | '&' | '~' | '-' | '^', Some(_)) | ('}', None) => out.extend(['\\', c]),
            ('{', None) => {
                let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
                let count = rest.split_once('}').filter(|(count, _)| match count.split_once(',') {
                    Some((least, most)) => is_number(least) && (most.is_empty() || is_number(most)),
                    None => is_number(count),
                });
                match count {
                    Some((count, after)) => {
                        out.extend(["{", count, "}"]);
                        rest = after;
                    }
                    None => out.push_str("\\{"),
                }
            }
            _ => out.push(c),
        }
        class = class.map(|(_, ends_range)| (is_single && !ends_range, false));
    }
    Some(out)
}

/// Translates what follows a backslash, and tells whether it stands for one character.
fn escape(rest: &mut &str, out: &mut String) -> Option<bool> {
    let c = rest.chars().next()?;
    *rest = &rest[c.len_utf8()..];
    match c {
        'd' | 'D' | 's' | 'S' | 'w' | 'W' => {
            let members = match c.to_ascii_lowercase() {
                'd' => "0-9",
                's' => r"\t\n\f\r ",
                _ => "0-9A-Za-z_",
            };
            out.extend([if c.is_lowercase() { "[" } else { "[^" }, members, "]"]);
            return Some(false);
        }
        'b' | 'B' => out.push_str(&format!(r"(?-u:\{c})")),
        'Q' => {
            let (literal, after) = rest.split_once(r"\E").unwrap_or((rest, ""));
            out.push_str(&regex::escape(literal));
            *rest = after;
        }
        'p' | 'P' | 'x' if rest.starts_with('{') => {
            let (name, after) = rest.split_once('}')?;
            out.push_str(&format!("\\{c}{name}}}"));
            *rest = after;
        }
        '0'..='7' => {
            let length = rest.bytes().take(2).take_while(|byte| (b'0'..=b'7').contains(byte)).count();
            let code =
                u32::from_str_radix(&format!("{c}{}", &rest[..length]), 8).ok().filter(|_| c == '0' || length > 0)?;
            out.push_str(&format!("\\x{{{code:x}}}"));
            *rest = &rest[length..];
        }
        'a' | 'f' | 'n' | 'r' | 't' | 'v' | 'x' | 'p' | 'P' | 'A' | 'z' => out.extend(['\\', c]),
        _ if c.is_ascii() && !c.is_ascii_alphanumeric() => out.push_str(&format!("\\x{:02x}", c as u32)),
        _ => return None,
    }
    Some(true)
}
