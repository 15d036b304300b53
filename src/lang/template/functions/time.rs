//! Sprig's functions for dates and durations, and the methods of a time.

use super::{Function, function};
use crate::lang::go::duration::{self, DAY, HOUR, MICROSECOND, MILLISECOND, MINUTE, SECOND};
use crate::lang::go::time::Time;
use crate::lang::template::failure::Outcome;
use crate::lang::template::value::Object;
use crate::lang::template::{Data, Machine, Value};

pub const FUNCTIONS: &[Function] = &[
    function("now", "", |m, _| wrap(m.stand_ins.now())),
    function("date", "sv", |m, a| date(m, a[0].str(), &a[1], "UTC")),
    function("dateInZone date_in_zone", "svs", |m, a| date(m, a[0].str(), &a[1], a[2].str())),
    function("htmlDate", "v", |m, a| date(m, "2006-01-02", &a[0], "UTC")),
    function("htmlDateInZone", "vs", |m, a| date(m, "2006-01-02", &a[0], a[1].str())),
    function("toDate", "ss", |_, a| wrap(Time::parse(a[0].str(), a[1].str()).unwrap_or(Time::ZERO))),
    function("mustToDate", "ss", |_, a| {
        wrap(Time::parse(a[0].str(), a[1].str()).ok_or("a date does not fit its layout")?)
    }),
    function("dateModify date_modify", "st", |_, a| wrap(time(&a[1]).add(duration::parse(a[0].str()).unwrap_or(0)))),
    function("mustDateModify must_date_modify", "st", |_, a| {
        wrap(time(&a[1]).add(duration::parse(a[0].str()).ok_or("a value is not a duration such as 1h30m")?))
    }),
    function("unixEpoch", "t", |_, a| Ok(time(&a[0]).nanoseconds.div_euclid(SECOND).to_string().into())),
    function("ago", "v", |m, a| {
        Ok(duration::format_seconds((m.stand_ins.now().nanoseconds - moment(m, &a[0]).nanoseconds) / SECOND).into())
    }),
    function("duration", "v", |_, a| match &a[0].data {
        Data::Int64(seconds) => Ok(duration::format_seconds((*seconds).into()).into()),
        _ => Ok(duration::format_seconds(a[0].str().parse::<i64>().unwrap_or(0).into()).into()),
    }),
    function("durationRound", "v", |m, a| {
        let size = match (&a[0].data, a[0].as_object()) {
            (Data::Int64(nanoseconds), _) => i128::from(*nanoseconds),
            (_, Some(Object::Time(time))) => m.stand_ins.now().nanoseconds - time.nanoseconds,
            _ => duration::parse(a[0].str()).unwrap_or(0),
        };
        let units = [(365 * DAY, "y"), (30 * DAY, "mo"), (DAY, "d"), (HOUR, "h"), (MINUTE, "m"), (SECOND, "s")];
        let largest = units.iter().find(|(unit, _)| size.abs() > *unit);
        Ok(largest.map_or("0s".to_owned(), |(unit, name)| format!("{}{name}", size.abs() / unit)).into())
    }),
];

pub const METHODS: &[Function] = &[
    function("Format", "s", |_, a| Ok(time(&a[0]).format(a[1].str()).into())),
    function("String", "", |_, a| Ok(a[0].stringified())),
    function("UTC", "", |_, a| wrap(time(&a[0]).with_offset(0))),
    function("Local", "", |_, a| wrap(time(&a[0]).with_offset(0))),
    function("Unix", "", |_, a| since_1970(a, SECOND)),
    function("UnixMilli", "", |_, a| since_1970(a, MILLISECOND)),
    function("UnixMicro", "", |_, a| since_1970(a, MICROSECOND)),
    function("UnixNano", "", |_, a| since_1970(a, 1)),
    function("Year", "", |_, a| int(time(&a[0]).civil().year)),
    function("Month", "", |_, a| Ok(time(&a[0]).format("January").into())),
    function("Weekday", "", |_, a| Ok(time(&a[0]).format("Monday").into())),
    function("Day", "", |_, a| int(time(&a[0]).civil().day)),
    function("YearDay", "", |_, a| int(time(&a[0]).civil().day_of_year)),
    function("Hour", "", |_, a| int(time(&a[0]).civil().hour)),
    function("Minute", "", |_, a| int(time(&a[0]).civil().minute)),
    function("Second", "", |_, a| int(time(&a[0]).civil().second)),
    function("Nanosecond", "", |_, a| int(time(&a[0]).civil().nanosecond)),
    function("IsZero", "", |_, a| Ok((time(&a[0]).nanoseconds == Time::ZERO.nanoseconds).into())),
    function("Before", "t", |_, a| Ok((time(&a[0]).nanoseconds < time(&a[1]).nanoseconds).into())),
    function("After", "t", |_, a| Ok((time(&a[0]).nanoseconds > time(&a[1]).nanoseconds).into())),
    function("Equal", "t", |_, a| Ok((time(&a[0]).nanoseconds == time(&a[1]).nanoseconds).into())),
    function("Add", "i", |_, a| wrap(time(&a[0]).add(a[1].int().into()))),
    function("AddDate", "iii", |_, a| {
        wrap(time(&a[0]).add_date(a[1].int() as i32, a[2].int() as i32, a[3].int() as i32))
    }),
];

fn wrap(time: Time) -> Outcome<Value> {
    i64::try_from(time.nanoseconds / SECOND).map_err(|_| "a time lies too far off")?;
    Ok(Object::Time(time).into())
}

fn time(value: &Value) -> Time {
    if let Some(Object::Time(time)) = value.as_object() { *time } else { Time::ZERO }
}

fn since_1970(a: &[Value], unit: i128) -> Outcome<Value> {
    Ok(Data::Int64(time(&a[0]).nanoseconds.div_euclid(unit) as i64).into())
}

fn int(number: i64) -> Outcome<Value> {
    Ok(Data::Int(number).into())
}

/// Sprig takes the present for all but a time or an integer.
fn moment(m: &mut Machine, value: &Value) -> Time {
    match value.as_object() {
        Some(Object::Time(time)) => *time,
        _ => value.as_int().map_or_else(|| m.stand_ins.now(), Time::from_unix),
    }
}

/// Formats a time. UTC stands in for every named zone.
fn date(m: &mut Machine, layout: &str, value: &Value, zone: &str) -> Outcome<Value> {
    m.spend(layout.len())?;
    m.stand_ins.used |= !matches!(zone, "" | "UTC" | "Local");
    Ok(moment(m, value).with_offset(0).format(layout).into())
}
