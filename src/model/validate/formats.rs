//! Values with a syntax of their own: Go types that decode themselves, and a CRD's `format`s.
//!
//! The formats follow kube-openapi's pkg/validation/strfmt/default.go, as Kubernetes 1.34 uses it.

use std::net::Ipv6Addr;

use super::error::{InvalidValue, ValueFormat};
use super::validator::Validator;
use super::{SchemaError, is_unknown};
use crate::base::base64;
use crate::base::source::Span;
use crate::base::yaml::{Entry, Node, Scalar};
use crate::kube::format;
use crate::kube::quantity::Quantity;
use crate::kube::schema::{Dialect, Schema};
use crate::lang::cel;
use crate::lang::go::regex;

const KIND: &str = "^[A-Za-z]([-A-Za-z0-9]{0,61}[A-Za-z0-9])?$";
const MAC: &str = r"(?i)^([0-9a-f]{2}([:-][0-9a-f]{2}){5,19}|[0-9a-f]{4}(\.[0-9a-f]{4}){2,9}|[0-9a-f]{12})$";

impl Validator<'_> {
    /// Checks the `apiVersion` or `kind` of an object inside another. See Kubernetes 1.34's
    /// apiextensions-apiserver/pkg/apiserver/schema/objectmeta/validation.go.
    pub(super) fn check_embedded_type_meta(&mut self, entry: &Entry) {
        let text = entry.value.as_scalar().filter(|scalar| scalar.is_text()).map_or("", |scalar| &scalar.text);
        let error = match entry.key.as_str() {
            "kind" if !matches(KIND, text) => InvalidValue::EmbeddedKind,
            "apiVersion" if text.is_empty() || text.matches('/').count() > 1 => InvalidValue::EmbeddedApiVersion,
            _ => return,
        };
        if is_unknown(&entry.value) {
            self.pass_over(&entry.value, entry.key_span);
        } else {
            self.report(|validator| validator.violation_at(entry.key_span, SchemaError::InvalidValue(error)));
        }
    }

    pub(super) fn check_format(&mut self, node: &Node, schema: &Schema) {
        let Some(scalar) = node.as_scalar().filter(|_| !schema.format.is_empty()) else { return };
        let Some(format) = broken_format(scalar, schema) else { return };
        if is_unknown(node) {
            return self.pass_over(node, Span::NONE);
        }
        self.report(|validator| {
            // The server counts a wrong format as a wrong type.
            validator.blocks_cel_rules = true;
            let value = validator.shown_value(node);
            let error = InvalidValue::Format { value, format, is_in_secret: validator.input.is_secret() };
            validator.violation(SchemaError::InvalidValue(error))
        });
    }
}

/// A whole number that fits into 64 bits. On its way through JSON, `2.0` becomes one.
pub(super) fn integer(scalar: &Scalar) -> Option<i64> {
    i64::try_from(
        scalar
            .as_int()
            .or_else(|| scalar.as_float().filter(|float| float.fract() == 0.0).map(|float| float as i128))?,
    )
    .ok()
}

/// Whether the server checks a format that a CRD names. It ignores those that it does not know.
pub(super) fn is_known(name: &str) -> bool {
    crd_format(name).is_some()
}

/// The schema's format, if the scalar does not have it.
fn broken_format(scalar: &Scalar, schema: &Schema) -> Option<ValueFormat> {
    let is_go = schema.dialect == Dialect::Go;
    let format = if is_go { go_format(&schema.format) } else { crd_format(&schema.format) }?;
    let is_valid = match format {
        ValueFormat::Int32 => i32::try_from(integer(scalar)?).is_ok(),
        _ if !scalar.is_text() => true,
        _ if is_go => go_decodes(format, &scalar.canonical()),
        _ => has_crd_format(format, &scalar.canonical()),
    };
    (!is_valid).then_some(format)
}

fn go_format(name: &str) -> Option<ValueFormat> {
    Some(match name {
        "int32" => ValueFormat::Int32,
        "quantity" => ValueFormat::Quantity,
        "byte" => ValueFormat::Base64,
        "time" => ValueFormat::Time,
        "micro-time" => ValueFormat::MicroTime,
        _ => return None,
    })
}

fn crd_format(name: &str) -> Option<ValueFormat> {
    Some(match name.replace('-', "").as_str() {
        "byte" => ValueFormat::Base64,
        "date" => ValueFormat::Date,
        "datetime" => ValueFormat::Time,
        "duration" => ValueFormat::Duration,
        "ipv4" => ValueFormat::Ipv4,
        "ipv6" => ValueFormat::Ipv6,
        "cidr" => ValueFormat::Cidr,
        "uri" => ValueFormat::Uri,
        "email" => ValueFormat::Email,
        "hostname" => ValueFormat::Hostname,
        "mac" => ValueFormat::Mac,
        "uuid" => ValueFormat::Uuid { version: None },
        "uuid3" => ValueFormat::Uuid { version: Some(3) },
        "uuid4" => ValueFormat::Uuid { version: Some(4) },
        "uuid5" => ValueFormat::Uuid { version: Some(5) },
        "bsonobjectid" => ValueFormat::BsonObjectId,
        "hexcolor" => ValueFormat::HexColor,
        _ => return None,
    })
}

/// Whether the Go type of a built-in field can decode the text.
fn go_decodes(format: ValueFormat, text: &str) -> bool {
    match format {
        // The server trims the JSON, in which only spaces are not escaped. See Kubernetes 1.34's
        // apimachinery/pkg/api/resource/quantity.go.
        ValueFormat::Quantity => Quantity::parse(text.trim_matches(' ')).is_some(),
        ValueFormat::Base64 => base64::is_valid(&text.replace(['\r', '\n'], "")),
        ValueFormat::Time => is_rfc_3339(text),
        ValueFormat::MicroTime => {
            let digits = text.split_once('.').map(|(_, rest)| rest.bytes().take_while(u8::is_ascii_digit).count());
            is_rfc_3339(text) && digits == Some(6)
        }
        _ => true,
    }
}

fn has_crd_format(format: ValueFormat, text: &str) -> bool {
    match format {
        ValueFormat::Base64 => !text.is_empty() && base64::is_valid(text),
        ValueFormat::Date => text.len() == 10 && is_rfc_3339(&format!("{text}T00:00:00Z")),
        ValueFormat::Time => is_rfc_3339(&text.to_ascii_uppercase()),
        ValueFormat::Duration => is_duration(text),
        // The dot also lets `::ffff:10.0.0.1` pass, as it does on the server.
        ValueFormat::Ipv4 => format::ip(text).is_some() && text.contains('.'),
        ValueFormat::Ipv6 => text.parse::<Ipv6Addr>().is_ok(),
        ValueFormat::Cidr => format::cidr(text).is_some(),
        ValueFormat::Uri => text.starts_with('/') || matches(r"^(\*$|[A-Za-z][A-Za-z0-9+.-]*:)", text),
        ValueFormat::Email => text.rsplit_once('@').is_some_and(|(name, host)| !name.is_empty() && !host.is_empty()),
        ValueFormat::Hostname => is_hostname(text),
        ValueFormat::Mac => matches(MAC, text),
        ValueFormat::Uuid { version } => is_uuid(text, version),
        ValueFormat::BsonObjectId => matches("^[0-9a-fA-F]{24}$", text),
        ValueFormat::HexColor => matches("^#?([0-9a-fA-F]{3}){1,2}$", text),
        ValueFormat::Int32 | ValueFormat::Quantity | ValueFormat::MicroTime => true,
    }
}

fn matches(pattern: &str, text: &str) -> bool {
    regex::compile(pattern).is_none_or(|regex| regex.is_match(text))
}

/// As Go reads RFC 3339, which is stricter than a calendar library: `T` and an offset are required.
fn is_rfc_3339(text: &str) -> bool {
    cel::timestamp(text).is_some()
}

fn is_uuid(text: &str, version: Option<u8>) -> bool {
    const HEX: &str = "[0-9a-f]";
    let variant = if version >= Some(4) { "[89ab]" } else { HEX };
    let version = version.map_or(HEX.to_owned(), |version| version.to_string());
    matches(&format!("(?i)^{HEX}{{8}}-?{HEX}{{4}}-?{version}{HEX}{{3}}-?{variant}{HEX}{{3}}-?{HEX}{{12}}$"), text)
}

fn is_hostname(text: &str) -> bool {
    let has_valid_end = match text.rsplit_once('.') {
        Some((_, top_level)) => top_level.len() > 1 && top_level.chars().all(char::is_alphabetic),
        None => !text.chars().skip(2).any(|c| c == '-'),
    };
    text.len() <= 255 && text.split('.').all(is_host_label) && has_valid_end
}

/// The server's pattern allows Unicode's letters and symbols.
fn is_host_character(c: char) -> bool {
    c.is_alphanumeric() || !c.is_ascii() || "-$+<=>^`|~".contains(c)
}

fn is_host_label(label: &str) -> bool {
    (1..=63).contains(&label.len()) && label.chars().all(is_host_character) && !label.starts_with('-')
}

/// Beyond Go's syntax, the server takes any text in which a number has a unit, up to weeks.
/// See kube-openapi's pkg/validation/strfmt/duration.go.
fn is_duration(text: &str) -> bool {
    let mut after_digits = text.split(|c: char| c.is_ascii_digit()).skip(1);
    text.trim_start_matches(['+', '-']) == "0" || after_digits.any(starts_with_time_unit)
}

fn starts_with_time_unit(text: &str) -> bool {
    const UNITS: [&str; 12] = ["ns", "us", "µs", "μs", "ms", "s", "m", "h", "hr", "d", "w", "wk"];
    const PREFIXES: [&str; 8] = ["nano", "micro", "milli", "sec", "min", "hour", "day", "week"];
    let word = text.trim_start().split(|c: char| !c.is_alphabetic()).next().unwrap_or("").to_lowercase();
    UNITS.contains(&word.as_str()) || PREFIXES.iter().any(|prefix| word.starts_with(prefix))
}
