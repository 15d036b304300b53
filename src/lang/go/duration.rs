//! Go's durations, such as `1h30m` (time/format.go and time/time.go, Go 1.26).
//!
//! The constants and results are in nanoseconds. jiff's own format of durations is not Go's: it
//! takes spaces and long names of units, and refuses `1.5h30m`.

pub const MICROSECOND: i128 = 1_000;
pub const MILLISECOND: i128 = 1_000 * MICROSECOND;
pub const SECOND: i128 = 1_000 * MILLISECOND;
pub const MINUTE: i128 = 60 * SECOND;
pub const HOUR: i128 = 60 * MINUTE;
pub const DAY: i128 = 24 * HOUR;

/// `time.ParseDuration`. The result fits an `i64`.
pub fn parse(text: &str) -> Option<i128> {
    let mut rest = text.strip_prefix(['-', '+']).unwrap_or(text);
    if rest == "0" {
        return Some(0);
    }
    let mut total: i128 = 0;
    loop {
        let (number, after) = rest.split_at(rest.find(|character| !is_numeric(character))?);
        let (unit, after) = after.split_at(after.find(is_numeric).unwrap_or(after.len()));
        let nanoseconds = number.parse::<f64>().ok()? * unit_length(unit)? as f64;
        total = total.checked_add(nanoseconds.round() as i128)?;
        if after.is_empty() {
            break;
        }
        rest = after;
    }
    i64::try_from(total).ok()?;
    Some(if text.starts_with('-') { -total } else { total })
}

fn unit_length(unit: &str) -> Option<i128> {
    match unit {
        "ns" => Some(1),
        "us" | "µs" | "μs" => Some(MICROSECOND),
        "ms" => Some(MILLISECOND),
        "s" => Some(SECOND),
        "m" => Some(MINUTE),
        "h" => Some(HOUR),
        _ => None,
    }
}

/// Writes whole seconds as `Duration.String` does, such as `1h0m5s`.
pub fn format_seconds(total: i128) -> String {
    let sign = if total < 0 { "-" } else { "" };
    let hours = total.abs() / 3600;
    let minutes = total.abs() / 60 % 60;
    let seconds = total.abs() % 60;
    match (hours, minutes) {
        (0, 0) => format!("{sign}{seconds}s"),
        (0, _) => format!("{sign}{minutes}m{seconds}s"),
        _ => format!("{sign}{hours}h{minutes}m{seconds}s"),
    }
}

fn is_numeric(character: char) -> bool {
    character.is_ascii_digit() || character == '.'
}
