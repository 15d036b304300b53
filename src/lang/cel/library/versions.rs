//! Semantic versions.

use super::{Function, Opaque, function, method, opaque};
use crate::lang::cel::Type::{Bool, Int, Semver, String};
use crate::lang::cel::{Budget, Outcome, Value};
use crate::lang::go::semver::Version;

pub const FUNCTIONS: &[Function] = &[
    function("semver", &[String], Semver, semver),
    function("semver", &[String, Bool], Semver, semver),
    function("isSemver", &[String], Bool, |budget, a| Ok(semver(budget, a).is_ok().into())),
    function("isSemver", &[String, Bool], Bool, |budget, a| Ok(semver(budget, a).is_ok().into())),
    method("major", &[Semver], Int, |_, a| Ok(Value::Int(opaque!(Semver, a[0]).major as i64))),
    method("minor", &[Semver], Int, |_, a| Ok(Value::Int(opaque!(Semver, a[0]).minor as i64))),
    method("patch", &[Semver], Int, |_, a| Ok(Value::Int(opaque!(Semver, a[0]).patch as i64))),
    method("isLessThan", &[Semver, Semver], Bool, |_, a| Ok((compare(a)? < 0).into())),
    method("isGreaterThan", &[Semver, Semver], Bool, |_, a| Ok((compare(a)? > 0).into())),
    method("compareTo", &[Semver, Semver], Int, |_, a| compare(a).map(Value::Int)),
];

/// With `true` as the second argument, it takes a `v`, leading zeros and missing numbers.
fn semver<'a>(_: &mut Budget, a: &[Value<'a>]) -> Outcome<Value<'a>> {
    let text = a[0].str();
    let is_short_with_suffix = text.find(['-', '+']).is_some_and(|at| text[..at].matches('.').count() < 2);
    let is_lenient = matches!(a.get(1), Some(Value::Bool(true))) && !is_short_with_suffix;
    let version = Version::parse(text).filter(|version| is_lenient || version.to_string() == text);
    Ok(Opaque::Semver(version.ok_or("the string is not a version such as 1.2.3")?).into())
}

fn compare(a: &[Value]) -> Outcome<i64> {
    Ok(opaque!(Semver, a[0]).cmp(opaque!(Semver, a[1])) as i64)
}
