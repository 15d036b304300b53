//! Splits an expression into tokens.

use smol_str::SmolStr;

use super::{CompileError, Value};
use crate::lang::go::literal::{control_character, leading_code};

#[derive(Clone, Debug)]
pub enum Token {
    Name(SmolStr),
    /// An integer without its sign, so the parser checks the range.
    Int(u64),
    Literal(Value<'static>),
    Mark(&'static str),
    End,
}

/// Operators and punctuation. Longer ones stand before those that they start with.
const MARKS: [&str; 24] = [
    "==", "!=", "<=", ">=", "&&", "||", "<", ">", "(", ")", "[", "]", "{", "}", ".", ",", "?", ":", "+", "-", "*", "/",
    "%", "!",
];

/// Each token with its offset. The last is [`Token::End`].
pub fn tokens(text: &str) -> Result<Vec<(Token, usize)>, CompileError> {
    let mut tokens = Vec::new();
    let mut rest = text;
    let mut end = 0;
    loop {
        rest = rest.trim_start_matches([' ', '\t', '\n', '\r', '\x0c']);
        if rest.starts_with("//") {
            rest = rest.split_once('\n').map_or("", |(_, after)| after);
        } else if rest.is_empty() {
            tokens.push((Token::End, end));
            return Ok(tokens);
        } else {
            let offset = text.len() - rest.len();
            let (token, length) = token(rest).map_err(|message| CompileError::invalid(offset, message))?;
            tokens.push((token, offset));
            rest = &rest[length..];
            end = offset + length;
        }
    }
}

fn token(text: &str) -> Result<(Token, usize), String> {
    if matches!(text.as_bytes(), [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..]) {
        return number(text).ok_or_else(|| "this number is out of range".to_owned());
    }
    let word = &text[..text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count()];
    if text[word.len()..].starts_with(['"', '\'']) && matches!(&*word.to_ascii_lowercase(), "" | "r" | "b" | "br") {
        let (value, length) = string(&text[word.len()..], word.contains(['r', 'R']), word.contains(['b', 'B']))?;
        return Ok((Token::Literal(value), word.len() + length));
    }
    let token = match word {
        // The pattern `""` would be slow, for the reason at `text::is_same`.
        _ if word.is_empty() => {
            let mark = MARKS.iter().find(|mark| mark.bytes().next() == text.bytes().next() && text.starts_with(**mark));
            return mark.map(|mark| (Token::Mark(mark), mark.len())).ok_or_else(|| match text.chars().next() {
                Some(c @ ('=' | '&' | '|')) => format!("`{c}` is not an operator; did you mean `{c}{c}`?"),
                c => format!("`{}` has no meaning here", c.unwrap_or(' ').escape_debug()),
            });
        }
        "true" | "false" => Token::Literal(Value::Bool(word == "true")),
        "null" => Token::Literal(Value::Null),
        "in" => Token::Mark("in"),
        _ => Token::Name(word.into()),
    };
    Ok((token, word.len()))
}

/// The offset at which the digits that start at `start` end.
fn digits_end(text: &str, start: usize, radix: u32) -> usize {
    start + text[start..].chars().take_while(|digit| digit.is_digit(radix)).count()
}

/// The offset at which a decimal number ends, with any fraction and exponent. Its whole part ends at `end`.
fn double_end(text: &str, mut end: usize) -> usize {
    if matches!(text.as_bytes()[end..], [b'.', b'0'..=b'9', ..]) {
        end = digits_end(text, end + 1, 10);
    }
    match text.as_bytes()[end..] {
        [b'e' | b'E', b'0'..=b'9', ..] => digits_end(text, end + 1, 10),
        [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => digits_end(text, end + 2, 10),
        _ => end,
    }
}

fn number(text: &str) -> Option<(Token, usize)> {
    let is_hexadecimal = text.starts_with("0x") && digits_end(text, 2, 16) > 2;
    let start = if is_hexadecimal { 2 } else { 0 };
    let radix = if is_hexadecimal { 16 } else { 10 };
    let whole = digits_end(text, start, radix);
    let end = if is_hexadecimal { whole } else { double_end(text, whole) };
    if end > whole {
        let double = text[..end].parse().ok().filter(|double: &f64| double.is_finite())?;
        return Some((Token::Literal(Value::Double(double)), end));
    }
    let size = u64::from_str_radix(&text[start..end], radix).ok()?;
    let is_unsigned = text[end..].starts_with(['u', 'U']);
    Some(if is_unsigned { (Token::Literal(Value::Uint(size)), end + 1) } else { (Token::Int(size), end) })
}

fn string(text: &str, is_raw: bool, is_bytes: bool) -> Result<(Value<'static>, usize), String> {
    let quote = if text.starts_with("'''") || text.starts_with("\"\"\"") { &text[..3] } else { &text[..1] };
    let mut rest = &text[quote.len()..];
    let mut bytes = Vec::new();
    while !rest.starts_with(quote) {
        let next = rest.chars().next().filter(|c| quote.len() == 3 || !matches!(c, '\n' | '\r'));
        let mut c = next.ok_or("this string has no closing quote")?;
        rest = &rest[c.len_utf8()..];
        if c == '\\' && !is_raw {
            let (escaped, length) = escape(rest, is_bytes)
                .ok_or("this string has an unknown escape; write `\\\\` for a backslash, or use r'…'")?;
            c = escaped;
            rest = &rest[length..];
            if is_bytes {
                bytes.push(c as u8);
                continue;
            }
        }
        bytes.extend(c.encode_utf8(&mut [0; 4]).bytes());
    }
    let value = if is_bytes { Value::Bytes(bytes.into()) } else { Value::from(&*String::from_utf8_lossy(&bytes)) };
    Ok((value, text.len() - rest.len() + quote.len()))
}

/// The character that an escape stands for, and the escape's length. `text` starts after the backslash.
fn escape(text: &str, is_bytes: bool) -> Option<(char, usize)> {
    let (code, length) = match text.chars().next()? {
        'x' | 'X' => (leading_code(&text[1..], 2, 16)?, 3),
        'u' if !is_bytes => (leading_code(&text[1..], 4, 16)?, 5),
        'U' if !is_bytes => (leading_code(&text[1..], 8, 16)?, 9),
        '0'..='3' => (leading_code(text, 3, 8)?, 3),
        itself @ ('\\' | '\'' | '"' | '`' | '?') => return Some((itself, 1)),
        letter => return Some((control_character(letter)?, 1)),
    };
    Some((char::from_u32(code)?, length))
}
