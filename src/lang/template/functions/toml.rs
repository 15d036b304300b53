//! TOML, written with the order and the indentation of the library that Helm uses.

use super::{Function, function};
use crate::base::yaml::format_float;
use crate::lang::go::time::{RFC3339_NANO, Time};
use crate::lang::template::convert::Json;
use crate::lang::template::value::Object;
use crate::lang::template::{Data, ListKind, MapKind, Value};

pub const FUNCTIONS: &[Function] = &[
    function("toToml", "a", |_, a| match a[0].is_nil() {
        true => Err("`toToml` needs a value, and gets nothing".into()),
        false => Ok(encode(&a[0]).unwrap_or_else(str::to_owned).into()),
    }),
    function("mustToToml", "a", |_, a| Ok(encode(&a[0])?.into())),
    function("fromToml", "s", |m, a| {
        m.spend(a[0].str().len())?;
        Ok(match a[0].str().parse::<toml::Table>() {
            Ok(table) => decode(toml::Value::Table(table)),
            Err(error) => Value::map(MapKind::Any, [("Error", format!("toml: {}", error.message()).into())]),
        })
    }),
];

fn decode(value: toml::Value) -> Value {
    match value {
        toml::Value::String(text) => text.into(),
        toml::Value::Integer(int) => Data::Int64(int).into(),
        toml::Value::Float(float) => float.into(),
        toml::Value::Boolean(value) => value.into(),
        toml::Value::Datetime(time) => {
            let layouts = ["2006-01-02T15:04:05Z07:00", "2006-01-02T15:04:05", "2006-01-02", "15:04:05"];
            Object::Time(layouts.iter().find_map(|layout| Time::parse(layout, &time.to_string())).unwrap_or(Time::ZERO))
                .into()
        }
        toml::Value::Array(items) => Value::list(ListKind::Any, items.into_iter().map(decode)),
        toml::Value::Table(table) => {
            Value::map(MapKind::Any, table.into_iter().map(|(key, value)| (key, decode(value))))
        }
    }
}

type Written = Result<(), &'static str>;

fn encode(value: &Value) -> Result<String, &'static str> {
    let mut out = String::new();
    match value.as_dict() {
        Some(_) => table(value, &[], &mut out)?,
        None if is_table(value) => return Err("toml: top-level values must be Go maps or structs"),
        None => inline(value, &mut out)?,
    }
    Ok(out)
}

fn is_map(value: &Value) -> bool {
    value.as_dict().is_some()
}

/// Whether a value is a map, or a list of maps.
fn is_table(value: &Value) -> bool {
    is_map(value) || value.as_list().is_some_and(|items| !items.is_empty() && items.iter().all(is_map))
}

/// A key as TOML spells it, in quotes if it needs them.
fn spell_key(key: &str) -> String {
    if !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte)) {
        return key.to_owned();
    }
    let mut quoted = String::new();
    string(key, &mut quoted);
    quoted
}

/// The entries of a map without its nulls, and with its tables last.
fn entries(map: &Value) -> Vec<(String, Value)> {
    let mut entries: Vec<_> = map
        .entries()
        .into_iter()
        .filter(|(_, value)| !value.is_nil())
        .map(|(key, value)| (spell_key(&key), value))
        .collect();
    entries.sort_by_key(|(_, value)| is_table(value));
    entries
}

fn table(map: &Value, path: &[&str], out: &mut String) -> Written {
    let indentation = "  ".repeat(path.len());
    for (key, value) in entries(map) {
        if !is_table(&value) {
            out.extend([&indentation, &key, " = "]);
            inline(&value, out)?;
            out.push('\n');
            continue;
        }
        let path = [path, &[key.as_str()]].concat();
        let [open, close] = if value.as_list().is_some() { ["[[", "]]\n"] } else { ["[", "]\n"] };
        for item in value.as_list().unwrap_or(std::slice::from_ref(&value)) {
            if !out.is_empty() && (path.len() == 1 || value.as_list().is_some()) {
                out.push('\n');
            }
            out.extend([&indentation, open, &path.join("."), close]);
            table(item, &path, out)?;
        }
    }
    Ok(())
}

fn inline(value: &Value, out: &mut String) -> Written {
    match &value.data {
        Data::Nil | Data::Missing => return Err("toml: cannot encode array with nil element"),
        Data::Str(text) => string(&text.text, out),
        Data::Float(float) => {
            let text = format_float(*float).to_lowercase();
            out.extend([text.as_str(), if text.contains(['.', 'e', 'n']) { "" } else { ".0" }]);
        }
        Data::List(list, _) => {
            out.push('[');
            for (index, item) in list.items.iter().enumerate() {
                out.push_str(if index > 0 { ", " } else { "" });
                inline(item, out)?;
            }
            out.push(']');
        }
        Data::Map(..) => {
            out.push('{');
            for (index, (key, item)) in entries(value).iter().enumerate() {
                out.extend([if index > 0 { ", " } else { "" }, key, " = "]);
                inline(item, out)?;
            }
            out.push('}');
        }
        _ => match value.as_object() {
            Some(Object::Time(time)) => out.push_str(&time.format(RFC3339_NANO)),
            Some(_) => string(&value.show(), out),
            None => out.push_str(&value.show()),
        },
    }
    Ok(())
}

fn string(text: &str, out: &mut String) {
    Json::Raw.string(text, out);
}
