//! Go's spelling of strings and numbers.

use std::fmt::Write as _;

use super::text::{from_bytes, raw_byte};

/// The content of a quoted string, given without its quotes.
pub fn unescape(body: &str, quote: char) -> Option<String> {
    let mut bytes = Vec::with_capacity(body.len());
    let mut rest = body;
    while let Some((before, after)) = rest.split_once('\\') {
        bytes.extend(before.bytes());
        let number = |from: usize, to: usize, radix| {
            u32::from_str_radix(after.get(from..to).filter(|digits| !digits.starts_with('+'))?, radix).ok()
        };
        let letter = after.chars().next()?;
        let length = match letter {
            'x' => 3,
            'u' => 5,
            'U' => 9,
            '0'..='7' => 3,
            _ => 1,
        };
        match letter {
            'x' => bytes.push(number(1, 3, 16)? as u8),
            '0'..='7' => bytes.push(u8::try_from(number(0, 3, 8)?).ok()?),
            'u' | 'U' => bytes.extend(char::from_u32(number(1, length, 16)?)?.encode_utf8(&mut [0; 4]).bytes()),
            _ if letter == quote || letter == '\\' => bytes.push(letter as u8),
            _ => bytes.push(7 + "abtnvfr".find(letter)? as u8),
        }
        rest = &after[length..];
    }
    bytes.extend(rest.bytes());
    Some(from_bytes(&bytes).into_owned())
}

/// As `%q` writes it.
pub fn quote(text: &str, mark: char, ascii_only: bool) -> String {
    let mut out = String::with_capacity(text.len() + 2);
    out.push(mark);
    for c in text.chars() {
        let _ = match (c, raw_byte(c)) {
            _ if c == mark || c == '\\' => write!(out, "\\{c}"),
            (' '..='~', _) => out.write_char(c),
            (_, Some(byte)) => write!(out, "\\x{byte:02x}"),
            ('\u{7}'..='\r', _) => write!(out, "\\{}", b"abtnvfr"[c as usize - 7] as char),
            ('\0'..='\u{7f}', _) => write!(out, "\\x{:02x}", c as u32),
            _ if !ascii_only && is_printable(c) => out.write_char(c),
            ('\0'..='\u{ffff}', _) => write!(out, "\\u{:04x}", c as u32),
            _ => write!(out, "\\U{:08x}", c as u32),
        };
    }
    out.push(mark);
    out
}

/// Rust escapes the same characters as Go, once a combining mark is not the first in its string.
pub fn is_printable(c: char) -> bool {
    matches!(c, ' '..='~') || format!("a{c}").escape_debug().count() == 2
}

/// An integer in any base, with underscores: `strconv.ParseInt(text, 0, 64)`.
pub fn integer(text: &str) -> Option<i64> {
    let size = i128::from(unsigned(text.strip_prefix(['+', '-']).unwrap_or(text))?);
    i64::try_from(if text.starts_with('-') { -size } else { size }).ok()
}

/// `strconv.ParseUint(text, 0, 64)`.
pub fn unsigned(text: &str) -> Option<u64> {
    let (radix, digits) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &text[2..]),
        [b'0', b'o' | b'O', ..] => (8, &text[2..]),
        [b'0', b'b' | b'B', ..] => (2, &text[2..]),
        [b'0', ..] => (8, text),
        _ => (10, text),
    };
    if text.starts_with('_') || digits.ends_with('_') || digits.contains("__") || digits.contains('+') {
        return None;
    }
    u64::from_str_radix(&digits.replace('_', ""), radix).ok()
}
