//! Number literals, as `newNumber` in Go's `text/template/parse/node.go` (1.25) reads them.

use super::literal::integer;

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
    let belongs = |index: &usize| match text[*index] {
        b'+' | b'-' => exponent_marks.contains(&text[index - 1]),
        byte => byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'_'),
    };
    1 + (1..text.len()).take_while(belongs).count()
}

pub fn parse(text: &str) -> Option<Number> {
    if let Some(body) = text.strip_suffix('i') {
        let (real, imaginary) = body.split_at(part_length(body.as_bytes()).min(body.len()));
        return Some(match imaginary {
            "" => Number::Complex(0.0, float(real)?),
            _ => Number::Complex(float(real)?, float(imaginary)?),
        });
    }
    if let Some(int) = integer(text) {
        // Go takes the `e` of `-0x1e` for an exponent, since the sign hides the prefix from its test.
        let seems_float = text.starts_with(['+', '-']) && text.contains(['e', 'E']);
        return Some(if seems_float { Number::Float(int as f64) } else { Number::Int(int) });
    }
    if let Some(unsigned) = super::literal::unsigned(text) {
        return Some(Number::Unsigned(unsigned));
    }
    float(text).filter(|_| text.contains(['.', 'e', 'E', 'p', 'P'])).map(Number::Float)
}

/// `strconv.ParseFloat`, without the names of infinity.
fn float(text: &str) -> Option<f64> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let hexadecimal = unsigned.strip_prefix("0x").or(unsigned.strip_prefix("0X"));
    let radix = if hexadecimal.is_some() { 16 } else { 10 };
    let body = hexadecimal.unwrap_or(unsigned);
    let is_digit = |c: char| c.is_digit(radix);
    let separates_digits = |(at, _): (usize, &str)| {
        let follows_digit = body[..at].ends_with(is_digit) || (at == 0 && hexadecimal.is_some());
        follows_digit && body[at + 1..].starts_with(is_digit)
    };
    if !body.match_indices('_').all(separates_digits) {
        return None;
    }
    let body = body.replace('_', "");
    let size = if hexadecimal.is_some() { hexadecimal_float(&body)? } else { body.parse().ok()? };
    size.is_finite().then_some(if text.starts_with('-') { -size } else { size })
}

/// `1.8p3`, without its `0x`.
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
