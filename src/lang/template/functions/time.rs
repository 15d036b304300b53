//! Sprig's functions for dates and durations, and the methods of a time.

use super::calendar::SECOND;
use super::{Function, Time, function};
use crate::lang::template::failure::Outcome;
use crate::lang::template::value::Object;
use crate::lang::template::{Data, Machine, Value};

const MINUTE: i128 = 60 * SECOND;
const HOUR: i128 = 60 * MINUTE;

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
    function("dateModify date_modify", "st", |_, a| wrap(time(&a[1]).add(read_duration(a[0].str()).unwrap_or(0)))),
    function("mustDateModify must_date_modify", "st", |_, a| {
        wrap(time(&a[1]).add(read_duration(a[0].str()).ok_or("a value is not a duration such as 1h30m")?))
    }),
    function("unixEpoch", "t", |_, a| Ok(time(&a[0]).nanoseconds.div_euclid(SECOND).to_string().into())),
    function("ago", "v", |m, a| {
        Ok(duration((m.stand_ins.now().nanoseconds - moment(m, &a[0]).nanoseconds) / SECOND).into())
    }),
    function("duration", "v", |_, a| match &a[0].data {
        Data::Int64(seconds) => Ok(duration((*seconds).into()).into()),
        _ => Ok(duration(a[0].str().parse::<i64>().unwrap_or(0).into()).into()),
    }),
    function("durationRound", "v", |m, a| {
        let size = match (&a[0].data, a[0].as_object()) {
            (Data::Int64(nanoseconds), _) => i128::from(*nanoseconds),
            (_, Some(Object::Time(time))) => m.stand_ins.now().nanoseconds - time.nanoseconds,
            _ => read_duration(a[0].str()).unwrap_or(0),
        };
        let units = [
            (365 * 24 * HOUR, "y"),
            (30 * 24 * HOUR, "mo"),
            (24 * HOUR, "d"),
            (HOUR, "h"),
            (MINUTE, "m"),
            (SECOND, "s"),
        ];
        let largest = units.iter().find(|(unit, _)| size.abs() > *unit);
        Ok(largest.map_or("0s".to_owned(), |(unit, name)| format!("{}{name}", size.abs() / unit)).into())
    }),
];

pub const METHODS: &[Function] = &[
    function("Format", "s", |_, a| Ok(time(&a[0]).format(a[1].str()).into())),
    function("String", "", |_, a| Ok(a[0].stringified())),
    function("UTC", "", |_, a| wrap(Time { offset: 0, ..time(&a[0]) })),
    function("Local", "", |_, a| wrap(Time { offset: 0, ..time(&a[0]) })),
    function("Unix", "", |_, a| since_1970(a, SECOND)),
    function("UnixMilli", "", |_, a| since_1970(a, 1_000_000)),
    function("UnixMicro", "", |_, a| since_1970(a, 1_000)),
    function("UnixNano", "", |_, a| since_1970(a, 1)),
    function("Year", "", |_, a| field(a, 0)),
    function("Month", "", |_, a| Ok(time(&a[0]).format("January").into())),
    function("Weekday", "", |_, a| Ok(time(&a[0]).format("Monday").into())),
    function("Day", "", |_, a| field(a, 2)),
    function("YearDay", "", |_, a| Ok(Data::Int(time(&a[0]).format("002").parse().unwrap_or(0)).into())),
    function("Hour", "", |_, a| field(a, 3)),
    function("Minute", "", |_, a| field(a, 4)),
    function("Second", "", |_, a| field(a, 5)),
    function("Nanosecond", "", |_, a| Ok(Data::Int(time(&a[0]).nanoseconds.rem_euclid(SECOND) as i64).into())),
    function("IsZero", "", |_, a| Ok((time(&a[0]).nanoseconds == Time::ZERO.nanoseconds).into())),
    function("Before", "t", |_, a| Ok((time(&a[0]).nanoseconds < time(&a[1]).nanoseconds).into())),
    function("After", "t", |_, a| Ok((time(&a[0]).nanoseconds > time(&a[1]).nanoseconds).into())),
    function("Equal", "t", |_, a| Ok((time(&a[0]).nanoseconds == time(&a[1]).nanoseconds).into())),
    function("Add", "i", |_, a| wrap(time(&a[0]).add(a[1].int().into()))),
    function("AddDate", "iii", |_, a| wrap(time(&a[0]).add_date([1, 2, 3].map(|index| a[index].int() as i32)))),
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

fn field(a: &[Value], index: usize) -> Outcome<Value> {
    Ok(Data::Int(time(&a[0]).fields()[index]).into())
}

/// Sprig takes the present for all but a time or an integer.
fn moment(m: &mut Machine, value: &Value) -> Time {
    match value.as_object() {
        Some(Object::Time(time)) => *time,
        _ => value.as_int().map_or_else(|| m.stand_ins.now(), Time::from_unix),
    }
}

/// There is no table of zones, so UTC stands in for all of them.
fn date(m: &mut Machine, layout: &str, value: &Value, zone: &str) -> Outcome<Value> {
    m.spend(layout.len())?;
    m.stand_ins.used |= !matches!(zone, "" | "UTC" | "Local");
    Ok(Time { offset: 0, ..moment(m, value) }.format(layout).into())
}

/// Such as `1h0m5s`.
fn duration(seconds: i128) -> String {
    let sign = if seconds < 0 { "-" } else { "" };
    match [seconds.abs() / 3600, seconds.abs() / 60 % 60, seconds.abs() % 60] {
        [0, 0, seconds] => format!("{sign}{seconds}s"),
        [0, minutes, seconds] => format!("{sign}{minutes}m{seconds}s"),
        [hours, minutes, seconds] => format!("{sign}{hours}h{minutes}m{seconds}s"),
    }
}

/// Such as `-1.5h30m`, in nanoseconds.
pub fn read_duration(text: &str) -> Option<i128> {
    let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
    let mut rest = text.strip_prefix(['-', '+']).unwrap_or(text);
    let mut total: i128 = 0;
    while rest != "0" || rest.len() + 1 < text.len() {
        let (number, after) = rest.split_at(rest.find(|c| !is_numeric(c))?);
        let (unit, after) = after.split_at(after.find(is_numeric).unwrap_or(after.len()));
        let unit = match unit {
            "ns" => 1,
            "us" | "µs" | "μs" => 1_000,
            "ms" => 1_000_000,
            "s" => SECOND,
            "m" => MINUTE,
            "h" => HOUR,
            _ => return None,
        };
        total = total.checked_add((number.parse::<f64>().ok()? * unit as f64).round() as i128)?;
        if after.is_empty() {
            break;
        }
        rest = after;
    }
    i64::try_from(total).ok().map(|_| if text.starts_with('-') { -total } else { total })
}
