//! Splits an expression into tokens.

use smol_str::SmolStr;

use super::{CompileError, Value};

#[derive(Clone, Debug)]
pub enum Token {
    Name(SmolStr),
    /// Without its sign, so the parser checks the range.
    Int(u64),
    Literal(Value<'static>),
    Mark(&'static str),
    End,
}

/// Longer ones stand before those that they start with.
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
            (rest, end) = (&rest[length..], offset + length);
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
        "" => {
            let mark = MARKS.iter().find(|mark| text.starts_with(**mark));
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

fn number(text: &str) -> Option<(Token, usize)> {
    let digits = |from: usize, radix| from + text[from..].chars().take_while(|c| c.is_digit(radix)).count();
    let (start, radix) = if text.starts_with("0x") && digits(2, 16) > 2 { (2, 16) } else { (0, 10) };
    let whole = digits(start, radix);
    let mut end = whole;
    if radix == 10 && text[end..].starts_with('.') && digits(end + 1, 10) > end + 1 {
        end = digits(end + 1, 10);
    }
    if radix == 10 && text[end..].starts_with(['e', 'E']) {
        let exponent = end + 1 + usize::from(text[end + 1..].starts_with(['+', '-']));
        end = if digits(exponent, 10) > exponent { digits(exponent, 10) } else { end };
    }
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
            (c, rest) = (escaped, &rest[length..]);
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

/// What follows a backslash, and its length.
fn escape(text: &str, is_bytes: bool) -> Option<(char, usize)> {
    let code = |from: usize, to: usize, radix| {
        let digits = text.get(from..to).filter(|digits| !digits.starts_with('+'))?;
        Some((char::from_u32(u32::from_str_radix(digits, radix).ok()?)?, to))
    };
    match text.chars().next()? {
        'x' | 'X' => code(1, 3, 16),
        'u' if !is_bytes => code(1, 5, 16),
        'U' if !is_bytes => code(1, 9, 16),
        '0'..='3' => code(0, 3, 8),
        c @ ('\\' | '\'' | '"' | '`' | '?') => Some((c, 1)),
        letter => Some((char::from(7 + "abtnvfr".find(letter)? as u8), 1)),
    }
}
