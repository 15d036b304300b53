//! Go's regular expressions, translated to the syntax of the `regex` crate.

use std::sync::{Arc, LazyLock};

use regex::Regex;

use crate::base::memo::Memo;

/// A regular expression in Go's syntax.
pub fn compile(pattern: &str) -> Option<Arc<Regex>> {
    static COMPILED: LazyLock<Memo<String, Option<Arc<Regex>>>> = LazyLock::new(Memo::default);
    COMPILED.get_or_wait(pattern, || Regex::new(&translate(pattern)?).ok().map(Arc::new))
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
