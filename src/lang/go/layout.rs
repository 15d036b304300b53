//! Reads and writes times by Go's layouts (time/format.go, Go 1.26).
//!
//! A layout shows how the reference time, Monday 2006-01-02 15:04:05 -0700 MST, would be written.
//! So `01` stands for the month, `15` for the hour, and so on.

use jiff::civil::DateTime;

use super::duration::DAY;
use super::time::{Civil, Time};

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
const WEEKDAYS: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

/// The elements of a layout, but for fractions of a second. An element stands before any shorter
/// one that it starts with.
const ELEMENTS: &[&str] = &[
    "January",
    "Jan",
    "Monday",
    "Mon",
    "MST",
    "2006",
    "002",
    "01",
    "02",
    "03",
    "04",
    "05",
    "06",
    "15",
    "1",
    "2",
    "__2",
    "_2",
    "3",
    "4",
    "5",
    "PM",
    "pm",
    "-07:00:00",
    "-070000",
    "-07:00",
    "-0700",
    "-07",
    "Z07:00:00",
    "Z070000",
    "Z07:00",
    "Z0700",
    "Z07",
];

enum Chunk<'a> {
    /// A character that stands for itself.
    Literal(&'a str),
    /// One of [`ELEMENTS`].
    Element(&'a str),
    /// A fraction of a second: `.000` has three digits, and `.999` drops trailing zeros.
    Fraction(&'a str),
}

/// Takes the next chunk off a layout, as `nextStdChunk` does.
fn next_chunk<'a>(layout: &mut &'a str) -> Option<Chunk<'a>> {
    let first = layout.chars().next()?;
    if let Some(length) = fraction_length(layout) {
        return Some(Chunk::Fraction(take(layout, length)));
    }
    Some(match ELEMENTS.iter().find(|element| starts_with_element(layout, element)) {
        Some(element) => Chunk::Element(take(layout, element.len())),
        None => Chunk::Literal(take(layout, first.len_utf8())),
    })
}

fn take<'a>(text: &mut &'a str, length: usize) -> &'a str {
    let (start, rest) = text.split_at(length);
    *text = rest;
    start
}

fn fraction_length(layout: &str) -> Option<usize> {
    let [b'.' | b',', digit @ (b'0' | b'9'), ..] = layout.as_bytes() else { return None };
    let length = 1 + layout[1..].bytes().take_while(|byte| byte == digit).count();
    let more_digits_follow = layout.as_bytes().get(length).is_some_and(u8::is_ascii_digit);
    (!more_digits_follow).then_some(length)
}

/// `Janet` holds no month, and `_2006` is an underscore and a year.
fn starts_with_element(layout: &str, element: &str) -> bool {
    let Some(rest) = layout.strip_prefix(element) else { return false };
    match element {
        "Jan" | "Mon" => !rest.starts_with(|next: char| next.is_ascii_lowercase()),
        "_2" => !rest.starts_with("006"),
        _ => true,
    }
}

pub fn format(time: Time, mut layout: &str) -> String {
    let civil = time.civil();
    let mut out = String::new();
    while let Some(chunk) = next_chunk(&mut layout) {
        match chunk {
            Chunk::Literal(text) => out += text,
            Chunk::Fraction(element) => out += &format_fraction(element, civil.nanosecond),
            Chunk::Element(element) => out += &format_element(element, &civil, time.offset),
        }
    }
    out
}

fn format_element(element: &str, civil: &Civil, offset: i64) -> String {
    let padded = |number: i64| format!("{number:0width$}", width = element.len());
    let month = MONTHS[civil.month as usize - 1];
    let weekday = WEEKDAYS[civil.weekday as usize];
    match element {
        "January" => month.to_owned(),
        "Jan" => month[..3].to_owned(),
        "Monday" => weekday.to_owned(),
        "Mon" => weekday[..3].to_owned(),
        "2006" => padded(civil.year),
        "06" => padded(civil.year % 100),
        "01" | "1" => padded(civil.month),
        "02" | "2" => padded(civil.day),
        "_2" => format!("{:2}", civil.day),
        "002" => padded(civil.day_of_year),
        "__2" => format!("{:3}", civil.day_of_year),
        "15" => padded(civil.hour),
        "03" | "3" => padded((civil.hour + 11) % 12 + 1),
        "04" | "4" => padded(civil.minute),
        "05" | "5" => padded(civil.second),
        "PM" => if civil.hour < 12 { "AM" } else { "PM" }.to_owned(),
        "pm" => if civil.hour < 12 { "am" } else { "pm" }.to_owned(),
        "MST" if offset == 0 => "UTC".to_owned(),
        "MST" => format_offset("-0700", offset),
        _ => format_offset(element, offset),
    }
}

/// `element` is such as `-0700`, or `Z07:00`, which writes UTC as `Z`.
fn format_offset(element: &str, offset: i64) -> String {
    if element.starts_with('Z') && offset == 0 {
        return "Z".to_owned();
    }
    let sign = if offset < 0 { '-' } else { '+' };
    let colon = if element.contains(':') { ":" } else { "" };
    let hours = offset.abs() / 3600;
    let minutes = offset.abs() / 60 % 60;
    let seconds = offset.abs() % 60;
    let mut text = format!("{sign}{hours:02}{colon}{minutes:02}{colon}{seconds:02}");
    text.truncate(element.len());
    text
}

fn format_fraction(element: &str, nanosecond: i64) -> String {
    let separator = &element[..1];
    let mut text = format!("{separator}{nanosecond:09}");
    text.truncate(element.len());
    if element.ends_with('9') {
        return text.trim_end_matches('0').trim_end_matches(['.', ',']).to_owned();
    }
    text
}

pub fn parse(mut layout: &str, text: &str) -> Option<Time> {
    let mut parser = Parser { rest: text, month: 1, day: 1, day_of_year: 1, ..Parser::default() };
    while let Some(chunk) = next_chunk(&mut layout) {
        match chunk {
            Chunk::Literal(literal) => parser.rest = parser.rest.strip_prefix(literal)?,
            Chunk::Element(element) => parser.element(element)?,
            // A fraction is read together with the seconds.
            Chunk::Fraction(_) => {}
        }
    }
    parser.finish()
}

/// The text that is left, and the fields that have been read.
#[derive(Default)]
struct Parser<'a> {
    rest: &'a str,
    year: i16,
    month: i16,
    day: i16,
    day_of_year: i16,
    hour: i16,
    minute: i16,
    second: i16,
    nanosecond: i32,
    /// Seconds east of UTC.
    offset: i64,
    is_afternoon: Option<bool>,
}

impl Parser<'_> {
    fn element(&mut self, element: &str) -> Option<()> {
        let width = element.len();
        match element {
            "January" => self.month = 1 + self.name(&MONTHS)?,
            "Jan" => self.month = 1 + self.name(&MONTHS.map(|month| &month[..3]))?,
            // Go checks only the spelling of a weekday.
            "Monday" => _ = self.name(&WEEKDAYS)?,
            "Mon" => _ = self.name(&WEEKDAYS.map(|weekday| &weekday[..3]))?,
            "2006" => self.year = self.number(4, 4)?,
            "06" => {
                let year = self.number(2, 2)?;
                self.year = year + if year >= 69 { 1900 } else { 2000 };
            }
            "01" | "1" => self.month = self.number(width, 2)?,
            "02" | "2" => self.day = self.number(width, 2)?,
            "_2" => self.day = self.space_padded_number(width)?,
            "__2" | "002" => self.day_of_year = self.space_padded_number(width)?,
            "15" | "3" => self.hour = self.number(1, 2)?,
            "03" => self.hour = self.number(2, 2)?,
            "04" | "4" => self.minute = self.number(width, 2)?,
            "05" | "5" => {
                self.second = self.number(width, 2)?;
                self.fraction()?;
            }
            "PM" | "pm" => self.is_afternoon = Some(self.name(&["am", "pm"])? == 1),
            "MST" => self.rest = self.rest.trim_start_matches(|letter: char| letter.is_ascii_uppercase()),
            _ => self.zone_offset(element)?,
        }
        Some(())
    }

    fn number(&mut self, min_digits: usize, max_digits: usize) -> Option<i16> {
        let length = self.rest.bytes().take(max_digits).take_while(u8::is_ascii_digit).count();
        take(&mut self.rest, length).parse().ok().filter(|_| length >= min_digits)
    }

    fn space_padded_number(&mut self, max_digits: usize) -> Option<i16> {
        self.rest = self.rest.trim_start_matches(' ');
        self.number(1, max_digits)
    }

    /// Reads one of `names` in any case, and returns its index.
    fn name(&mut self, names: &[&str]) -> Option<i16> {
        let index = names
            .iter()
            .position(|name| self.rest.get(..name.len()).is_some_and(|next| next.eq_ignore_ascii_case(name)))?;
        self.rest = &self.rest[names[index].len()..];
        Some(index as i16)
    }

    /// A fraction may follow the seconds, whether or not the layout has one.
    fn fraction(&mut self) -> Option<()> {
        if let [b'.' | b',', b'0'..=b'9', ..] = self.rest.as_bytes() {
            let length = self.rest[1..].bytes().take_while(u8::is_ascii_digit).count();
            let digits = &take(&mut self.rest, 1 + length)[1..];
            self.nanosecond = format!("{digits:0<9.9}").parse().ok()?;
        }
        Some(())
    }

    fn zone_offset(&mut self, element: &str) -> Option<()> {
        if element.starts_with('Z') && self.rest.starts_with('Z') {
            self.rest = &self.rest[1..];
            return Some(());
        }
        let sign = if self.name(&["-", "+"])? == 0 { -1 } else { 1 };
        let field_count = element.matches(char::is_numeric).count() / 2;
        for (index, unit_seconds) in [3600, 60, 1].into_iter().enumerate().take(field_count) {
            if index > 0 && element.contains(':') {
                self.rest = self.rest.strip_prefix(':')?;
            }
            self.offset += sign * unit_seconds * i64::from(self.number(2, 2)?);
        }
        Some(())
    }

    fn finish(self) -> Option<Time> {
        if !self.rest.is_empty() {
            return None;
        }
        let hour = match self.is_afternoon {
            Some(true) => self.hour % 12 + 12,
            Some(false) => self.hour % 12,
            None => self.hour,
        };
        // These fields have two digits at most, so they fit an `i8`.
        let clock = DateTime::new(
            self.year,
            self.month as i8,
            self.day as i8,
            hour as i8,
            self.minute as i8,
            self.second as i8,
            self.nanosecond,
        );
        Some(Time::from_clock(clock.ok()?, self.offset).add(i128::from(self.day_of_year - 1) * DAY))
    }
}
