//! Sprig's arithmetic. It takes anything for a number, and 0 for what it cannot read.

use rust_decimal::{Decimal, RoundingStrategy};

use super::{Function, function};
use crate::lang::go::literal;
use crate::lang::template::failure::{Outcome, broken};
use crate::lang::template::{Data, ListKind, Machine, Value};

pub const FUNCTIONS: &[Function] = &[
    function("int", "a", |_, a| Ok(Data::Int(to_int(&a[0])).into())),
    function("int64", "a", |_, a| int64(to_int(&a[0]))),
    function("float64", "a", |_, a| Ok(to_float(&a[0]).into())),
    function("atoi", "s", |_, a| Ok(Data::Int(a[0].str().parse().unwrap_or(0)).into())),
    function("toDecimal", "a", |_, a| int64(i64::from_str_radix(&a[0].show(), 8).unwrap_or(0))),
    function("add1", "a", |_, a| int64(to_int(&a[0]).wrapping_add(1))),
    function("add", "a*", |_, a| integers(a, i64::wrapping_add)),
    function("sub", "aa", |_, a| integers(a, i64::wrapping_sub)),
    function("mul", "aa*", |_, a| integers(a, i64::wrapping_mul)),
    function("div", "aa", |_, a| if to_int(&a[1]) == 0 { by_zero() } else { integers(a, i64::wrapping_div) }),
    function("mod", "aa", |_, a| if to_int(&a[1]) == 0 { by_zero() } else { integers(a, i64::wrapping_rem) }),
    function("max biggest", "aa*", |_, a| integers(a, i64::max)),
    function("min", "aa*", |_, a| integers(a, i64::min)),
    function("add1f", "a", |_, a| decimals(&[a[0].clone(), 1.0.into()], Decimal::checked_add, |a, b| a + b)),
    function("addf", "a*", |_, a| decimals(a, Decimal::checked_add, |a, b| a + b)),
    function("subf", "aa*", |_, a| decimals(a, Decimal::checked_sub, |a, b| a - b)),
    function("mulf", "aa*", |_, a| decimals(a, Decimal::checked_mul, |a, b| a * b)),
    function("divf", "aa*", |_, a| {
        let divide =
            |a: Decimal, b| Some(a.checked_div(b)?.round_dp_with_strategy(16, RoundingStrategy::MidpointAwayFromZero));
        if a[1..].iter().any(|divisor| to_float(divisor) == 0.0) {
            by_zero()
        } else {
            decimals(a, divide, |a, b| a / b)
        }
    }),
    function("maxf", "aa*", |_, a| Ok(a.iter().map(to_float).fold(f64::NEG_INFINITY, f64::max).into())),
    function("minf", "aa*", |_, a| Ok(a.iter().map(to_float).fold(f64::INFINITY, f64::min).into())),
    function("floor", "a", |_, a| Ok(to_float(&a[0]).floor().into())),
    function("ceil", "a", |_, a| Ok(to_float(&a[0]).ceil().into())),
    function("round", "aif*", |_, a| {
        let scale = 10f64.powf(a[1].int() as f64);
        let scaled = to_float(&a[0]) * scale;
        Ok((if scaled.fract() >= a.get(2).map_or(0.5, to_float) { scaled.ceil() } else { scaled.floor() } / scale)
            .into())
    }),
    function("until", "i", |m, a| Ok(Value::list(ListKind::Ints, count(m, 0, a[0].int(), a[0].int().signum())?))),
    function("untilStep", "iii", |m, a| Ok(Value::list(ListKind::Ints, count(m, a[0].int(), a[1].int(), a[2].int())?))),
    function("seq", "i*", |m, a| {
        let (start, step, end) = match a {
            [end] => (1, None, end.int()),
            [start, end] => (start.int(), None, end.int()),
            [start, step, end] => (start.int(), Some(step.int()), end.int()),
            _ => return Ok("".into()),
        };
        let direction = if end < start { -1 } else { 1 };
        let numbers = count(m, start, end.saturating_add(direction), step.unwrap_or(direction))?;
        Ok(numbers.map(|number| number.int().to_string()).collect::<Vec<_>>().join(" ").into())
    }),
];

pub fn to_int(value: &Value) -> i64 {
    match &value.data {
        Data::Int(int) | Data::Int64(int) => *int,
        Data::Float(float) => *float as i64,
        Data::Bool(value) => i64::from(*value),
        Data::Str(text) => {
            // "2.0" is 2, "2.5" is 0, and "010" is 8.
            let whole = text.text.trim_end_matches('0').strip_suffix('.').filter(|_| text.text.ends_with('0'));
            literal::parse_int(whole.unwrap_or(&text.text)).unwrap_or(0)
        }
        _ => 0,
    }
}

fn to_float(value: &Value) -> f64 {
    match &value.data {
        Data::Float(float) => *float,
        Data::Str(text) => text.text.replace('_', "").parse().unwrap_or(0.0),
        _ => to_int(value) as f64,
    }
}

fn int64(int: i64) -> Outcome<Value> {
    Ok(Data::Int64(int).into())
}

fn by_zero() -> Outcome<Value> {
    broken("a number is divided by zero")
}

fn integers(values: &[Value], operation: fn(i64, i64) -> i64) -> Outcome<Value> {
    int64(values.iter().map(to_int).reduce(operation).unwrap_or(0))
}

/// Sprig computes in decimal, so that 0.1 + 0.2 is 0.3. Floats serve for what 28 digits cannot hold.
fn decimals(
    values: &[Value],
    exact: fn(Decimal, Decimal) -> Option<Decimal>,
    rough: fn(f64, f64) -> f64,
) -> Outcome<Value> {
    let floats = values.iter().map(to_float);
    let decimals = floats.clone().map(|float| Decimal::from_str_exact(&float.to_string()).ok());
    let result =
        decimals.reduce(|a, b| exact(a?, b?)).flatten().and_then(|result| result.normalize().to_string().parse().ok());
    Ok(result.or_else(|| floats.reduce(rough)).unwrap_or(0.0).into())
}

fn count(m: &mut Machine, start: i64, stop: i64, step: i64) -> Outcome<impl Iterator<Item = Value> + use<>> {
    let is_on_the_way = step != 0 && (stop < start) == (step < 0);
    let length = if is_on_the_way { start.abs_diff(stop).div_ceil(step.unsigned_abs()) } else { 0 };
    m.spend((length as usize).saturating_mul(3))?;
    Ok((0..length as i64).map(move |index| Data::Int(start.wrapping_add(index.wrapping_mul(step))).into()))
}
