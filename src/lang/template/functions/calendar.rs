//! Times, read and written by Go's layouts, which spell out the date 2006-01-02 15:04:05.
//!
//! The local zone is UTC, so that output does not depend on the machine.

use std::fmt;

pub const SECOND: i128 = 1_000_000_000;
const DAY: i128 = 86_400 * SECOND;
const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
const WEEKDAYS: [&str; 7] = ["Thursday", "Friday", "Saturday", "Sunday", "Monday", "Tuesday", "Wednesday"];
/// Longer ones stand before those that they start with.
const PLACEHOLDERS: &str = "January Jan Monday Mon MST 2006 002 01 02 03 04 05 06 15 1 2 __2 _2 3 4 5 PM pm \
    -07:00:00 -070000 -07:00 -0700 -07 Z07:00:00 Z070000 Z07:00 Z0700 Z07";

#[derive(Clone, Copy, Debug)]
pub struct Time {
    /// Since 1970.
    pub nanoseconds: i128,
    /// Seconds east of UTC.
    pub offset: i64,
}

/// Days since 1970. Months and days beyond their range carry over.
fn days(year: i64, month: i64, day: i64) -> i64 {
    // Counting from March puts the leap day last.
    let months = year * 12 + month - 3;
    let year = months.div_euclid(12);
    let month = months.rem_euclid(12);
    year * 365 + year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400) + (153 * month + 2) / 5 + day
        - 719_469
}

/// The next placeholder of a layout, or else its next character.
fn next_part(layout: &str) -> Option<(&str, bool)> {
    let first = layout.chars().next()?;
    if let [b'.' | b',', digit @ (b'0' | b'9'), ..] = layout.as_bytes() {
        let length = 1 + layout[1..].bytes().take_while(|byte| byte == digit).count();
        if !layout[length..].starts_with(|c: char| c.is_ascii_digit()) {
            return Some((&layout[..length], true));
        }
    }
    let is_word =
        |part: &str| matches!(part, "Jan" | "Mon") && layout[3..].starts_with(|c: char| c.is_ascii_lowercase());
    let found =
        PLACEHOLDERS.split(' ').find(|part| layout.starts_with(part) && !is_word(part) && !layout.starts_with("_2006"));
    Some(found.map_or((&layout[..first.len_utf8()], false), |part| (part, true)))
}

impl Time {
    /// The start of year 1, which Go gives for a time that it cannot read.
    pub const ZERO: Time = Time::from_unix(-62_135_596_800);

    pub const fn from_unix(seconds: i64) -> Time {
        Time { nanoseconds: seconds as i128 * SECOND, offset: 0 }
    }

    pub fn add(self, nanoseconds: i128) -> Time {
        Time { nanoseconds: self.nanoseconds + nanoseconds, ..self }
    }

    fn local(self) -> i128 {
        self.nanoseconds + i128::from(self.offset) * SECOND
    }

    /// Year, month, day, hour, minute and second.
    pub fn fields(self) -> [i64; 6] {
        let day = self.local().div_euclid(DAY) as i64;
        let second = (self.local().rem_euclid(DAY) / SECOND) as i64;
        let estimate = 1970 + (day * 400).div_euclid(146_097);
        let year = (estimate - 1..=estimate + 1).rfind(|year| days(*year, 1, 1) <= day).unwrap_or(estimate);
        let month = (1..=12).rfind(|month| days(year, *month, 1) <= day).unwrap_or(1);
        [year, month, day - days(year, month, 0), second / 3600, second / 60 % 60, second % 60]
    }

    pub fn add_date(self, change: [i32; 3]) -> Time {
        let [year, month, day, ..] = self.fields();
        let [years, months, more_days] = change.map(i64::from);
        self.add(i128::from(days(year + years, month + months, day + more_days) - days(year, month, day)) * DAY)
    }

    pub fn format(self, mut layout: &str) -> String {
        let [year, month, day, hour, minute, second] = self.fields();
        let month_name = MONTHS[month as usize - 1];
        let year_day = days(year, month, day) - days(year, 1, 0);
        let weekday = WEEKDAYS[days(year, month, day).rem_euclid(7) as usize];
        let mut out = String::new();
        while let Some((part, is_placeholder)) = next_part(layout) {
            layout = &layout[part.len()..];
            let padded = |number: i64| format!("{number:0width$}", width = part.len());
            out += &match part {
                _ if !is_placeholder => part.to_owned(),
                "January" => month_name.to_owned(),
                "Jan" => month_name[..3].to_owned(),
                "Monday" => weekday.to_owned(),
                "Mon" => weekday[..3].to_owned(),
                "2006" => padded(year),
                "06" => padded(year % 100),
                "01" | "1" => padded(month),
                "02" | "2" => padded(day),
                "_2" => format!("{day:2}"),
                "002" => padded(year_day),
                "__2" => format!("{year_day:3}"),
                "15" => padded(hour),
                "03" | "3" => padded((hour + 11) % 12 + 1),
                "04" | "4" => padded(minute),
                "05" | "5" => padded(second),
                "PM" => if hour < 12 { "AM" } else { "PM" }.to_owned(),
                "pm" => if hour < 12 { "am" } else { "pm" }.to_owned(),
                "MST" if self.offset == 0 => "UTC".to_owned(),
                "MST" => self.format("-0700"),
                _ if part.starts_with('Z') && self.offset == 0 => "Z".to_owned(),
                _ if part.starts_with(['Z', '-']) => {
                    let size = self.offset.abs();
                    let separator = if part.contains(':') { ":" } else { "" };
                    let numbers = [size / 3600, size / 60 % 60, size % 60].map(|number| format!("{number:02}"));
                    format!("{}{}", if self.offset < 0 { '-' } else { '+' }, &numbers.join(separator)[..part.len() - 1])
                }
                _ => {
                    let digits = format!("{}{:09}", &part[..1], self.nanoseconds.rem_euclid(SECOND));
                    let digits = &digits[..part.len().min(10)];
                    if part.ends_with('9') { digits.trim_end_matches('0').trim_end_matches(['.', ',']) } else { digits }
                        .to_owned()
                }
            };
        }
        out
    }

    pub fn parse(mut layout: &str, mut text: &str) -> Option<Time> {
        fn number(text: &mut &str, least: usize, most: usize) -> Option<i64> {
            let (digits, rest) = text.split_at(text.bytes().take(most).take_while(u8::is_ascii_digit).count());
            *text = rest;
            digits.parse().ok().filter(|_| digits.len() >= least)
        }
        fn name(text: &mut &str, names: &[&str], is_short: bool) -> Option<i64> {
            let mut spellings = names.iter().map(|name| if is_short { &name[..3] } else { *name }).enumerate();
            let (index, name) = spellings
                .find(|(_, name)| text.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name)))?;
            *text = &text[name.len()..];
            Some(index as i64)
        }
        let [mut year, mut month, mut day, mut hour, mut minute, mut second] = [0, 1, 1, 0, 0, 0];
        let mut fraction = 0;
        let mut offset = 0;
        let mut afternoon = None;
        let mut year_day = 1;
        while let Some((part, is_placeholder)) = next_part(layout) {
            layout = &layout[part.len()..];
            match part {
                _ if !is_placeholder => text = text.strip_prefix(part)?,
                "January" | "Jan" => month = 1 + name(&mut text, &MONTHS, part == "Jan")?,
                "Monday" | "Mon" => drop(name(&mut text, &WEEKDAYS, part == "Mon")?),
                "2006" => year = number(&mut text, 4, 4)?,
                "06" => year = (number(&mut text, 2, 2)? + 31) % 100 + 1969,
                "01" | "1" => month = number(&mut text, part.len(), 2)?,
                "02" | "2" => day = number(&mut text, part.len(), 2)?,
                "_2" | "__2" | "002" => {
                    text = text.trim_start_matches(' ');
                    *(if part == "_2" { &mut day } else { &mut year_day }) = number(&mut text, 1, part.len())?;
                }
                "15" | "3" => hour = number(&mut text, 1, 2)?,
                "03" => hour = number(&mut text, 2, 2)?,
                "04" | "4" => minute = number(&mut text, part.len(), 2)?,
                "05" | "5" => {
                    second = number(&mut text, part.len(), 2)?;
                    // A fraction may follow the seconds, whether or not the layout has one.
                    if let [b'.' | b',', b'0'..=b'9', ..] = text.as_bytes() {
                        let rest = text[1..].trim_start_matches(|c: char| c.is_ascii_digit());
                        fraction = format!("{:0<9.9}", &text[1..text.len() - rest.len()]).parse().ok()?;
                        text = rest;
                    }
                }
                "PM" | "pm" => afternoon = Some(name(&mut text, &["am", "pm"], false)?),
                "MST" => text = text.trim_start_matches(|c: char| c.is_ascii_uppercase()),
                _ if part.starts_with('Z') && text.starts_with('Z') => text = &text[1..],
                _ if part.starts_with(['Z', '-']) => {
                    let sign = name(&mut text, &["-", "+"], false)? * 2 - 1;
                    for unit in &[3600, 60, 1][..part.matches(char::is_numeric).count() / 2] {
                        text = if part.contains(':') && *unit < 3600 { text.strip_prefix(':')? } else { text };
                        offset += sign * unit * number(&mut text, 2, 2)?;
                    }
                }
                _ => {}
            }
        }
        let hour = afternoon.map_or(hour, |half| hour % 12 + 12 * half);
        let time = Time::from_unix(days(year, month, day) * 86_400 + hour * 3600 + minute * 60 + second);
        let is_valid = text.is_empty() && time.fields() == [year, month, day, hour, minute, second];
        is_valid.then(|| Time {
            offset,
            ..time.add(fraction + i128::from(year_day - 1) * DAY - i128::from(offset) * SECOND)
        })
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.format("2006-01-02 15:04:05.999999999 -0700 MST"))
    }
}
