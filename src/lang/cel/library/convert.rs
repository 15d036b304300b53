//! Conversions, `size`, optionals, and the authorizer.

use super::operators::like;
use super::{Function, function, method, show};
use crate::lang::cel::Type::{
    Bool, Bytes, Cidr, Double, Duration, Dyn, Int, Ip, List, Map, Optional, String, Timestamp, Type, Uint,
};
use crate::lang::cel::{Budget, Error, Outcome, Value};

pub const FUNCTIONS: &[Function] = &[
    function("type", &[Dyn], Type, |_, a| Ok(Value::Type(a[0].kind()))),
    function("dyn", &[Dyn], Dyn, same),
    function("int", &[Int], Int, same),
    function("int", &[Uint], Int, |_, a| like(&Value::Int(0), Some(a[0].wide()))),
    function("int", &[Double], Int, |_, a| like(&Value::Int(0), truncated(&a[0], i64::MIN as f64))),
    function("int", &[String], Int, |_, a| Ok(Value::Int(a[0].str().parse().map_err(|_| unreadable("int"))?))),
    function("int", &[Timestamp], Int, |_, a| Ok(Value::Int(a[0].wide().div_euclid(1_000_000_000) as i64))),
    function("int", &[Duration], Int, |_, a| like(&Value::Int(0), Some(a[0].wide()))),
    function("uint", &[Uint], Uint, same),
    function("uint", &[Int], Uint, |_, a| like(&Value::Uint(0), Some(a[0].wide()))),
    function("uint", &[Double], Uint, |_, a| like(&Value::Uint(0), truncated(&a[0], -f64::MIN_POSITIVE))),
    function("uint", &[String], Uint, |_, a| Ok(Value::Uint(a[0].str().parse().map_err(|_| unreadable("uint"))?))),
    function("double", &[Double], Double, same),
    function("double", &[Int], Double, |_, a| Ok(Value::Double(a[0].double()))),
    function("double", &[Uint], Double, |_, a| Ok(Value::Double(a[0].double()))),
    function("double", &[String], Double, |_, a| {
        Ok(Value::Double(a[0].str().parse().map_err(|_| unreadable("double"))?))
    }),
    function("bool", &[Bool], Bool, same),
    function("bool", &[String], Bool, |_, a| match a[0].str() {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => Ok(true.into()),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => Ok(false.into()),
        _ => Err(unreadable("bool")),
    }),
    function("bytes", &[Bytes], Bytes, same),
    function("bytes", &[String], Bytes, |_, a| Ok(Value::Bytes(a[0].str().as_bytes().into()))),
    function("string", &[String], String, same),
    function("string", &[Bool], String, string),
    function("string", &[Int], String, string),
    function("string", &[Uint], String, string),
    function("string", &[Double], String, string),
    function("string", &[Bytes], String, string),
    function("string", &[Timestamp], String, string),
    function("string", &[Duration], String, string),
    function("string", &[Ip], String, string),
    function("string", &[Cidr], String, string),
    function("size", &[String], Int, size),
    function("size", &[Bytes], Int, size),
    function("size", &[List], Int, size),
    function("size", &[Map], Int, size),
    method("size", &[String], Int, size),
    method("size", &[Bytes], Int, size),
    method("size", &[List], Int, size),
    method("size", &[Map], Int, size),
    function("optional.none", &[], Optional, |_, _| Ok(Value::Optional(None))),
    function("optional.of", &[Dyn], Optional, |_, a| Ok(Value::optional(Some(a[0].clone())))),
    function("optional.ofNonZeroValue", &[Dyn], Optional, |_, a| {
        Ok(Value::optional((!is_zero(&a[0])).then(|| a[0].clone())))
    }),
    function("optional.unwrap", &[List], List, unwrap),
    method("unwrapOpt", &[List], List, unwrap),
    method("hasValue", &[Optional], Bool, |_, a| Ok(a[0].inner()?.is_some().into())),
    method("value", &[Optional], Dyn, |_, a| a[0].inner()?.ok_or("optional.none() dereference".into())),
    // Who applies an object is not known, so neither is what they may do.
    method("path", &[Dyn, String], Dyn, unknown),
    method("group", &[Dyn, String], Dyn, unknown),
    method("serviceAccount", &[Dyn, String, String], Dyn, unknown),
    method("resource", &[Dyn, String], Dyn, unknown),
    method("subresource", &[Dyn, String], Dyn, unknown),
    method("namespace", &[Dyn, String], Dyn, unknown),
    method("name", &[Dyn, String], Dyn, unknown),
    method("fieldSelector", &[Dyn, String], Dyn, unknown),
    method("labelSelector", &[Dyn, String], Dyn, unknown),
    method("check", &[Dyn, String], Dyn, unknown),
    method("allowed", &[Dyn], Bool, unknown),
    method("errored", &[Dyn], Bool, unknown),
    method("reason", &[Dyn], String, unknown),
    method("error", &[Dyn], String, unknown),
];

pub fn same<'a>(_: &mut Budget, a: &[Value<'a>]) -> Outcome<Value<'a>> {
    Ok(a[0].clone())
}

fn unknown<'a>(_: &mut Budget, _: &[Value<'a>]) -> Outcome<Value<'a>> {
    Err(Error::Unknown)
}

fn unreadable(kind: &str) -> Error {
    Error::Failed(format!("a string cannot be converted to {kind}"))
}

fn truncated(value: &Value, above: f64) -> Option<i128> {
    (value.double() > above).then(|| value.double() as i128)
}

fn string<'a>(_: &mut Budget, a: &[Value<'a>]) -> Outcome<Value<'a>> {
    Ok(show(&a[0])?.into())
}

fn size<'a>(_: &mut Budget, a: &[Value<'a>]) -> Outcome<Value<'a>> {
    Ok(Value::from(match &a[0] {
        Value::String(text) => text.chars().count(),
        Value::Bytes(bytes) => bytes.len(),
        Value::List(_) => a[0].items()?.len(),
        map => map.entries().len(),
    }))
}

fn is_zero(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => true,
        Value::Int(_) | Value::Uint(_) | Value::Double(_) | Value::Duration(_) => value.double() == 0.0,
        Value::String(text) => text.is_empty(),
        Value::Bytes(bytes) => bytes.is_empty(),
        Value::List(list) => list.items.is_empty(),
        Value::Map(_) | Value::Object(_) => value.entries().is_empty(),
        _ => false,
    }
}

fn unwrap<'a>(_: &mut Budget, a: &[Value<'a>]) -> Outcome<Value<'a>> {
    Ok(Value::list(a[0].items()?.iter().filter_map(|item| item.inner().transpose()).collect::<Outcome<_>>()?))
}
