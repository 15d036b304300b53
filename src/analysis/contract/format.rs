//! The formats that a setting's text can have. No message repeats the text, which may hold a password.

use std::fmt;
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

use super::text_proto;
use crate::base::base64;
use crate::base::source::{Files, Span};
use crate::base::yaml::{self, Node};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub enum Format {
    Yaml,
    Json,
    #[serde(alias = "text-protobuf")]
    Textproto,
    Url,
    #[serde(alias = "postgresql")]
    Postgres,
    Pem,
    Duration,
    Quantity,
}

impl Format {
    /// The document that the text holds, or the text itself. The error says where and what is wrong.
    pub fn read(self, files: &Files, value: &Node) -> Result<Node, (Span, String)> {
        static DURATION: LazyLock<Regex> =
            LazyLock::new(|| regex(r"^[+-]?(0|(([0-9]+\.?[0-9]*|\.[0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$"));
        static QUANTITY: LazyLock<Regex> =
            LazyLock::new(|| regex(r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$"));
        let text = value.text();

        let checked = match self {
            Format::Yaml | Format::Json if value.as_scalar().is_none() => Ok(()),
            Format::Yaml => return document(files, value),
            Format::Json => match serde_json::from_str::<serde::de::IgnoredAny>(text) {
                Ok(_) => return document(files, value),
                Err(error) => Err(error.to_string()),
            },
            Format::Textproto => return text_proto::parse(text, value.span).map_err(|reason| (value.span, reason)),
            Format::Url => url(text),
            Format::Postgres => postgres(text),
            Format::Pem => pem(text),
            Format::Duration => require(DURATION.is_match(text), "it needs numbers with units, as in 90s or 1h30m"),
            Format::Quantity => require(QUANTITY.is_match(text), "it needs a number and a suffix, as in 500m or 2Gi"),
        };
        checked.map(|()| value.clone()).map_err(|reason| (value.span, reason))
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Format::Yaml => "YAML",
            Format::Json => "JSON",
            Format::Textproto => "text protobuf",
            Format::Url => "a URL",
            Format::Postgres => "a PostgreSQL connection string",
            Format::Pem => "PEM",
            Format::Duration => "a duration",
            Format::Quantity => "a quantity",
        })
    }
}

fn require(holds: bool, reason: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(reason.to_owned()) }
}

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

fn document(files: &Files, value: &Node) -> Result<Node, (Span, String)> {
    let parsed = yaml::parse_embedded(files, value);
    match parsed.problems.first() {
        Some(problem) => Err((problem.finding.span.or(value.span), problem.finding.message.clone())),
        None => Ok(parsed.documents.first().map_or(Node::null(value.span), yaml::Document::data)),
    }
}

fn url(text: &str) -> Result<(), String> {
    let uri = jsonschema::Uri::parse(text).map_err(|_| "it needs a scheme, and no spaces or other unescaped signs")?;
    let authority = uri.authority().ok_or("it needs a scheme and a host, as in https://example.com")?;
    if authority.host().is_empty() && !matches!(uri.scheme().as_str(), "file" | "unix") {
        return Err("it has no host".to_owned());
    }
    authority.port().map_or(Ok(()), |it| port(it.as_str()))
}

fn port(text: &str) -> Result<(), String> {
    let is_valid = text.is_empty() || text.parse::<u16>().is_ok_and(|port| port > 0);
    if is_valid { Ok(()) } else { Err("its port is not a number from 1 to 65535".to_owned()) }
}

/// A URI, or `key=value` pairs, as libpq reads them.
fn postgres(text: &str) -> Result<(), String> {
    match text.strip_prefix("postgresql://").or(text.strip_prefix("postgres://")) {
        Some(after_scheme) => postgres_uri(after_scheme),
        None => postgres_pairs(text),
    }
}

fn postgres_uri(after_scheme: &str) -> Result<(), String> {
    let is_escaped =
        !after_scheme.contains(char::is_whitespace) && after_scheme.split('%').skip(1).all(starts_with_hex_byte);
    require(is_escaped, "a space or a `%` in it is not escaped")?;
    let authority = after_scheme.split(['/', '?']).next().unwrap_or_default();
    let hosts = authority.rsplit_once('@').map_or(authority, |(_, hosts)| hosts);
    for (_, number) in hosts.split(',').filter_map(|host| host.rsplit(']').next()?.split_once(':')) {
        port(number)?;
    }
    let Some((_, query)) = after_scheme.split_once('?') else { return Ok(()) };
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        let (key, value) = pair.split_once('=').ok_or("a parameter has no `=`")?;
        postgres_option(key, value)?;
    }
    Ok(())
}

fn starts_with_hex_byte(text: &str) -> bool {
    text.get(..2).is_some_and(|digits| digits.bytes().all(|digit| digit.is_ascii_hexdigit()))
}

fn postgres_pairs(mut rest: &str) -> Result<(), String> {
    static PAIR: LazyLock<Regex> = LazyLock::new(|| {
        regex(r"^\s*([A-Za-z_][A-Za-z0-9_.]*)\s*=\s*('(?:[^'\\]|\\.)*'|(?:[^\s'\\]|\\.)(?:[^\s\\]|\\.)*|$)")
    });
    loop {
        let pair = PAIR.captures(rest).ok_or("it is neither a postgresql:// URI nor key=value pairs")?;
        postgres_option(&pair[1], pair[2].trim_matches('\''))?;
        rest = rest[pair[0].len()..].trim_start();
        if rest.is_empty() {
            return Ok(());
        }
    }
}

/// Drivers add keys of their own, so an unknown key passes.
fn postgres_option(key: &str, value: &str) -> Result<(), String> {
    match key {
        "port" => value.split(',').try_for_each(port),
        "sslmode" => require(
            matches!(value, "disable" | "allow" | "prefer" | "require" | "verify-ca" | "verify-full"),
            "its sslmode is none of disable, allow, prefer, require, verify-ca and verify-full",
        ),
        _ => Ok(()),
    }
}

/// Text between blocks is allowed, as bundles have it.
fn pem(text: &str) -> Result<(), String> {
    let mut blocks = text.split("-----BEGIN ").skip(1).peekable();
    blocks.peek().ok_or("it has no `-----BEGIN` line")?;
    blocks.try_for_each(|block| {
        let (label, rest) = block.split_once("-----").ok_or("a `-----BEGIN` line is not closed")?;
        let (body, _) =
            rest.split_once(&format!("\n-----END {label}-----")).ok_or("a block has no matching `-----END` line")?;
        let encoded: String = body.lines().filter(|line| !line.contains(':')).flat_map(str::split_whitespace).collect();
        match base64::decode(&encoded) {
            Some(bytes) if !bytes.is_empty() => Ok(()),
            _ => Err("a block is not base64".to_owned()),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::Format;
    use crate::base::source::Span;
    use crate::base::yaml::Node;

    #[test]
    fn each_format_tells_good_from_bad() {
        let cases: [(Format, &[&str], &[&str]); 8] = [
            (Format::Yaml, &["a: [1]", ""], &["a: [1", "a: b: c"]),
            (Format::Json, &[r#"{"a": [1]}"#, "3"], &["{a: 1}", "[1,]", ""]),
            (
                Format::Textproto,
                &["a: 1 b { c: 'x' \"y\" } # note\nb < c: -inf >; d: [1, 2], [x.y/z] {} e [{f: G}]", ""],
                &["a 1", "a {", "a: \"x", "a: }", "a: [1 2]", "}", "a: 1x1", "1: 2"],
            ),
            (
                Format::Url,
                &["https://a.example:8443/x?y#z", "file:///a"],
                &["a.example", "db:5432", "http://", "http://a b", "http://a:99999"],
            ),
            (
                Format::Postgres,
                &[
                    "postgresql://u:p%40@a:1,[::1]:2/db?sslmode=require",
                    "postgres:///db",
                    "host=a password='x \\' y' port = 5",
                ],
                &[
                    "mysql://a/db",
                    "postgres://a:x/db",
                    "postgres://u:1%@a",
                    "host=a db",
                    "sslmode=on",
                    "password='x",
                    "",
                ],
            ),
            (
                Format::Pem,
                &["# ca\n-----BEGIN X-----\nAAAA\n-----END X-----\n"],
                &["AAAA", "-----BEGIN X-----\nAAAA\n-----END Y-----", "-----BEGIN X-----\nA!\n-----END X-----"],
            ),
            (Format::Duration, &["0", "1h30m", "-1.5s"], &["30", "1d", "", "1 h"]),
            (Format::Quantity, &["1", "500m", "1.5Gi", "1e3"], &["1GB", "128i", "1K", ""]),
        ];
        let workspace = crate::testing::workspace("");
        for (format, good, bad) in cases {
            let read = |text: &str| format.read(&workspace.files, &Node::string(text, Span::NONE));
            for text in good.iter() {
                assert!(read(text).is_ok(), "{format}: {text}: {:?}", read(text));
            }
            for text in bad.iter() {
                assert!(read(text).is_err(), "{format}: {text}");
            }
        }
    }
}
