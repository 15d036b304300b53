//! Values to and from YAML and JSON, by way of Go's JSON types as in Helm.

use std::fmt::Write as _;
use std::num::NonZeroU32;
use std::path::PathBuf;

use smol_str::SmolStr;

use super::mixture::Mixtures;
use super::value::Object;
use super::{Data, ListKind, MapKind, Mark, Source, Text, Value};
use crate::base::base64;
use crate::base::source::{Files, Span, Store};
use crate::base::yaml::{self, Dialect, Entry, Kind, Layout, Node, Scalar, Style};
use crate::lang::go::bytes::{may_hold_raw_bytes, raw_byte, to_bytes};
use crate::lang::go::literal::control_letter;
use crate::lang::go::time::RFC3339_NANO;

impl Value {
    /// A number from a file is a float, and one from `--set` an integer.
    pub fn of_scalar(scalar: &Scalar) -> Value {
        match scalar.kind {
            Kind::Null => Value::NIL,
            Kind::Bool => (scalar.as_bool() == Some(true)).into(),
            Kind::Int if scalar.style == Style::Generated => Data::Int64(scalar.as_int().unwrap_or(0) as i64).into(),
            Kind::Int | Kind::Float => scalar.as_float().unwrap_or(0.0).into(),
            Kind::Str | Kind::Timestamp => scalar.text.clone().into(),
        }
    }

    /// What Go's JSON makes of a value that is none of its own types.
    fn simplified(&self) -> Option<Value> {
        Some(match &self.data {
            Data::Bytes(text) => base64::encode(to_bytes(&text.text)).into(),
            Data::List(list, _) if list.is_nil => Value::NIL,
            Data::Map(dict, _) if dict.is_nil => Value::NIL,
            Data::Object(object) => match &**object {
                Object::Version(version, _) => version.to_string().into(),
                Object::Time(time) => time.format(RFC3339_NANO).into(),
                // JSON can spell neither.
                Object::Complex(..) => f64::NAN.into(),
                Object::Record(name, fields) => Value::map(MapKind::Any, tagged(name, fields)),
            },
            _ => return None,
        })
    }

    /// None if the value holds a number that JSON cannot spell. The value must not hold itself.
    pub fn to_json(&self) -> Option<serde_json::Value> {
        Some(match (self.simplified(), &self.data) {
            (Some(simple), _) => simple.to_json()?,
            (_, Data::Bool(value)) => (*value).into(),
            (_, Data::Int(int) | Data::Int64(int)) => (*int).into(),
            (_, Data::Float(float)) if float.fract() == 0.0 && float.abs() < 9e18 => (*float as i64).into(),
            (_, Data::Float(float)) => serde_json::Number::from_f64(*float)?.into(),
            (_, Data::Str(text)) => text.text.as_str().into(),
            (_, Data::List(list, _)) => list.items.iter().map(Value::to_json).collect::<Option<_>>()?,
            (_, Data::Map(dict, _)) => dict
                .entries()
                .iter()
                .map(|(key, value)| Some((key.to_string(), value.to_json()?)))
                .collect::<Option<_>>()?,
            _ => serde_json::Value::Null,
        })
    }
}

/// The public fields of a struct in their order, by the names that they have in JSON.
fn tagged(type_name: &str, fields: &[(&str, Value)]) -> Vec<(SmolStr, Value)> {
    let public = fields.iter().filter(|(field, _)| field.starts_with(char::is_uppercase));
    public.map(|(field, value)| (json_name(type_name, field), value.clone())).collect()
}

fn json_name(type_name: &str, field: &str) -> SmolStr {
    if type_name == "version.BuildInfo" { super::functions::snake_case(field).into() } else { field.into() }
}

fn json_number(float: f64) -> Option<String> {
    float
        .is_finite()
        .then(|| Scalar { kind: Kind::Float, ..Scalar::string(format!("{float:e}")) }.canonical().into_owned())
}

/// Stands for the holder of what is not a key.
const NO_KEY: Source = Source(Source::CLUSTER.0 - 1);

/// The holders from here to [`NO_KEY`] stand for the mixture of what is not a key, counted backwards.
const FIRST_MIXTURE: u32 = 1 << 31;

/// The emitter reports spans, so two sources travel through it as a span in no file.
fn disguise(source: Source, holder: Source) -> Span {
    Span { start: source.0, end: holder.0, ..Span::NONE }
}

fn to_node(value: &Value, layout: Layout, mixtures: &mut Mixtures) -> Option<Node> {
    let source = value.origin();
    let mixture = mixtures.add(std::slice::from_ref(value), source, false).map_or(0, NonZeroU32::get);
    let span = disguise(source, Source(NO_KEY.0 - mixture));
    // `toYamlPretty` does not go by way of JSON.
    let is_direct = layout == Layout::Pretty;
    if let Some(simple) = value.simplified().filter(|_| !(is_direct && value.is_collection())) {
        return to_node(&simple, layout, mixtures);
    }
    let scalar = match &value.data {
        Data::List(list, _) => {
            return Some(Node::list(
                list.items.iter().map(|item| to_node(item, layout, mixtures)).collect::<Option<Vec<_>>>()?,
                span,
            ));
        }
        Data::Map(dict, _) => {
            let mut entries = Vec::with_capacity(dict.entries().len());
            for (key, item) in dict.entries().iter() {
                let key_span = disguise(item.origin(), value.source);
                entries.push(Entry { key: key.clone(), key_span, value: to_node(item, layout, mixtures)? });
            }
            return Some(Node::map(entries, span));
        }
        Data::Str(text) if may_hold_raw_bytes(&text.text) => {
            Scalar::string(text.text.replace(|c| raw_byte(c).is_some(), "\u{FFFD}"))
        }
        Data::Str(text) => Scalar::string(text.text.clone()),
        Data::Float(float) if is_direct => Scalar { kind: Kind::Float, ..Scalar::string(yaml::format_float(*float)) },
        Data::Float(float) => Scalar::plain(json_number(*float)?),
        Data::Nil | Data::Missing => Scalar::plain("null"),
        _ => Scalar::plain(value.show()),
    };
    Some(Node::scalar(scalar, span))
}

/// The value as YAML, without the last newline. The value must not hold itself.
pub fn to_yaml(value: &Value, layout: Layout, mixtures: &mut Mixtures) -> Option<Value> {
    let mut marks = vec![Mark::of(value.source)];
    let text = yaml::emit_traced(&to_node(value, layout, mixtures)?, layout, &mut |offset, span| {
        let is_key = !(FIRST_MIXTURE..=NO_KEY.0).contains(&span.end);
        let mixture = if is_key { None } else { NonZeroU32::new(NO_KEY.0 - span.end) };
        let holder = if is_key { Source(span.end) } else { Source::NONE };
        let mark = Mark { start: offset as u32, is_key, holder, mixture, ..Mark::of(Source(span.start)) };
        marks.pop_if(|last| last.start == mark.start);
        if is_traced(&mark) || holder != Source::NONE || marks.last().is_none_or(is_traced) {
            marks.push(mark);
        }
    });
    Some(Data::Str(Text::marked(text.strip_suffix('\n').unwrap_or(&text), marks)).into())
}

fn is_traced(mark: &Mark) -> bool {
    mark.source != Source::NONE || mark.mixture.is_some()
}

/// Reads the first document in a string. Each value keeps the source of the text that it is read from.
pub fn from_yaml(string: &Value) -> Result<Value, String> {
    let file = Files::new(PathBuf::new(), Store::Disk).add(PathBuf::new(), string.str().into());
    let mut parsed = yaml::Tool::Unmarshal.parse(&file);
    let first = parsed.documents.first();
    let node = first.map(|document| document.read(Dialect::Kubectl, &mut parsed.problems)).unwrap_or_default();
    match parsed.problems.first() {
        Some(problem) => {
            let line = file.position(problem.finding.span.start as usize).line;
            let reason = problem.finding.message.trim_start_matches("invalid YAML: ");
            let place = if line > 1 { format!("line {line}: ") } else { String::new() };
            Err(format!("error converting YAML to JSON: yaml: {place}{reason}"))
        }
        None => Ok(of_node(&node, node.span, string)),
    }
}

/// The setting that a part of a string came from.
fn source_in(string: &Value, span: Span) -> Source {
    match string.as_text().filter(|text| !text.marks().is_empty()) {
        Some(text) => text.marks_in(span.range()).take(8).map(|mark| mark.source).min().unwrap_or(Source::NONE),
        None => string.source,
    }
}

/// Converts a node that was parsed from `string`. `place` is where the node's key stands,
/// or the node itself in a list.
fn of_node(node: &Node, place: Span, string: &Value) -> Value {
    let value = match &node.value {
        yaml::Value::Scalar(scalar) => return Value::of_scalar(scalar).with_source(source_in(string, node.span)),
        yaml::Value::List(items) => {
            Value::list(ListKind::Any, items.iter().map(|item| of_node(item, item.span, string)))
        }
        yaml::Value::Map(map) => Value::map(
            MapKind::Any,
            map.0.iter().map(|entry| (entry.key.clone(), of_node(&entry.value, entry.key_span, string))),
        ),
    };
    let start = Span { end: place.start + 1, ..place };
    // A map under no key starts with its first key, which is another setting.
    let is_bare = node.entries().first().is_some_and(|entry| entry.key_span.start == place.start);
    let first = string.as_text().filter(|_| is_bare).and_then(|text| text.marks_in(start.range()).next());
    value.with_source(first.filter(|mark| mark.is_key).map_or_else(|| source_in(string, start), |mark| mark.holder))
}

pub fn from_json(string: &Value) -> Result<Value, String> {
    fn convert(json: serde_json::Value, source: Source) -> Value {
        let value = match json {
            serde_json::Value::Null => Value::NIL,
            serde_json::Value::Bool(value) => value.into(),
            serde_json::Value::Number(number) => number.as_f64().unwrap_or(0.0).into(),
            serde_json::Value::String(text) => text.into(),
            serde_json::Value::Array(items) => {
                Value::list(ListKind::Any, items.into_iter().map(|item| convert(item, source)))
            }
            serde_json::Value::Object(map) => {
                Value::map(MapKind::Any, map.into_iter().map(|(key, item)| (key, convert(item, source))))
            }
        };
        value.with_source(source)
    }
    match serde_json::from_str(string.str()) {
        Ok(json) => Ok(convert(json, string.source)),
        Err(error) if error.is_eof() => Err("unexpected end of JSON input".to_owned()),
        Err(error) => Err(format!("invalid JSON: {error}")),
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Json {
    Compact,
    /// Leaves `<`, `>` and `&` alone.
    Raw,
    Pretty,
}

impl Json {
    /// The value must not hold itself.
    pub fn encode(self, value: &Value) -> Option<String> {
        let mut out = String::new();
        self.write(value, 0, &mut out).map(|()| out)
    }

    fn write(self, value: &Value, depth: usize, out: &mut String) -> Option<()> {
        if let Some(Object::Record(name, fields)) = value.as_object() {
            return self.collection(
                ['{', '}'],
                tagged(name, fields).iter().map(|(key, item)| (Some(key), item)),
                depth,
                out,
            );
        }
        match (value.simplified(), &value.data) {
            (Some(simple), _) => self.write(&simple, depth, out)?,
            (_, Data::Nil | Data::Missing) => out.push_str("null"),
            (_, Data::Float(float)) => out.push_str(&json_number(*float)?),
            (_, Data::Str(text)) => self.string(&text.text, out),
            (_, Data::List(list, _)) => {
                self.collection(['[', ']'], list.items.iter().map(|item| (None, item)), depth, out)?
            }
            (_, Data::Map(dict, _)) => {
                self.collection(['{', '}'], dict.entries().iter().map(|(key, item)| (Some(key), item)), depth, out)?
            }
            _ => out.push_str(&value.show()),
        }
        Some(())
    }

    fn collection<'v>(
        self,
        [open, close]: [char; 2],
        items: impl ExactSizeIterator<Item = (Option<&'v SmolStr>, &'v Value)>,
        depth: usize,
        out: &mut String,
    ) -> Option<()> {
        let breaks = self == Json::Pretty && items.len() > 0;
        out.push(open);
        for (index, (key, item)) in items.enumerate() {
            if index > 0 {
                out.push(',');
            }
            if breaks {
                start_line(depth + 1, out);
            }
            if let Some(key) = key {
                self.string(key, out);
                out.push_str(if breaks { ": " } else { ":" });
            }
            self.write(item, depth + 1, out)?;
        }
        if breaks {
            start_line(depth, out);
        }
        out.push(close);
        Some(())
    }

    pub fn string(self, text: &str, out: &mut String) {
        out.push('"');
        for c in text.chars() {
            let _ = match c {
                '"' | '\\' => write!(out, "\\{c}"),
                '\u{8}'..='\n' | '\u{c}' | '\r' => write!(out, "\\{}", control_letter(c).unwrap_or(c)),
                '<' | '>' | '&' if self == Json::Raw => out.write_char(c),
                '\0'..' ' | '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => write!(out, "\\u{:04x}", c as u32),
                _ if raw_byte(c).is_some() => out.write_str("\\ufffd"),
                _ => out.write_char(c),
            };
        }
        out.push('"');
    }
}

fn start_line(depth: usize, out: &mut String) {
    out.extend(["\n", &"  ".repeat(depth)]);
}
