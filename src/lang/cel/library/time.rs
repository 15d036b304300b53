//! Timestamps and durations.

use super::convert::same;
use super::{Function, function, method};
use crate::lang::cel::Type::{Duration, Int, String, Timestamp};
use crate::lang::cel::{Budget, Error, Outcome, Value};
use crate::lang::go::duration::{self, HOUR, MILLISECOND, MINUTE, SECOND};
use crate::lang::go::time::{Civil, RFC3339, Time};

pub const BAD_DURATION: &str = "the string is not a duration such as 1h30m";
pub const BAD_TIMESTAMP: &str = "the string is not a timestamp such as 2030-01-31T12:00:00Z";

/// A part of a timestamp, in UTC or in a zone.
macro_rules! functions {
    ($($name:literal => $part:expr,)* ; $($other:expr,)*) => {
        &[$(method($name, &[Timestamp], Int, |_, a| Ok(Value::Int($part(local(a)?)))),
            method($name, &[Timestamp, String], Int, |_, a| Ok(Value::Int($part(local(a)?)))),)* $($other,)*]
    };
}

pub const FUNCTIONS: &[Function] = functions![
    "getFullYear" => |clock: Civil| clock.year,
    "getMonth" => |clock: Civil| clock.month - 1,
    "getDate" => |clock: Civil| clock.day,
    "getDayOfMonth" => |clock: Civil| clock.day - 1,
    "getDayOfYear" => |clock: Civil| clock.day_of_year - 1,
    "getDayOfWeek" => |clock: Civil| clock.weekday,
    "getHours" => |clock: Civil| clock.hour,
    "getMinutes" => |clock: Civil| clock.minute,
    "getSeconds" => |clock: Civil| clock.second,
    "getMilliseconds" => |clock: Civil| clock.nanosecond / 1_000_000,
    ;
    method("getHours", &[Duration], Int, count::<HOUR>),
    method("getMinutes", &[Duration], Int, count::<MINUTE>),
    method("getSeconds", &[Duration], Int, count::<SECOND>),
    method("getMilliseconds", &[Duration], Int, count::<MILLISECOND>),
    function("duration", &[Duration], Duration, same),
    function("duration", &[String], Duration, |_, a| duration(a[0].str()).ok_or(BAD_DURATION.into())),
    function("timestamp", &[Timestamp], Timestamp, same),
    function("timestamp", &[String], Timestamp, |_, a| timestamp(a[0].str()).ok_or(BAD_TIMESTAMP.into())),
    function("timestamp", &[Int], Timestamp, |_, a| at(a[0].wide() * SECOND, 0).ok_or("timestamp overflow".into())),
];

pub fn duration<'a>(text: &str) -> Option<Value<'a>> {
    Some(Value::Duration(duration::parse(text)?.try_into().ok()?))
}

pub fn timestamp<'a>(text: &str) -> Option<Value<'a>> {
    Time::parse(RFC3339, text).and_then(|time| at(time.nanoseconds, time.offset as i32))
}

/// None outside the years 1 to 9999.
pub fn at<'a>(nanoseconds: i128, offset: i32) -> Option<Value<'a>> {
    let seconds = Some(nanoseconds.div_euclid(SECOND)).filter(|it| (-62_135_596_800..253_402_300_800).contains(it))?;
    Some(Value::Timestamp(seconds as i64, nanoseconds.rem_euclid(SECOND) as u32, offset))
}

pub fn of(value: &Value) -> Time {
    let offset = if let Value::Timestamp(_, _, offset) = value { i64::from(*offset) } else { 0 };
    Time { nanoseconds: value.wide(), offset }
}

fn count<'a, const UNIT: i128>(_: &mut Budget, a: &[Value<'a>]) -> Outcome<Value<'a>> {
    Ok(Value::Int((a[0].wide() / UNIT) as i64))
}

/// What a clock shows at a timestamp, in the zone that the optional second argument gives.
fn local(a: &[Value]) -> Outcome<Civil> {
    let zone = a.get(1).map_or("UTC", Value::str);
    let minutes = match zone.split_once(':').map(|(hours, minutes)| (hours.parse::<i16>(), minutes.parse::<u8>())) {
        Some((Ok(hours), Ok(minutes))) => {
            i128::from(hours) * 60 + i128::from(minutes) * if zone.starts_with('-') { -1 } else { 1 }
        }
        Some(_) => return Err("the time zone is not an offset such as +01:00".into()),
        None if matches!(zone, "" | "UTC") => 0,
        None => return Err(Error::Unsupported("a table of time zones")),
    };
    Ok(Time { nanoseconds: a[0].wide() + minutes * MINUTE, offset: 0 }.civil())
}
