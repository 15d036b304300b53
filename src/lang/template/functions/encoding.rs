//! YAML, JSON, base 64 and base 32. Most of these return their error instead of failing.

use data_encoding::{BASE32, BASE64, BASE64_MIME_PERMISSIVE, DecodeKind, Encoding};

use super::{Function, function};
use crate::base::yaml::Layout;
use crate::lang::go::bytes::{from_bytes, to_bytes};
use crate::lang::template::convert::{Json, from_json, from_yaml, to_yaml};
use crate::lang::template::failure::Outcome;
use crate::lang::template::{Data, ListKind, Machine, MapKind, Value};

const NOT_FINITE: &str = "JSON cannot hold an infinite number";

pub const FUNCTIONS: &[Function] = &[
    function("toYaml", "v", |m, a| Ok(encode(m, &a[0], Layout::Standard)?.unwrap_or("".into()))),
    function("mustToYaml", "v", |m, a| Ok(encode(m, &a[0], Layout::Standard)?.ok_or(NOT_FINITE)?)),
    function("toYamlPretty", "v", |m, a| Ok(encode(m, &a[0], Layout::Pretty)?.unwrap_or("".into()))),
    function("toJson", "a", |_, a| Ok(Json::Compact.encode(&a[0]).unwrap_or_default().into())),
    function("mustToJson", "a", |_, a| Ok(Json::Compact.encode(&a[0]).ok_or(NOT_FINITE)?.into())),
    function("toPrettyJson", "a", |_, a| Ok(Json::Pretty.encode(&a[0]).unwrap_or_default().into())),
    function("mustToPrettyJson", "a", |_, a| Ok(Json::Pretty.encode(&a[0]).ok_or(NOT_FINITE)?.into())),
    function("toRawJson mustToRawJson", "a", |_, a| Ok(Json::Raw.encode(&a[0]).ok_or(NOT_FINITE)?.into())),
    function("fromYaml", "s", |m, a| Ok(as_map(decode(m, &a[0], from_yaml)?, Value::empty_map(), YAML_PREFIX))),
    function("fromYamlArray", "s", |m, a| {
        Ok(as_list(decode(m, &a[0], from_yaml)?, Value::list(ListKind::Any, []), YAML_PREFIX))
    }),
    function("fromJson", "s", |m, a| Ok(as_map(decode(m, &a[0], from_json)?, Value::nil_map(MapKind::Any), ""))),
    function("fromJsonArray", "s", |m, a| {
        Ok(as_list(decode(m, &a[0], from_json)?, Value::nil_list(ListKind::Any), ""))
    }),
    function("mustFromJson", "s", |m, a| Ok(decode(m, &a[0], from_json)??)),
    function("b64enc", "s", |_, a| Ok(BASE64.encode(&to_bytes(a[0].str())).into())),
    function("b32enc", "s", |_, a| Ok(BASE32.encode(&to_bytes(a[0].str())).into())),
    function("b64dec", "s", |_, a| Ok(decoded(&BASE64_MIME_PERMISSIVE, "base64", a[0].str()))),
    function("b32dec", "s", |_, a| Ok(decoded(&BASE32, "base32", a[0].str()))),
];

const YAML_PREFIX: &str = "error unmarshaling JSON: while decoding JSON: ";

type Decoded = Result<Value, String>;

/// What is in the value is not read yet: that depends on where the text goes.
fn encode(m: &mut Machine, value: &Value, layout: Layout) -> Outcome<Option<Value>> {
    m.weigh(value)?;
    m.usage.read(value);
    let text = to_yaml(value, layout, &mut m.mixtures);
    if text.is_none() {
        m.usage.read_all(value);
    }
    Ok(text)
}

/// Aliases can make far more of a text than its length, so the result is paid for too.
fn decode(m: &mut Machine, text: &Value, read: fn(&Value) -> Decoded) -> Outcome<Decoded> {
    m.spend(text.str().len() / 4)?;
    let decoded = read(text);
    if let Ok(value) = &decoded {
        m.weigh(value)?;
    }
    Ok(decoded)
}

fn expect(decoded: Decoded, for_null: Value, prefix: &str) -> Decoded {
    let value = decoded?;
    let found = match value.data {
        _ if value.is_nil() => return Ok(for_null),
        _ if value.kind() == for_null.kind() => return Ok(value),
        Data::Map(..) => "object",
        Data::List(..) => "array",
        Data::Float(_) => "number",
        _ => value.kind(),
    };
    Err(format!("{prefix}json: cannot unmarshal {found} into Go value of type {}", for_null.type_name()))
}

fn as_map(decoded: Decoded, for_null: Value, prefix: &str) -> Value {
    expect(decoded, for_null, prefix).unwrap_or_else(|error| Value::map(MapKind::Any, [("Error", error.into())]))
}

fn as_list(decoded: Decoded, for_null: Value, prefix: &str) -> Value {
    expect(decoded, for_null, prefix).unwrap_or_else(|error| Value::list(ListKind::Any, [error.into()]))
}

/// Whether a character has no place in base64.
fn is_foreign(character: char) -> bool {
    !character.is_ascii_alphanumeric() && !"+/=\r\n".contains(character)
}

fn decoded(encoding: &Encoding, name: &str, text: &str) -> Value {
    match encoding.decode(text.as_bytes()) {
        Ok(bytes) => (*from_bytes(&bytes)).into(),
        Err(error) => {
            let foreign = text.find(is_foreign).filter(|_| error.kind == DecodeKind::Length);
            format!("illegal {name} data at input byte {}", foreign.unwrap_or(error.position)).into()
        }
    }
}
