//! Values as text, for `string` and `format`.

use data_encoding::HEXLOWER;

use super::{Opaque, time};
use crate::base::yaml::format_float;
use crate::lang::cel::{Budget, Error, Outcome, Type, Value};
use crate::lang::go::literal::control_letter;
use crate::lang::go::time::RFC3339_NANO;

/// A value as `%s` writes it.
pub fn show(value: &Value) -> Outcome<String> {
    Ok(match value {
        Value::Unknown => return Err(Error::Unknown),
        Value::Null => "null".to_owned(),
        Value::Bool(truth) => truth.to_string(),
        Value::Int(_) | Value::Uint(_) => value.wide().to_string(),
        Value::Double(double) if double.is_nan() => "NaN".to_owned(),
        Value::Double(double) if double.is_infinite() => if *double > 0.0 { "+Inf" } else { "-Inf" }.to_owned(),
        Value::Double(double) => format_float(*double),
        Value::String(text) => text.to_string(),
        Value::Bytes(bytes) => str::from_utf8(bytes).map_err(|_| "the bytes are not UTF-8")?.to_owned(),
        Value::Timestamp(..) => time::of(value).format(RFC3339_NANO),
        Value::Duration(_) => format!("{}s", value.double() / 1e9),
        Value::Type(kind) => kind.name().to_owned(),
        Value::List(_) => format!("[{}]", value.items()?.iter().map(literal).collect::<Outcome<Vec<_>>>()?.join(", ")),
        Value::Map(_) | Value::Object(_) => {
            let mut pairs = Vec::new();
            for (key, value) in value.entries() {
                pairs.push(format!("{}:{}", literal(&key)?, literal(&value)?));
            }
            pairs.sort();
            format!("{{{}}}", pairs.join(", "))
        }
        Value::Opaque(opaque) if let Opaque::Ip(address) = &**opaque => address.to_string(),
        Value::Opaque(opaque) if let Opaque::Cidr(network) = &**opaque => network.to_string(),
        Value::Opaque(_) | Value::Optional(_) => {
            return Err(Error::Failed(format!("{} cannot be written as text", value.kind().name())));
        }
    })
}

/// A value as it is written inside a list or map.
fn literal(value: &Value) -> Outcome<String> {
    Ok(match value {
        Value::String(text) => quote(text),
        Value::Bytes(_) => format!("b{}", quote(&show(value)?)),
        Value::Double(double) if double.is_finite() => format!("{double:.6}"),
        Value::Double(_) => quote(&show(value)?),
        Value::Timestamp(..) => format!("timestamp({})", quote(&show(value)?)),
        Value::Duration(_) => format!("duration({})", quote(&show(value)?)),
        _ => show(value)?,
    })
}

pub fn quote(text: &str) -> String {
    let mut out = String::from('"');
    for character in text.chars() {
        match control_letter(character) {
            Some(letter) => out.extend(['\\', letter]),
            None if matches!(character, '"' | '\\') => out.extend(['\\', character]),
            None => out.push(character),
        }
    }
    out + "\""
}

pub fn format(template: &str, arguments: &[Value], budget: &mut Budget) -> Outcome<String> {
    let mut out = String::new();
    let mut rest = template;
    let mut arguments = arguments.iter();
    while let Some((before, mut after)) = rest.split_once('%') {
        let mut precision = 6;
        if let Some(digits) = after.strip_prefix('.') {
            after = digits.trim_start_matches(|c: char| c.is_ascii_digit());
            precision = digits[..digits.len() - after.len()].parse::<u8>().map_err(|_| "a precision is not valid")?;
        }
        let verb = after.chars().next().ok_or("the format ends in `%`")?;
        let text = match verb {
            '%' => "%".to_owned(),
            _ => clause(verb, precision.into(), arguments.next().ok_or("the format has too few arguments")?)?,
        };
        budget.spend(text.len() / 16)?;
        out.extend([before, &text]);
        rest = &after[verb.len_utf8()..];
    }
    Ok(out + rest)
}

fn clause(verb: char, precision: usize, value: &Value) -> Outcome<String> {
    let sign = if value.wide() < 0 { "-" } else { "" };
    let size = value.wide().abs();
    Ok(match (verb, value) {
        (_, Value::Unknown) => return Err(Error::Unknown),
        ('s', _) | ('d', Value::Int(_) | Value::Uint(_)) => show(value)?,
        ('b', Value::Bool(truth)) => u8::from(*truth).to_string(),
        ('b', Value::Int(_) | Value::Uint(_)) => format!("{sign}{size:b}"),
        ('o', Value::Int(_) | Value::Uint(_)) => format!("{sign}{size:o}"),
        ('x', Value::Int(_) | Value::Uint(_)) => format!("{sign}{size:x}"),
        ('x', Value::String(text)) => HEXLOWER.encode(text.as_bytes()),
        ('x', Value::Bytes(bytes)) => HEXLOWER.encode(bytes),
        ('X', _) => clause('x', precision, value)?.to_uppercase(),
        ('f', Value::Double(double)) if double.is_finite() => grouped(&format!("{double:.precision$}")),
        ('e' | 'f', _) if matches!(value.kind(), Type::Double | Type::String) => {
            return Err(Error::Unsupported("a locale's spelling of numbers"));
        }
        _ => return Err(Error::Failed(format!("`%{verb}` cannot format {}", value.kind().name()))),
    })
}

/// A number with commas between the thousands, as the server's English locale has it.
fn grouped(number: &str) -> String {
    let mut text = number.to_owned();
    let first = usize::from(number.starts_with('-'));
    for at in (first + 1..=number.find('.').unwrap_or(number.len())).rev().step_by(3).skip(1) {
        text.insert(at, ',');
    }
    text
}
