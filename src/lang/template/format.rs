//! Go's `fmt`: `printf` with its complaints about wrong verbs, which charts print and rely on.

use std::borrow::Cow;

use super::failure::Outcome;
use super::text::Builder;
use super::value::Object;
use super::{Data, Machine, Mark, Value};
use crate::base::source::Span;
use crate::base::yaml::format_float;
use crate::lang::go::bytes::to_bytes;
use crate::lang::go::literal::quote;

/// Go ignores a width or precision beyond this.
const MAX_WIDTH: usize = 1_000_000;

/// One directive of a format, such as `%-8.3f`.
#[derive(Clone, Copy, Default)]
struct Spec {
    left: bool,
    plus: bool,
    sharp: bool,
    space: bool,
    zero: bool,
    width: usize,
    precision: Option<usize>,
    verb: char,
}

/// Printing recurses, so callers first prove with [`Machine::weigh`] that a value does not hold itself.
impl Value {
    /// The value as `%v` prints it.
    pub(super) fn show(&self) -> Cow<'_, str> {
        match &self.data {
            Data::Str(text) => Cow::Borrowed(&text.text),
            _ => {
                let mut out = String::new();
                Spec { verb: 'v', ..Spec::default() }.write(self, true, &mut out);
                Cow::Owned(out)
            }
        }
    }

    /// The value as an action prints it. Only there does Go find the `String` method of a pointer to a field.
    pub(super) fn printed(&self) -> Cow<'_, str> {
        match self.as_object() {
            Some(Object::Record("common.KubeVersion", fields)) => fields[1].1.show(),
            Some(Object::Record(..)) => self.show().trim_start_matches('&').to_owned().into(),
            _ => self.show(),
        }
    }

    /// The value as `toString` gives it.
    pub(super) fn stringified(&self) -> Value {
        match &self.data {
            Data::Str(text) | Data::Bytes(text) => Value::new(Data::Str(text.clone()), self.source),
            _ => Value::from(&*self.show()).with_source(self.source),
        }
    }
}

impl Builder {
    pub(super) fn push_shown(&mut self, value: &Value) {
        match value.data {
            Data::Str(_) => self.push_string(value),
            _ => self.push_marked(&value.show(), Mark::of(value.source)),
        }
    }
}

pub fn printf(format: &Value, arguments: &[Value]) -> Outcome<Value> {
    let text = format.str();
    let mut out = Builder::default();
    let mut reader = Reader { rest: text, arguments, next: 0, reordered: false, bad_index: false };
    loop {
        let start = text.len() - reader.rest.len();
        let Some((before, after)) = reader.rest.split_once('%') else {
            out.push_part(format, start..text.len(), Span::NONE);
            break;
        };
        out.push_part(format, start..start + before.len(), Span::NONE);
        reader.rest = after;
        let Some(spec) = reader.spec(&mut out) else {
            out.push("%!(NOVERB)");
            break;
        };
        match (spec.verb, arguments.get(reader.next)) {
            ('%', _) => out.push("%"),
            (verb, _) if reader.bad_index => out.push(&format!("%!{verb}(BADINDEX)")),
            (verb, None) => out.push(&format!("%!{verb}(MISSING)")),
            (verb, Some(value)) => {
                reader.next += 1;
                if matches!(verb, 's' | 'v')
                    && value.as_text().is_some()
                    && !spec.sharp
                    && spec.width == 0
                    && spec.precision.is_none()
                {
                    out.push_string(value);
                } else {
                    let mut text = String::new();
                    spec.write(value, true, &mut text);
                    out.push_marked(&text, Mark::of(value.origin()));
                }
            }
        }
        Machine::allow(out.size())?;
    }
    if !reader.reordered && reader.next < arguments.len() {
        let extra: Vec<String> = arguments[reader.next..].iter().map(typed).collect();
        out.push(&format!("%!(EXTRA {})", extra.join(", ")));
    }
    Ok(out.finish())
}

fn write_bytes(bytes: &[u8], out: &mut String) {
    out.reserve(bytes.len() * 4);
    out.push('[');
    for (index, byte) in bytes.iter().enumerate() {
        if index > 0 {
            out.push(' ');
        }
        for unit in [100, 10] {
            if *byte >= unit {
                out.push(char::from(b'0' + byte / unit % 10));
            }
        }
        out.push(char::from(b'0' + byte % 10));
    }
    out.push(']');
}

fn typed(value: &Value) -> String {
    if value.is_nil() { "<nil>".to_owned() } else { format!("{}={}", value.type_name(), value.show()) }
}

struct Reader<'a> {
    rest: &'a str,
    arguments: &'a [Value],
    next: usize,
    reordered: bool,
    bad_index: bool,
}

impl Reader<'_> {
    fn take(&mut self, c: char) -> bool {
        let Some(rest) = self.rest.strip_prefix(c) else { return false };
        self.rest = rest;
        true
    }

    /// Reads `[2]`, which picks the next argument.
    fn index(&mut self) {
        if self.take('[') {
            let (number, rest) = self.rest.split_once(']').unwrap_or(("", self.rest));
            match number.parse::<usize>() {
                Ok(number) if (1..=self.arguments.len()).contains(&number) => self.next = number - 1,
                _ => self.bad_index = true,
            }
            self.rest = rest;
            self.reordered = true;
        }
    }

    /// Reads a width or a precision: digits, or `*` for the next argument.
    fn number(&mut self, complaint: &str, out: &mut Builder) -> Option<i64> {
        self.index();
        if !self.take('*') {
            let (digits, rest) = self.rest.split_at(self.rest.bytes().take_while(u8::is_ascii_digit).count());
            self.rest = rest;
            return digits.parse().ok().filter(is_allowed_width);
        }
        let argument = self.arguments.get(self.next);
        if argument.is_some() {
            self.next += 1;
        }
        let number = argument.and_then(Value::as_int).filter(is_allowed_width);
        if number.is_none() {
            out.push(complaint);
        }
        number
    }

    fn spec(&mut self, out: &mut Builder) -> Option<Spec> {
        let (flags, rest) = self.rest.split_at(self.rest.bytes().take_while(|byte| b"-+# 0".contains(byte)).count());
        self.rest = rest;
        self.bad_index = false;
        let width = self.number("%!(BADWIDTH)", out).unwrap_or(0);
        let precision = self.take('.').then(|| self.number("%!(BADPREC)", out).unwrap_or(0).max(0) as usize);
        self.index();
        let verb = self.rest.chars().next()?;
        self.take(verb);
        Some(Spec {
            left: flags.contains('-') || width < 0,
            plus: flags.contains('+'),
            sharp: flags.contains('#'),
            space: flags.contains(' '),
            zero: flags.contains('0'),
            width: width.unsigned_abs() as usize,
            precision,
            verb,
        })
    }
}

impl Spec {
    fn is_go_syntax(self) -> bool {
        self.sharp && self.verb == 'v'
    }

    fn write(self, value: &Value, is_top: bool, out: &mut String) {
        // A width applies to each item of a collection. The caller refuses what has grown too large.
        if Machine::allow(out.len()).is_err() {
            return;
        }
        let text = match (&value.data, self.verb) {
            (_, 'T') => Some(value.type_name().to_owned()),
            (Data::Nil | Data::Missing, _) if !is_top => {
                return out.push_str(if self.is_go_syntax() { "interface {}(nil)" } else { "<nil>" });
            }
            (Data::Nil | Data::Missing, 'v') => Some("<nil>".to_owned()),
            (Data::Bool(value), 'v' | 't') => Some(value.to_string()),
            (Data::Int(int) | Data::Int64(int), _) => self.integer(*int),
            (Data::Float(float), _) => self.float(*float),
            (Data::Str(text), _) | (Data::Bytes(text), 's' | 'q' | 'x' | 'X') => self.string(&text.text),
            // Charts do print their whole context by mistake, with every byte of every file.
            (Data::Bytes(text), 'v' | 'd') if self.width == 0 && !self.sharp => {
                return write_bytes(&to_bytes(&text.text), out);
            }
            (Data::Bytes(text), _) => {
                let bytes: Vec<Value> =
                    to_bytes(&text.text).iter().map(|byte| Data::Int(i64::from(*byte)).into()).collect();
                return self.sequence(value, "[", bytes.iter().map(|byte| (None, byte)), out);
            }
            (Data::List(list, _), _) => {
                return self.sequence(value, "[", list.items.iter().map(|item| (None, item)), out);
            }
            (Data::Map(dict, _), _) => {
                return self.sequence(
                    value,
                    "map[",
                    dict.entries().iter().map(|(key, item)| (Some(key.as_str()), item)),
                    out,
                );
            }
            (Data::Object(object), _) => match &**object {
                Object::Record(name, fields) => {
                    let open = if name.starts_with('*') { "&{" } else { "{" };
                    let shows_names = self.plus && self.verb == 'v';
                    let items = fields.iter().map(|(name, item)| (shows_names.then_some(*name), item));
                    return self.sequence(value, open, items, out);
                }
                Object::Version(version, _) => self.string(&version.to_string()),
                Object::Time(time) => self.string(&time.to_string()),
                Object::Complex(real, imaginary) => self.complex(*real, *imaginary),
            },
            _ => None,
        };
        match text {
            Some(text) => self.pad(&text, out),
            None if value.is_nil() => out.push_str(&format!("%!{}(<nil>)", self.verb)),
            None => {
                out.push_str(&format!("%!{}({}=", self.verb, value.type_name()));
                Spec { verb: 'v', sharp: false, ..self }.write(value, true, out);
                out.push(')');
            }
        }
    }

    fn sequence<'v>(
        self,
        whole: &Value,
        open: &str,
        items: impl Iterator<Item = (Option<&'v str>, &'v Value)>,
        out: &mut String,
    ) {
        out.extend(if self.is_go_syntax() { [whole.type_name(), "{"] } else { [open, ""] });
        for (index, (key, item)) in items.enumerate() {
            if index > 0 {
                out.push_str(if self.is_go_syntax() { ", " } else { " " });
            }
            if let Some(key) = key {
                self.write(&key.into(), false, out);
                out.push(':');
            }
            self.write(item, false, out);
        }
        out.push(if self.is_go_syntax() || open.ends_with('{') { '}' } else { ']' });
    }

    fn pad(self, text: &str, out: &mut String) {
        let missing = if self.width == 0 { 0 } else { self.width.saturating_sub(text.chars().count()) };
        let padding = (if self.zero && !self.left { "0" } else { " " }).repeat(missing);
        out.extend(if self.left { [text, &padding] } else { [&padding, text] });
    }

    /// Zeros that pad a number stand after its sign.
    fn signed(self, negative: bool, prefix: &str, digits: &str, least: usize) -> String {
        let sign = if negative {
            "-"
        } else if self.plus && self.verb != 'v' {
            "+"
        } else if self.space {
            " "
        } else {
            ""
        };
        let least = if self.zero && !self.left { least.max(self.width.saturating_sub(sign.len())) } else { least };
        [sign, prefix, &"0".repeat(least.saturating_sub(digits.len())), digits].concat()
    }

    fn integer(self, int: i64) -> Option<String> {
        let size = int.unsigned_abs();
        let (prefix, digits) = match self.verb {
            'v' | 'd' => ("", size.to_string()),
            'b' => ("0b", format!("{size:b}")),
            'o' => ("0", format!("{size:o}")),
            'O' => ("0o", format!("{size:o}")),
            'x' => ("0x", format!("{size:x}")),
            'X' => ("0X", format!("{size:X}")),
            'c' => return Some(character(int)),
            'q' => return Some(quote(&character(int), '\'', self.plus)),
            'U' => return Some(format!("U+{int:04X}")),
            _ => return None,
        };
        let prefix = if self.sharp || self.verb == 'O' { prefix } else { "" };
        Some(self.signed(int < 0, prefix, &digits, self.precision.unwrap_or(0)))
    }

    /// The imaginary part always has a sign.
    fn complex(self, real: f64, imaginary: f64) -> Option<String> {
        let imaginary = self.float(imaginary)?;
        let sign = if imaginary.starts_with(['+', '-']) { "" } else { "+" };
        Some(format!("({}{sign}{imaginary}i)", self.float(real)?))
    }

    fn float(self, float: f64) -> Option<String> {
        let size = float.abs();
        // Rust's formatting takes no precision beyond 16 bits, and a float has no digits there.
        let precision = self.precision.map(|precision| precision.min(2000));
        let digits = match (self.verb.to_ascii_lowercase(), precision) {
            ('v' | 'g' | 'e' | 'f', _) if float.is_nan() => return Some("NaN".to_owned()),
            ('v' | 'g' | 'e' | 'f', _) if float.is_infinite() => {
                return Some(if float < 0.0 { "-Inf" } else { "+Inf" }.to_owned());
            }
            ('f', precision) => format!("{size:.*}", precision.unwrap_or(6)),
            ('e', precision) => {
                let (digits, exponent) = scientific(size, precision.unwrap_or(6));
                format!("{digits}e{exponent:+03}")
            }
            ('v' | 'g', None) => format_float(size),
            ('v' | 'g', Some(precision)) => with_significant_digits(size, precision.max(1)),
            _ => return None,
        };
        let digits = if self.verb.is_ascii_uppercase() { digits.to_uppercase() } else { digits };
        Some(self.signed(float.is_sign_negative(), "", &digits, 0))
    }

    fn string(self, text: &str) -> Option<String> {
        let end = self.precision.and_then(|precision| text.char_indices().nth(precision));
        let text = &text[..end.map_or(text.len(), |(at, _)| at)];
        Some(match self.verb {
            'v' if self.sharp => quote(text, '"', false),
            'v' | 's' => text.to_owned(),
            'q' if self.sharp && !text.contains(|c: char| c == '`' || (c.is_control() && c != '\t')) => {
                format!("`{text}`")
            }
            'q' => quote(text, '"', self.plus),
            'x' => data_encoding::HEXLOWER.encode(&to_bytes(text)),
            'X' => data_encoding::HEXUPPER.encode(&to_bytes(text)),
            _ => return None,
        })
    }
}

fn is_allowed_width(number: &i64) -> bool {
    number.unsigned_abs() <= MAX_WIDTH as u64
}

/// The character with this code, or else the replacement character.
fn character(code: i64) -> String {
    u32::try_from(code).ok().and_then(char::from_u32).unwrap_or(char::REPLACEMENT_CHARACTER).to_string()
}

/// The mantissa with `precision` digits after the point, and the exponent.
fn scientific(number: f64, precision: usize) -> (String, i32) {
    let text = format!("{number:.precision$e}");
    let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    (digits.to_owned(), exponent.parse().unwrap_or(0))
}

/// `%g` with a precision, which uses an exponent only for a large or a tiny number.
fn with_significant_digits(number: f64, count: usize) -> String {
    let (digits, exponent) = scientific(number, count - 1);
    if exponent < -4 || exponent >= count as i32 {
        return format!("{}e{exponent:+03}", without_trailing_zeros(&digits));
    }
    let decimals = (count as i32 - 1 - exponent) as usize;
    without_trailing_zeros(&format!("{number:.decimals$}")).to_owned()
}

fn without_trailing_zeros(number: &str) -> &str {
    if number.contains('.') { number.trim_end_matches('0').trim_end_matches('.') } else { number }
}
