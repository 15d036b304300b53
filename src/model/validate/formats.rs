//! Strings with a syntax of their own: Go types that decode themselves, and the formats that a CRD may name.

use std::net::Ipv6Addr;

use super::types::integer;
use super::walk::Walk;
use super::{SchemaErrorKind, is_unknown};
use crate::base::base64;
use crate::base::diagnostic::{Fix, Safety};
use crate::base::yaml::{Entry, Node, Scalar};
use crate::kube::quantity::Quantity;
use crate::kube::schema::{Dialect, Schema};
use crate::lang::go;

const TIME: &str = "a time such as 2030-01-31T12:00:00Z";

impl Walk<'_> {
    /// The `apiVersion` or `kind` of an object inside another.
    pub(super) fn check_embedded_type(&mut self, Entry { key, value, key_span }: &Entry) {
        let text = value.as_scalar().filter(|scalar| scalar.is_text()).map_or("", |scalar| &scalar.text);
        let (fits, wanted) = match key.as_str() {
            "kind" => (matches("^[A-Za-z]([-A-Za-z0-9]{0,61}[A-Za-z0-9])?$", text), "the name of a kind"),
            _ => (!text.is_empty() && text.matches('/').count() < 2, "of the form GROUP/VERSION"),
        };
        if !fits && !is_unknown(value) {
            self.report(SchemaErrorKind::InvalidValue, |walk| {
                walk.error(*key_span, &format!("has a `{key}` that is not {wanted}"))
            });
        }
    }

    pub(super) fn check_format(&mut self, node: &Node, schema: &Schema) {
        let Some(scalar) = node.as_scalar().filter(|_| !schema.format.is_empty()) else { return };
        let judged = match schema.dialect {
            Dialect::Go => of_go(&schema.format, scalar),
            _ if scalar.is_text() => of_definition(&schema.format, &scalar.canonical()),
            _ => None,
        };
        let Some((false, wanted)) = judged else { return };
        if is_unknown(node) {
            return;
        }
        self.report(SchemaErrorKind::InvalidValue, |walk| {
            // The server counts a wrong format as a wrong type.
            walk.blocks_rules = true;
            let finding = walk.refusal(node, &format!("be {wanted}"));
            match (schema.format.as_str(), walk.public(node).and_then(meant_quantity)) {
                ("quantity", Some(meant)) => {
                    let fix = Fix::rename(Safety::Unsafe, node.span, &scalar.text, &meant);
                    finding.help(format!("did you mean `{meant}`?")).fix(fix)
                }
                ("quantity", None) => finding.help("the suffixes are m, k, M, G, T, P, E and Ki, Mi, Gi, Ti, Pi, Ei"),
                ("byte", _) if walk.subject.is_secret() => {
                    finding.help("encode it with its `=` padding, or put the plain text under `stringData`")
                }
                _ => finding,
            }
        });
    }
}

/// Whether the value fits, and what would.
fn of_go(format: &str, scalar: &Scalar) -> Option<(bool, &'static str)> {
    if format == "int32" {
        return Some((i32::try_from(integer(scalar)?).is_ok(), "between -2147483648 and 2147483647"));
    }
    let text = Some(scalar).filter(|scalar| scalar.is_text())?.canonical();
    Some(match format {
        // The server trims the JSON, in which only spaces are not escaped.
        "quantity" => (Quantity::parse(text.trim_matches(' ')).is_some(), "a quantity such as 250m or 128Mi"),
        "byte" => (base64::is_valid(&text.replace(['\r', '\n'], "")), "base64"),
        "time" => (is_time(&text), TIME),
        "micro-time" => {
            let digits = text.split_once('.').map(|(_, rest)| rest.bytes().take_while(u8::is_ascii_digit).count());
            (is_time(&text) && digits == Some(6), "a time such as 2030-01-31T12:00:00.000000Z")
        }
        _ => return None,
    })
}

/// The server passes over a format that it does not know.
fn of_definition(format: &str, text: &str) -> Option<(bool, &'static str)> {
    let matches = |pattern: &str| matches(pattern, text);
    let is_uuid = |version: &str, variant: &str| {
        matches(&format!(
            "(?i)^[0-9a-f]{{8}}-?[0-9a-f]{{4}}-?{version}[0-9a-f]{{3}}-?{variant}[0-9a-f]{{3}}-?[0-9a-f]{{12}}$"
        ))
    };
    Some(match format.replace('-', "").as_str() {
        "byte" => (!text.is_empty() && base64::is_valid(text), "base64"),
        "date" => (text.len() == 10 && is_time(&format!("{text}T00:00:00Z")), "a date such as 2030-01-31"),
        "datetime" => (is_time(&text.to_ascii_uppercase()), TIME),
        "duration" => (is_duration(text), "a duration such as 1h30m"),
        "ipv4" => (address_bits(text).is_some() && text.contains('.'), "an IPv4 address"),
        "ipv6" => (text.parse::<Ipv6Addr>().is_ok(), "an IPv6 address"),
        "cidr" => {
            let fits =
                |(address, bits): (&str, &str)| bits.parse().is_ok_and(|bits: u8| Some(bits) <= address_bits(address));
            (text.split_once('/').is_some_and(fits), "a subnet such as 10.0.0.0/8")
        }
        "uri" => (text.starts_with('/') || matches(r"^(\*$|[A-Za-z][A-Za-z0-9+.-]*:)"), "a URI or an absolute path"),
        "email" => {
            (text.rsplit_once('@').is_some_and(|(name, host)| !name.is_empty() && !host.is_empty()), "an email address")
        }
        "hostname" => {
            let is_allowed = |c: char| c.is_alphanumeric() || !c.is_ascii() || "-$+<=>^`|~".contains(c);
            let is_label = |label: &str| {
                (1..=63).contains(&label.len()) && label.chars().all(is_allowed) && !label.starts_with('-')
            };
            let has_domain = match text.rsplit_once('.') {
                Some((_, last)) => last.len() > 1 && last.chars().all(char::is_alphabetic),
                None => !text.chars().skip(2).any(|c| c == '-'),
            };
            (text.len() <= 255 && text.split('.').all(is_label) && has_domain, "a host name")
        }
        "mac" => {
            let pattern = r"(?i)^([0-9a-f]{2}([:-][0-9a-f]{2}){5,19}|[0-9a-f]{4}(\.[0-9a-f]{4}){2,9}|[0-9a-f]{12})$";
            (matches(pattern), "a MAC address")
        }
        "uuid" => (is_uuid("[0-9a-f]", "[0-9a-f]"), "a UUID"),
        "uuid3" => (is_uuid("3", "[0-9a-f]"), "a UUID of version 3"),
        "uuid4" => (is_uuid("4", "[89ab]"), "a UUID of version 4"),
        "uuid5" => (is_uuid("5", "[89ab]"), "a UUID of version 5"),
        "bsonobjectid" => (matches("^[0-9a-fA-F]{24}$"), "24 hexadecimal digits"),
        "hexcolor" => (matches("^#?([0-9a-fA-F]{3}){1,2}$"), "a colour such as #ff8800"),
        _ => return None,
    })
}

pub(super) fn is_known(format: &str) -> bool {
    of_definition(format, "").is_some()
}

fn matches(pattern: &str, text: &str) -> bool {
    go::regex::compile(pattern).is_none_or(|regex| regex.is_match(text))
}

/// RFC 3339.
fn is_time(text: &str) -> bool {
    crate::lang::cel::timestamp(text).is_some()
}

/// Beyond Go's syntax, the server takes any text in which a number has a unit, up to weeks.
fn is_duration(text: &str) -> bool {
    let short = ["ns", "us", "µs", "μs", "ms", "s", "m", "h", "hr", "d", "w", "wk"];
    let long = ["nano", "micro", "milli", "sec", "min", "hour", "day", "week"];
    let is_unit = |rest: &str| {
        let unit = rest.trim_start().split(|c: char| !c.is_alphabetic()).next().unwrap_or("").to_lowercase();
        short.contains(&unit.as_str()) || long.iter().any(|start| unit.starts_with(start))
    };
    text.trim_start_matches(['+', '-']) == "0" || text.split(|c: char| c.is_ascii_digit()).skip(1).any(is_unit)
}

/// 32 or 128. Unlike Rust, the server allows leading zeros.
fn address_bits(text: &str) -> Option<u8> {
    let is_byte = |part: &str| !part.starts_with('+') && part.parse::<u8>().is_ok();
    let is_v4 = text.split('.').count() == 4 && text.split('.').all(is_byte);
    if is_v4 { Some(32) } else { text.parse::<Ipv6Addr>().ok().map(|_| 128) }
}

/// `512Mi` for `512MB`, `512mi` or `512 Mi`.
fn meant_quantity(text: &str) -> Option<String> {
    let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.')?);
    let unit = unit.trim().to_uppercase();
    let letter = unit.trim_end_matches('B').trim_end_matches('I');
    let is_cpu = text.trim_end().ends_with(" m");
    let meant = if is_cpu { format!("{number}m") } else { format!("{number}{letter}i") };
    (!number.is_empty() && Quantity::parse(&meant).is_some()).then_some(meant)
}
