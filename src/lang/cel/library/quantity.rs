//! Quantities such as `500m` and `2Gi`.

use super::{Function, Opaque, function, method, opaque};
use crate::kube::quantity;
use crate::lang::cel::Type::{self, Bool, Double, Int, String};
use crate::lang::cel::{Error, Outcome, Value};

#[derive(Clone, Copy, Debug)]
pub struct Quantity {
    billionths: i128,
    /// The server goes by how it is written: `1000m` is no integer to it, and neither is `1.5Gi`.
    is_integer: bool,
}

const ONE: i128 = quantity::Quantity::ONE.0;
const TOO_LARGE: Error = Error::Unsupported("arithmetic on quantities above 1e29");
const TWO: &[Type] = &[Type::Quantity, Type::Quantity];

pub const FUNCTIONS: &[Function] = &[
    function("quantity", &[String], Type::Quantity, |_, a| Ok(Opaque::Quantity(parse(a[0].str())?).into())),
    function("isQuantity", &[String], Bool, |_, a| Ok(parse(a[0].str()).is_ok().into())),
    function("sign", &[Type::Quantity], Int, |_, a| Ok(Value::Int(of(&a[0])?.billionths.signum() as i64))),
    method("isInteger", &[Type::Quantity], Bool, |_, a| Ok(of(&a[0])?.integer().is_some().into())),
    method("asInteger", &[Type::Quantity], Int, |_, a| {
        Ok(Value::Int(of(&a[0])?.integer().ok_or("the quantity cannot be converted to an integer")?))
    }),
    method("asApproximateFloat", &[Type::Quantity], Double, |_, a| {
        Ok(Value::Double(of(&a[0])?.billionths as f64 / ONE as f64))
    }),
    method("isLessThan", TWO, Bool, |_, a| Ok((compare(a)? < 0).into())),
    method("isGreaterThan", TWO, Bool, |_, a| Ok((compare(a)? > 0).into())),
    method("compareTo", TWO, Int, |_, a| compare(a).map(Value::Int)),
    method("add", TWO, Type::Quantity, |_, a| combine(a, i128::checked_add)),
    method("add", &[Type::Quantity, Int], Type::Quantity, |_, a| combine(a, i128::checked_add)),
    method("sub", TWO, Type::Quantity, |_, a| combine(a, i128::checked_sub)),
    method("sub", &[Type::Quantity, Int], Type::Quantity, |_, a| combine(a, i128::checked_sub)),
];

impl Quantity {
    fn integer(self) -> Option<i64> {
        (self.billionths / ONE).try_into().ok().filter(|_| self.is_integer)
    }
}

impl PartialEq for Quantity {
    fn eq(&self, other: &Quantity) -> bool {
        self.billionths == other.billionths
    }
}

fn of(value: &Value) -> Outcome<Quantity> {
    if let Value::Int(int) = value {
        return Ok(Quantity { billionths: i128::from(*int) * ONE, is_integer: true });
    }
    Ok(*opaque!(Quantity, *value))
}

fn compare(a: &[Value]) -> Outcome<i64> {
    Ok(of(&a[0])?.billionths.cmp(&of(&a[1])?.billionths) as i64)
}

fn combine<'a>(a: &[Value], operation: fn(i128, i128) -> Option<i128>) -> Outcome<Value<'a>> {
    let first = of(&a[0])?;
    let second = of(&a[1])?;
    let billionths = operation(first.billionths, second.billionths).ok_or(TOO_LARGE)?;
    Ok(Opaque::Quantity(Quantity { billionths, is_integer: first.is_integer && second.is_integer }).into())
}

fn parse(text: &str) -> Outcome<Quantity> {
    let billionths = quantity::Quantity::parse(text).ok_or("the string is not a quantity such as 500m or 2Gi")?.0;
    let unsigned = text.trim_start_matches(['+', '-', '0']);
    let (number, suffix) = unsigned.split_at(unsigned.find(char::is_alphabetic).unwrap_or(unsigned.len()));
    let digits = number.replace('.', "").len();
    let decimals = number.split_once('.').map_or(0, |(_, it)| it.len());
    let is_integer = match ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"].iter().position(|known| *known == suffix) {
        Some(step) => decimals == 0 && digits + 3 * step <= 11,
        None => {
            let unit = quantity::Quantity::parse(&format!("1{suffix}")).map_or(0, |unit| unit.0);
            digits <= 18 && unit >= ONE * 10_i128.pow(decimals as u32)
        }
    };
    Ok(Quantity { billionths, is_integer })
}
