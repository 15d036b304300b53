//! The functions and operators: CEL's own, and those that Kubernetes adds.

mod convert;
mod formats;
mod lists;
mod network;
mod operators;
mod print;
mod quantity;
mod strings;
mod time;
mod versions;

pub use print::show;
pub use time::{duration, timestamp};

use super::{Budget, Outcome, Type, Value};
use crate::lang::go;
use crate::lang::go::semver::Version;
use crate::lang::go::url::Url;

type Run = for<'a> fn(&mut Budget, &[Value<'a>]) -> Outcome<Value<'a>>;

/// One overload. It is run only with known arguments of its types, and those are paid for.
#[derive(Debug)]
pub struct Function {
    pub name: &'static str,
    pub is_method: bool,
    /// A method's receiver comes first.
    parameters: &'static [Type],
    pub result: Type,
    pub run: Run,
}

/// A value that only its library's functions can look into.
#[derive(Debug, PartialEq)]
pub enum Opaque {
    Quantity(quantity::Quantity),
    Url(Url),
    Ip(std::net::IpAddr),
    Cidr(ipnet::IpNet),
    Semver(Version),
    Format(&'static str),
}

const fn function(name: &'static str, parameters: &'static [Type], result: Type, run: Run) -> Function {
    Function { name, is_method: false, parameters, result, run }
}

const fn method(name: &'static str, parameters: &'static [Type], result: Type, run: Run) -> Function {
    Function { name, is_method: true, parameters, result, run }
}

const LIBRARIES: &[&[Function]] = &[
    operators::FUNCTIONS,
    convert::FUNCTIONS,
    strings::FUNCTIONS,
    lists::FUNCTIONS,
    time::FUNCTIONS,
    quantity::FUNCTIONS,
    network::FUNCTIONS,
    versions::FUNCTIONS,
    formats::FUNCTIONS,
];

pub fn all() -> impl Iterator<Item = &'static Function> {
    LIBRARIES.iter().copied().flatten()
}

pub fn named(name: &str) -> impl Iterator<Item = &'static Function> {
    all().filter(move |function| function.name == name)
}

impl Function {
    /// Whether expressions of these types may give arguments that it takes.
    pub fn admits(&self, kinds: impl ExactSizeIterator<Item = Type>) -> bool {
        kinds.len() == self.parameters.len() && kinds.zip(self.parameters).all(|(kind, wanted)| wanted.admits(kind))
    }

    pub fn takes(&self, values: &[Value]) -> bool {
        values.iter().zip(self.parameters).all(|(value, wanted)| *wanted == Type::Dyn || *wanted == value.kind())
    }
}

/// The message for a call that fits no overload.
pub fn mismatch(name: &str, is_method: bool, kinds: &[Type]) -> String {
    let kinds: Vec<&str> = kinds.iter().map(|kind| kind.name()).collect();
    let call = match &kinds[..] {
        [receiver, rest @ ..] if is_method => format!("{receiver}.{name}({})", rest.join(", ")),
        [left, right] if name == "in" || !name.starts_with(char::is_alphabetic) => format!("{left} {name} {right}"),
        _ => format!("{name}({})", kinds.join(", ")),
    };
    format!("no such overload: {call}")
}

/// What the server checks of a literal argument while it compiles.
pub fn refuses_literal(function: &str, text: &str) -> Option<&'static str> {
    match function {
        "matches" | "find" | "findAll" => go::regex::compile(text).is_none().then_some(strings::BAD_PATTERN),
        "duration" => duration(text).is_none().then_some(time::BAD_DURATION),
        "timestamp" => timestamp(text).is_none().then_some(time::BAD_TIMESTAMP),
        _ => None,
    }
}

impl Opaque {
    pub fn kind(&self) -> Type {
        match self {
            Opaque::Quantity(_) => Type::Quantity,
            Opaque::Url(_) => Type::Url,
            Opaque::Ip(_) => Type::Ip,
            Opaque::Cidr(_) => Type::Cidr,
            Opaque::Semver(_) => Type::Semver,
            Opaque::Format(_) => Type::Format,
        }
    }

    pub fn bulk(&self) -> usize {
        match self {
            Opaque::Url(url) => (url.host.len() + url.escaped_path.len() + url.query.len()) / 16,
            Opaque::Semver(version) => version.prerelease.len() / 16,
            _ => 0,
        }
    }
}

/// What an argument of one opaque type holds.
macro_rules! opaque {
    ($variant:ident, $value:expr) => {
        match &$value {
            Value::Opaque(opaque) if let Opaque::$variant(inner) = &**opaque => inner,
            _ => return Err("no such overload".into()),
        }
    };
}
use opaque;
