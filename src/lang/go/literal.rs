//! Go's spelling of strings and numbers (strconv/quote.go and strconv/number.go, Go 1.26).

use std::fmt::Write as _;

use super::bytes::{from_bytes, raw_byte};

/// The control characters that have an escape of one letter, such as `\n`.
const CONTROL_ESCAPES: [(char, char); 7] =
    [('a', '\x07'), ('b', '\x08'), ('t', '\t'), ('n', '\n'), ('v', '\x0b'), ('f', '\x0c'), ('r', '\r')];

/// The control character that a letter stands for after a backslash.
pub fn control_character(letter: char) -> Option<char> {
    CONTROL_ESCAPES.iter().find(|(known, _)| *known == letter).map(|(_, control)| *control)
}

/// The letter that stands for a control character after a backslash.
pub fn control_letter(control: char) -> Option<char> {
    CONTROL_ESCAPES.iter().find(|(_, known)| *known == control).map(|(letter, _)| *letter)
}

/// The number that the first `length` bytes of `text` spell, if they are all digits.
pub fn leading_code(text: &str, length: usize, radix: u32) -> Option<u32> {
    let digits = text.get(..length).filter(|digits| !digits.starts_with('+'))?;
    u32::from_str_radix(digits, radix).ok()
}

/// The content of a quoted string, given without its quotes. None if an escape is not valid.
pub fn unescape(body: &str, quote: char) -> Option<String> {
    let mut bytes = Vec::with_capacity(body.len());
    let mut rest = body;
    while let Some((before, escape)) = rest.split_once('\\') {
        bytes.extend(before.bytes());
        let length = push_escaped(escape, quote, &mut bytes)?;
        rest = &escape[length..];
    }
    bytes.extend(rest.bytes());
    Some(from_bytes(&bytes).into_owned())
}

/// Decodes what follows a backslash, as `strconv.UnquoteChar` does. Returns its length.
fn push_escaped(escape: &str, quote: char, bytes: &mut Vec<u8>) -> Option<usize> {
    match escape.chars().next()? {
        'x' => {
            bytes.push(leading_code(&escape[1..], 2, 16)? as u8);
            Some(3)
        }
        '0'..='7' => {
            bytes.push(u8::try_from(leading_code(escape, 3, 8)?).ok()?);
            Some(3)
        }
        letter @ ('u' | 'U') => {
            let digits = if letter == 'u' { 4 } else { 8 };
            let character = char::from_u32(leading_code(&escape[1..], digits, 16)?)?;
            bytes.extend(character.encode_utf8(&mut [0; 4]).bytes());
            Some(1 + digits)
        }
        letter => {
            let is_itself = letter == quote || letter == '\\';
            let character = if is_itself { letter } else { control_character(letter)? };
            bytes.push(character as u8);
            Some(1)
        }
    }
}

/// Quotes a string as `%q` does, or as `%+q` does if `ascii_only` is set.
pub fn quote(text: &str, quote: char, ascii_only: bool) -> String {
    let mut out = String::with_capacity(text.len() + 2);
    out.push(quote);
    for character in text.chars() {
        let code = character as u32;
        let _ = match character {
            _ if character == quote || character == '\\' => write!(out, "\\{character}"),
            ' '..='~' => out.write_char(character),
            _ if let Some(byte) = raw_byte(character) => write!(out, "\\x{byte:02x}"),
            _ if let Some(letter) = control_letter(character) => write!(out, "\\{letter}"),
            '\0'..='\u{7f}' => write!(out, "\\x{code:02x}"),
            _ if !ascii_only && is_printable(character) => out.write_char(character),
            '\0'..='\u{ffff}' => write!(out, "\\u{code:04x}"),
            _ => write!(out, "\\U{code:08x}"),
        };
    }
    out.push(quote);
    out
}

/// `strconv.IsPrint`. Rust's `escape_debug` leaves the same characters alone, except for a
/// combining mark at the start of a string, so a letter is put first.
pub fn is_printable(character: char) -> bool {
    matches!(character, ' '..='~') || format!("a{character}").escape_debug().count() == 2
}

/// `strconv.ParseInt(text, 0, 64)`: an integer in any base, with underscores.
pub fn parse_int(text: &str) -> Option<i64> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let magnitude = i128::from(parse_uint(unsigned)?);
    i64::try_from(if text.starts_with('-') { -magnitude } else { magnitude }).ok()
}

/// `strconv.ParseUint(text, 0, 64)`.
pub fn parse_uint(text: &str) -> Option<u64> {
    let (radix, digits) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &text[2..]),
        [b'0', b'o' | b'O', ..] => (8, &text[2..]),
        [b'0', b'b' | b'B', ..] => (2, &text[2..]),
        [b'0', ..] => (8, text),
        _ => (10, text),
    };
    let has_stray_underscore = text.starts_with('_') || digits.ends_with('_') || digits.contains("__");
    if has_stray_underscore || digits.contains('+') {
        return None;
    }
    u64::from_str_radix(&digits.replace('_', ""), radix).ok()
}

/// `strconv.ParseFloat`, without the names of infinity.
pub fn parse_float(text: &str) -> Option<f64> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let hexadecimal = unsigned.strip_prefix("0x").or(unsigned.strip_prefix("0X"));
    let body = hexadecimal.unwrap_or(unsigned);
    if !underscores_separate_digits(body, hexadecimal.is_some()) {
        return None;
    }
    let body = body.replace('_', "");
    let magnitude = if hexadecimal.is_some() { hexadecimal_float(&body)? } else { body.parse().ok()? };
    magnitude.is_finite().then_some(if text.starts_with('-') { -magnitude } else { magnitude })
}

/// `body` is a number without its sign and prefix. An underscore may also follow `0x`.
fn underscores_separate_digits(body: &str, is_hexadecimal: bool) -> bool {
    let is_digit = |character: char| character.is_digit(if is_hexadecimal { 16 } else { 10 });
    body.match_indices('_').all(|(offset, _)| {
        let follows_digit = body[..offset].ends_with(is_digit) || (offset == 0 && is_hexadecimal);
        follows_digit && body[offset + 1..].starts_with(is_digit)
    })
}

/// Reads a float such as `0x1.8p3`, given without its `0x`.
fn hexadecimal_float(text: &str) -> Option<f64> {
    let (digits, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }
    let mut exponent = i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64;
    let mut mantissa: u64 = 0;
    for digit in whole.chars().chain(fraction.chars()) {
        let digit = u64::from(digit.to_digit(16)?);
        if mantissa >> 60 == 0 {
            mantissa = mantissa << 4 | digit;
        } else {
            // The digits that do not fit matter only for rounding.
            mantissa |= u64::from(digit != 0);
            exponent += 4;
        }
    }
    // Two steps, since the power itself may be out of range where the product is not.
    let exponent = exponent.clamp(-2000, 2000) as i32;
    Some(mantissa as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2))
}
