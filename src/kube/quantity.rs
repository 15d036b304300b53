//! Quantities, such as `250m` and `1.5Gi`.

/// In billionths, which is as fine as the server keeps one. Larger values than any real one saturate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Quantity(pub i128);

impl Quantity {
    pub const ONE: Quantity = Quantity(1_000_000_000);

    /// As in Go, the digits may be left out: `Mi` is zero.
    pub fn parse(text: &str) -> Option<Quantity> {
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let (whole, rest) = split_digits(unsigned);
        let (fraction, suffix) = rest.strip_prefix('.').map_or(("", rest), split_digits);
        let position = |suffixes: &[&str]| suffixes.iter().position(|known| *known == suffix).map(|at| at as i32);
        let (twos, tens) = match position(&["n", "u", "m", "", "k", "M", "G", "T", "P", "E"]) {
            _ if text.is_empty() => return None,
            Some(at) => (0, 3 * (at - 3)),
            None => match position(&["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]) {
                Some(at) => (10 * (at + 1), 0),
                None => (0, suffix.strip_prefix(['e', 'E'])?.parse::<i64>().ok()?.clamp(-99, 99) as i32),
            },
        };
        let fraction = &fraction[..fraction.len().min(18)];
        let digits = whole.bytes().chain(fraction.bytes());
        let number = digits.fold(0, |sum: i128, digit| sum.saturating_mul(10).saturating_add((digit - b'0').into()));
        let number = number.saturating_mul(1 << twos);
        let tens = tens + 9 - fraction.len() as i32;
        let power = 10_i128.saturating_pow(tens.unsigned_abs());
        // The server rounds away from zero.
        let size = if tens >= 0 { number.saturating_mul(power) } else { number / power + (number % power).signum() };
        Some(Quantity(if text.starts_with('-') { -size } else { size }))
    }

    /// As the server writes it: `0.5` is `500m`, and `1024Mi` is `1Gi`. `is_binary` asks for suffixes such as `Mi`.
    pub fn format(self, is_binary: bool) -> String {
        let is_binary = is_binary && self.0 % Quantity::ONE.0 == 0 && self.0.abs() >= 1024 * Quantity::ONE.0;
        let (mut number, step, suffixes): (_, _, &[&str]) = match self.0 {
            0 => return "0".to_owned(),
            size if is_binary => (size / Quantity::ONE.0, 1024, &["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]),
            size => (size, 1000, &["n", "u", "m", "", "k", "M", "G", "T", "P", "E"]),
        };
        let mut position = 0;
        while number % step == 0 && position + 1 < suffixes.len() {
            number /= step;
            position += 1;
        }
        format!("{number}{}", suffixes[position])
    }
}

fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()))
}

#[cfg(test)]
mod tests {
    use super::Quantity;

    #[test]
    fn suffixes_exponents_and_rounding() {
        let same = [("1.5Gi", "1536Mi"), ("250m", ".25"), ("1e3", "1k"), ("1E", "1e18"), ("0.1n", "1n"), ("Mi", "-0")];
        for (a, b) in same {
            assert_eq!(Quantity::parse(a).unwrap(), Quantity::parse(b).unwrap(), "{a}");
        }
        assert!(Quantity::parse("1e999").unwrap() > Quantity::parse("1Gi").unwrap());
        for text in ["", "128i", "1GB", "1K", "1 Gi", "1.2.3", "1e"] {
            assert_eq!(Quantity::parse(text), None, "{text}");
        }
    }
}
