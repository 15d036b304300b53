//! Writes a tree as Kubernetes' Go tools do, byte for byte: charts hash that text, and Flux
//! substitutes variables in it.

use std::cmp::Ordering;
use std::fmt::Write as _;

use super::scalar::{resolve, yaml_1_1_bool};
use super::{Entry, Kind, Node, Scalar, Style, Value, format_float};
use crate::base::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// kustomize, Flux and Helm's `toYaml`: lists are not indented, and lines fold past column 80.
    Standard,
    /// Helm's `toYamlPretty`: lists are indented, lines do not fold, and numbers stay as they are spelt.
    Pretty,
}

const WIDTH: usize = 80;
const MAX_SIMPLE_KEY: usize = 128;

/// One document, with sorted keys and a final newline.
pub fn emit(node: &Node, layout: Layout) -> String {
    emit_traced(node, layout, &mut |_, _| {})
}

/// Also calls `trace` with the offset and span of each key and scalar as it is written.
pub fn emit_traced(node: &Node, layout: Layout, trace: &mut dyn FnMut(usize, Span)) -> String {
    let mut emitter = Emitter { out: String::new(), column: 0, after_space: true, in_indent: true, layout, trace };
    emitter.node(node, None, false);
    emitter.indent(0);
    emitter.out
}

impl Scalar {
    /// How a string with this text is written as a value.
    pub fn style_for(text: &str) -> Style {
        style(text, false)
    }
}

struct Emitter<'a> {
    out: String,
    column: usize,
    after_space: bool,
    /// The line so far holds only indentation and list dashes.
    in_indent: bool,
    layout: Layout,
    trace: &'a mut dyn FnMut(usize, Span),
}

impl Emitter<'_> {
    /// `outer` is the indentation of the collection that holds `node`.
    fn node(&mut self, node: &Node, outer: Option<usize>, is_map_value: bool) {
        let inner = outer.map_or(0, |outer| outer + 2);
        match &node.value {
            Value::List(items) if !items.is_empty() => {
                let flush = is_map_value && !self.in_indent && self.layout == Layout::Standard;
                let indent = if flush { outer.unwrap_or(0) } else { inner };
                for item in items.iter() {
                    self.indent(indent);
                    self.indicator("-", true);
                    self.node(item, Some(indent), false);
                }
            }
            Value::Map(map) if !map.0.is_empty() => {
                let mut entries: Vec<&Entry> = map.0.iter().collect();
                sort(&mut entries);
                for entry in entries {
                    self.entry(entry, inner);
                }
            }
            Value::List(_) => self.word("[]", node.span),
            Value::Map(_) => self.word("{}", node.span),
            Value::Scalar(scalar) if scalar.is_text() => {
                self.string(&scalar.canonical(), node.span, inner.max(2), false)
            }
            Value::Scalar(scalar) if self.layout == Layout::Pretty => self.word(&scalar.text, node.span),
            Value::Scalar(scalar) => {
                // Numbers come by way of JSON, where a whole float turns into an integer.
                let text = scalar.canonical();
                match scalar.as_float().filter(|float| float.is_finite() && resolve(&text) == Kind::Float) {
                    Some(float) => self.word(&format_float(float), node.span),
                    None => self.word(&text, node.span),
                }
            }
        }
    }

    fn entry(&mut self, entry: &Entry, indent: usize) {
        self.indent(indent);
        if entry.key.len() <= MAX_SIMPLE_KEY && !entry.key.contains(is_break) {
            self.string(&entry.key, entry.key_span, indent + 2, true);
            self.put(':');
        } else {
            self.indicator("?", true);
            self.string(&entry.key, entry.key_span, indent + 2, false);
            self.indent(indent);
            self.indicator(":", true);
        }
        self.node(&entry.value, Some(indent), true);
    }

    fn word(&mut self, text: &str, span: Span) {
        self.separate();
        (self.trace)(self.out.len(), span);
        self.indicator(text, false);
    }

    fn string(&mut self, text: &str, span: Span, indent: usize, is_key: bool) {
        self.separate();
        (self.trace)(self.out.len(), span);
        let folds = !is_key && self.layout == Layout::Standard;
        match style(text, is_key) {
            Style::Plain | Style::Generated | Style::Untyped if !folds || !text.contains(' ') => {
                self.indicator(text, false)
            }
            Style::Plain | Style::Generated | Style::Untyped => self.folded(text, indent, folds, false),
            Style::Single => {
                self.put('\'');
                self.folded(text, indent, folds, true);
                self.put('\'');
            }
            Style::Double => self.double_quoted(text, indent, folds),
            Style::Block | Style::Folded => self.literal(text, indent),
        }
    }

    /// Text in which a single space past the width becomes a line break.
    fn folded(&mut self, text: &str, indent: usize, folds: bool, quoted: bool) {
        let mut previous = None;
        let mut after_break = false;
        if !quoted && text.is_ascii() {
            return self.folded_words(text, indent);
        }
        for (at, c) in text.char_indices() {
            let lone = previous.is_some_and(|previous| previous != ' ')
                && text.as_bytes().get(at + 1).is_some_and(|&next| next != b' ');
            if c == ' ' && folds && lone && self.column > WIDTH {
                self.indent(indent);
            } else if is_break(c) {
                self.line_break(c);
                after_break = true;
            } else {
                if c != ' ' && std::mem::take(&mut after_break) {
                    self.indent(indent);
                }
                if quoted && c == '\'' {
                    self.put(c);
                }
                self.put(c);
            }
            previous = Some(c);
        }
    }

    /// The same for plain ASCII, a line at a time.
    fn folded_words(&mut self, mut text: &str, indent: usize) {
        loop {
            let bytes = text.as_bytes();
            let Some(space) =
                ((WIDTH + 1).saturating_sub(self.column).max(1)..text.len()).find(|&at| is_lone_space(bytes, at))
            else {
                return self.indicator(text, false);
            };
            self.indicator(&text[..space], false);
            self.indent(indent);
            text = &text[space + 1..];
        }
    }

    fn double_quoted(&mut self, text: &str, indent: usize, folds: bool) {
        self.put('"');
        let escape_all = text.starts_with('\u{FEFF}');
        for (at, c) in text.char_indices() {
            if escape_all || !is_printable(c) || is_break(c) || c == '"' || c == '\\' {
                let start = self.out.len();
                const NAMED: &str =
                    "\u{0}0\u{7}a\u{8}b\tt\nn\u{b}v\u{c}f\rr\u{1b}e\"\"\\\\\u{85}N\u{a0}_\u{2028}L\u{2029}P";
                let named =
                    NAMED.chars().step_by(2).zip(NAMED.chars().skip(1).step_by(2)).find(|(plain, _)| *plain == c);
                let _ = match (named, c as u32) {
                    (Some((_, letter)), _) => write!(self.out, "\\{letter}"),
                    (None, code @ ..=0xFF) => write!(self.out, "\\x{code:02X}"),
                    (None, code @ ..=0xFFFF) => write!(self.out, "\\u{code:04X}"),
                    (None, code) => write!(self.out, "\\U{code:08X}"),
                };
                self.column += self.out.len() - start;
                self.after_space = false;
                self.in_indent = false;
            } else if c == ' '
                && folds
                && self.column > WIDTH
                && at > 0
                && at + 1 < text.len()
                && !text[..at].ends_with(' ')
            {
                self.indent(indent);
                if text[at + 1..].starts_with(' ') {
                    self.put('\\');
                }
            } else {
                self.put(c);
            }
        }
        self.put('"');
    }

    fn literal(&mut self, text: &str, indent: usize) {
        self.put('|');
        if text.starts_with(|c| c == ' ' || is_break(c)) {
            self.put('2');
        }
        match text.strip_suffix(is_break) {
            None => self.put('-'),
            Some(rest) if rest.is_empty() || rest.ends_with(is_break) => self.put('+'),
            Some(_) => {}
        }
        self.line_break('\n');
        // A block holds no carriage return, so in ASCII there is only one kind of break to look for.
        let (by_newline, by_any) = if text.is_ascii() { (text, "") } else { ("", text) };
        for line in by_newline.split_inclusive('\n').chain(by_any.split_inclusive(is_break)) {
            let body = line.trim_end_matches(is_break);
            if !body.is_empty() {
                self.indent(indent);
                self.out.push_str(body);
                self.column += body.len();
                self.after_space = false;
                self.in_indent = false;
            }
            for c in line[body.len()..].chars() {
                self.line_break(c);
            }
        }
    }

    fn put(&mut self, c: char) {
        self.out.push(c);
        self.column += 1;
        self.after_space = false;
        self.in_indent = false;
    }

    fn line_break(&mut self, c: char) {
        self.out.push(c);
        self.column = 0;
        self.after_space = true;
        self.in_indent = true;
    }

    fn separate(&mut self) {
        if !self.after_space {
            self.out.push(' ');
            self.column += 1;
            self.after_space = true;
        }
    }

    fn indicator(&mut self, text: &str, is_indentation: bool) {
        self.separate();
        self.out.push_str(text);
        self.column += if text.is_ascii() { text.len() } else { text.chars().count() };
        self.after_space = false;
        self.in_indent &= is_indentation;
    }

    /// Moves to column `indent`, on a new line unless this one is still only indentation.
    fn indent(&mut self, indent: usize) {
        if !self.in_indent || self.column > indent || (self.column == indent && !self.after_space) {
            self.line_break('\n');
        }
        const SPACES: &str = "                                                                ";
        match SPACES.get(..indent - self.column) {
            Some(spaces) => self.out.push_str(spaces),
            None => self.out.extend(std::iter::repeat_n(' ', indent - self.column)),
        }
        self.column = indent;
        self.after_space = true;
        self.in_indent = true;
    }
}

fn is_break(c: char) -> bool {
    matches!(c, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// Go's emitter escapes tabs, and everything past the basic plane, such as emoji.
fn is_printable(c: char) -> bool {
    matches!(c, '\n' | ' '..='~' | '\u{a0}'..='\u{FFFD}') && c != '\u{FEFF}'
}

fn style(text: &str, is_key: bool) -> Style {
    let bytes = text.as_bytes();
    let mut indicator = match bytes.first() {
        Some(b'?' | b'-' | b'.') => {
            (bytes[0] != b'.' && is_before_blank(bytes, 0)) || text.starts_with("---") || text.starts_with("...")
        }
        Some(first) => !first.is_ascii_alphanumeric() && b"#,[]{}&*!|>'\"%@`".contains(first),
        None => false,
    };
    let mut has_break = false;
    let mut space_break = false;
    let mut break_space = false;
    // Only these bytes can have a say, and the last of them start the characters outside ASCII.
    let notable = bytes.iter().enumerate().filter(|(_, byte)| matches!(byte, 0..b' ' | b':' | b'#' | 0x7F | 0xC0..));
    for (at, c) in notable.filter_map(|(at, _)| Some((at, text[at..].chars().next()?))) {
        if !is_printable(c) {
            return Style::Double;
        }
        let is_after_space = at > 0 && bytes[at - 1] == b' ';
        indicator |= (c == ':' && is_before_blank(bytes, at)) || (c == '#' && is_after_space);
        has_break |= is_break(c);
        space_break |= is_break(c) && is_after_space;
        break_space |= is_break(c) && bytes.get(at + c.len_utf8()) == Some(&b' ');
    }
    if has_break && text.contains('\n') {
        if is_key || space_break || text.ends_with(' ') { Style::Double } else { Style::Block }
    } else if resolve(text) != Kind::Str
        || yaml_1_1_bool(text).is_some()
        || is_base_60(text)
        || space_break
        || break_space
    {
        Style::Double
    } else if indicator || has_break || text.starts_with(' ') || text.ends_with(' ') {
        Style::Single
    } else {
        Style::Plain
    }
}

/// `12:30`, which YAML 1.1 reads as a number.
fn is_base_60(text: &str) -> bool {
    let text = text.strip_prefix(['+', '-']).unwrap_or(text);
    let Some((first, rest)) = text.split_once(':').filter(|_| text.starts_with(|c: char| c.is_ascii_digit())) else {
        return false;
    };
    let (rest, fraction) = rest.split_once('.').unwrap_or((rest, ""));
    is_digits(first)
        && is_digits(fraction)
        && rest.split(':').all(|part| matches!(part.as_bytes(), [b'0'..=b'9'] | [b'0'..=b'5', b'0'..=b'9']))
}

/// The order is not quite total, and the standard sorts may panic on such a one.
fn sort(entries: &mut [&Entry]) {
    entries.sort_unstable_by(|a, b| a.key.cmp(&b.key));
    for end in 1..entries.len() {
        if natural_order(&entries[end - 1].key, &entries[end].key).is_gt() {
            let place = entries[..end].partition_point(|entry| natural_order(&entry.key, &entries[end].key).is_le());
            entries[place..=end].rotate_right(1);
        }
    }
}

/// The order of keys in Go's YAML: `a2` before `a10`, and other characters before letters.
pub fn natural_order(a: &str, b: &str) -> Ordering {
    let Some(((at, x), y)) = a.char_indices().zip(b.chars()).find(|((_, x), y)| x != y) else {
        return a.len().cmp(&b.len());
    };
    if x.is_alphabetic() || y.is_alphabetic() {
        return (x.is_alphabetic(), x).cmp(&(y.is_alphabetic(), y));
    }
    // A zero in the middle of a number is no leading zero.
    let inside_number =
        (x == '0' || y == '0') && a[..at].bytes().rev().take_while(u8::is_ascii_digit).any(|byte| byte != b'0');
    (leading_number(&a[at..], inside_number), x).cmp(&(leading_number(&b[at..], inside_number), y))
}

/// Whether a space stands at `at` between two other characters, so that a line may be folded there.
fn is_lone_space(bytes: &[u8], at: usize) -> bool {
    bytes[at] == b' ' && bytes[at - 1] != b' ' && bytes.get(at + 1).is_some_and(|next| *next != b' ')
}

fn is_before_blank(bytes: &[u8], at: usize) -> bool {
    bytes.get(at + 1).is_none_or(|next| *next == b' ')
}

/// Whether `text` has only digits and underscores.
fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'_')
}

/// The value of the digits that `text` starts with, and how many there are. Inside a number, a 1 is
/// put before them, so that their zeros count.
fn leading_number(text: &str, is_inside_number: bool) -> (i64, usize) {
    let mut value = i64::from(is_inside_number);
    let mut length = 0;
    for digit in text.bytes().take_while(u8::is_ascii_digit) {
        value = value.wrapping_mul(10).wrapping_add(i64::from(digit - b'0'));
        length += 1;
    }
    (value, length)
}
