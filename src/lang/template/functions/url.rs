//! URLs as Go takes them apart and puts them together, which is more leniently than a browser.

use super::{Function, function};
use crate::lang::template::failure::{Outcome, broken};
use crate::lang::template::text::{from_bytes, to_bytes};
use crate::lang::template::{MapKind, Value};

pub const FUNCTIONS: &[Function] = &[
    function("urlParse", "s", |_, a| Ok(parse(a[0].str()).ok_or("`urlParse` cannot read a value as a URL")?)),
    function("urlJoin", "m", |m, a| {
        m.usage.read_all(&a[0]);
        m.weigh(&a[0])?;
        join(&a[0])
    }),
];

/// Escapes all but letters, digits, `-_.~` and `kept`.
fn escape(text: &str, kept: &str) -> String {
    let spell = |byte: &u8| match char::from(*byte) {
        c if c.is_ascii_alphanumeric() || "-_.~".contains(c) || kept.contains(c) => c.to_string(),
        _ => format!("%{byte:02X}"),
    };
    to_bytes(text).iter().map(spell).collect()
}

pub fn escape_query(text: &str) -> String {
    escape(text, " ").replace(' ', "+")
}

fn unescape(text: &str) -> Option<String> {
    let mut parts = text.split('%');
    let mut bytes = parts.next()?.as_bytes().to_vec();
    for part in parts {
        bytes.extend(data_encoding::HEXLOWER_PERMISSIVE.decode(part.as_bytes().get(..2)?).ok()?);
        bytes.extend(&part.as_bytes()[2..]);
    }
    Some(from_bytes(&bytes).into_owned())
}

fn userinfo(text: &str) -> Option<String> {
    let parts: Option<Vec<String>> = text.splitn(2, ':').map(|part| Some(escape(&unescape(part)?, "$&+,;="))).collect();
    let is_valid = text.chars().all(|c| c.is_ascii_alphanumeric() || "-._:~!$&'()*+,;=%@".contains(c));
    Some(parts.filter(|_| is_valid)?.join(":"))
}

const HOST_MARKS: &str = "!$&'()*+,;=:[]<>\"";

#[derive(Debug, PartialEq)]
pub struct Url {
    pub scheme: String,
    userinfo: String,
    /// With its port.
    pub host: String,
    pub hostname: String,
    pub port: String,
    path: String,
    pub escaped_path: String,
    pub query: String,
    opaque: String,
    fragment: String,
}

fn parse(url: &str) -> Option<Value> {
    let url = Url::parse(url)?;
    let parts = [
        ("scheme", url.scheme),
        ("host", url.host),
        ("hostname", url.hostname),
        ("path", url.path),
        ("query", url.query),
        ("opaque", url.opaque),
        ("fragment", url.fragment),
        ("userinfo", url.userinfo),
    ];
    Some(Value::map(MapKind::Any, parts.map(|(key, text)| (key, text.into()))))
}

impl Url {
    /// The keys and values of the query. Those that cannot be read are left out.
    pub fn parameters(&self) -> impl Iterator<Item = (String, String)> {
        self.query.split('&').filter(|pair| !pair.is_empty() && !pair.contains(';')).filter_map(|pair| {
            let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
            Some((unescape(&key.replace('+', " "))?, unescape(&value.replace('+', " "))?))
        })
    }

    pub fn parse(url: &str) -> Option<Url> {
        let (rest, fragment) = url.split_once('#').unwrap_or((url, ""));
        if rest.starts_with(':') || rest.contains(|c: char| c.is_ascii_control()) {
            return None;
        }
        let is_scheme = |text: &str| {
            text.starts_with(|c: char| c.is_ascii_alphabetic())
                && text.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
        };
        let (scheme, rest) = rest.split_once(':').filter(|(scheme, _)| is_scheme(scheme)).unwrap_or(("", rest));
        let (mut path, query) = rest.split_once('?').unwrap_or((rest, ""));
        let mut opaque = "";
        let mut authority = "";
        match path.strip_prefix("//") {
            Some(after) if !scheme.is_empty() || !after.starts_with('/') => {
                (authority, path) = after.split_at(after.find('/').unwrap_or(after.len()))
            }
            _ if path.starts_with('/') => {}
            _ if !scheme.is_empty() => (opaque, path) = (path, ""),
            _ if path.split('/').next()?.contains(':') => return None,
            _ => {}
        }
        let (user, host) = authority.rsplit_once('@').unwrap_or(("", authority));
        let (name, port) = host.rsplit_once(':').filter(|_| !host.ends_with(']')).unwrap_or((host, ""));
        let is_allowed =
            |c: char| !c.is_ascii() || c.is_ascii_alphanumeric() || "-_.~%".contains(c) || HOST_MARKS.contains(c);
        if !port.bytes().all(|byte| byte.is_ascii_digit()) || !host.chars().all(is_allowed) {
            return None;
        }
        let is_escaped = escape(path, "!$&'()*+,/:;=@[]%") == path;
        Some(Url {
            scheme: scheme.to_lowercase(),
            userinfo: userinfo(user)?,
            host: unescape(host)?,
            hostname: unescape(name.strip_prefix('[').map_or(Some(name), |inner| inner.strip_suffix(']'))?)?,
            port: port.to_owned(),
            path: unescape(path)?,
            escaped_path: if is_escaped { path.to_owned() } else { escape(&unescape(path)?, "$&+,/:;=@") },
            query: query.to_owned(),
            opaque: opaque.to_owned(),
            fragment: unescape(fragment)?,
        })
    }
}

fn join(parts: &Value) -> Outcome<Value> {
    let parts = ["scheme", "userinfo", "host", "path", "query", "opaque", "fragment"]
        .map(|key| parts.get(key).unwrap_or("".into()));
    if let Some(part) = parts.iter().find(|part| part.as_text().is_none()) {
        return broken(format!("`urlJoin` needs strings, and gets {}", part.describe()));
    }
    let [scheme, user, host, path, query, opaque, fragment] = parts.each_ref().map(Value::str);
    let around = |before: &str, text: &str, after: &str| {
        if text.is_empty() { String::new() } else { [before, text, after].concat() }
    };
    let mut url = around("", scheme, ":") + opaque;
    if opaque.is_empty() {
        if !(host.is_empty() && user.is_empty() && (scheme.is_empty() || path.is_empty())) {
            let user = userinfo(user).ok_or("`urlJoin` cannot read `userinfo`")?;
            url.extend(["//", &around("", &user, "@"), &escape(host, HOST_MARKS)]);
        }
        if !host.is_empty() && !path.is_empty() && !path.starts_with('/') {
            url.push('/');
        } else if url.is_empty() && path.split('/').next().is_some_and(|first| first.contains(':')) {
            url.push_str("./");
        }
        url += &escape(path, "$&+,/:;=@");
    }
    Ok((url + &around("?", query, "") + &around("#", &escape(fragment, "$&+,/:;=?@!()*"), "")).into())
}
