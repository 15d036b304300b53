//! Number literals, as `newNumber` in Go's `text/template/parse/node.go` (1.25) reads them.

use crate::lang::go::literal::{parse_float, parse_int, parse_uint};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Int(i64),
    /// Too large for an `int`. It parses, but only a parameter of type `float64` can take it.
    Unsigned(u64),
    Float(f64),
    /// The real and the imaginary part.
    Complex(f64, f64),
}

/// The length of the literal that `text` starts with, valid or not.
pub fn length(text: &[u8]) -> usize {
    let first = part_length(text);
    // Without a space, `1+2i` is one literal.
    match text.get(first) {
        Some(b'+' | b'-') => first + part_length(&text[first..]),
        _ => first,
    }
}

fn part_length(text: &[u8]) -> usize {
    let digits = text.strip_prefix(b"+").or(text.strip_prefix(b"-")).unwrap_or(text);
    let exponent_marks = if matches!(digits, [b'0', b'x' | b'X', ..]) { b"pP" } else { b"eE" };
    let rest = text.windows(2).take_while(|pair| match pair[1] {
        b'+' | b'-' => exponent_marks.contains(&pair[0]),
        byte => byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'_'),
    });
    1 + rest.count()
}

pub fn parse(text: &str) -> Option<Number> {
    if let Some(body) = text.strip_suffix('i') {
        let (real, imaginary) = body.split_at(part_length(body.as_bytes()).min(body.len()));
        return Some(match imaginary {
            "" => Number::Complex(0.0, parse_float(real)?),
            _ => Number::Complex(parse_float(real)?, parse_float(imaginary)?),
        });
    }
    if let Some(int) = parse_int(text) {
        // Go takes the `e` of `-0x1e` for an exponent, since the sign hides the prefix from its test.
        let seems_float = text.starts_with(['+', '-']) && text.contains(['e', 'E']);
        return Some(if seems_float { Number::Float(int as f64) } else { Number::Int(int) });
    }
    if let Some(unsigned) = parse_uint(text) {
        return Some(Number::Unsigned(unsigned));
    }
    parse_float(text).filter(|_| text.contains(['.', 'e', 'E', 'p', 'P'])).map(Number::Float)
}
