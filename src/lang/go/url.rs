//! URLs as Go takes them apart and puts them together (net/url/url.go, Go 1.26).
//!
//! `url::Url` cannot serve here. It follows the browsers' standard, so it refuses `/a`, `a/b` and
//! `//h`, which Go's `Parse` takes. It also rewrites what Go keeps as written: it lowers the host,
//! drops a default port, resolves `..` and makes `/` of an empty path.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use url::form_urlencoded;

use super::bytes::{from_bytes, to_bytes};

const HOST_PUNCTUATION: &str = "!$&'()*+,;=:[]<>\"";

// What `shouldEscape` escapes in each part of a URL.
const USERINFO: &AsciiSet = &all_but("$&+,;=");
const HOST: &AsciiSet = &all_but(HOST_PUNCTUATION);
const PATH: &AsciiSet = &all_but("$&+,/:;=@");
const FRAGMENT: &AsciiSet = &all_but("$&+,/:;=?@!()*");
/// A space in a query is left here, to become `+`.
const QUERY: &AsciiSet = &all_but(" ");
/// `EscapedPath` keeps a path as it was written if it has none of these.
const NOT_IN_ESCAPED_PATH: &AsciiSet = &all_but("!$&'()*+,/:;=@[]%");

/// All characters but letters, digits, `-_.~` and `kept`.
const fn all_but(kept: &str) -> AsciiSet {
    let mut set = NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
    let mut index = 0;
    while index < kept.len() {
        set = set.remove(kept.as_bytes()[index]);
        index += 1;
    }
    set
}

fn escape(text: &str, escaped: &'static AsciiSet) -> String {
    percent_encode(&to_bytes(text), escaped).to_string()
}

/// `url.QueryEscape`.
pub fn escape_query(text: &str) -> String {
    escape(text, QUERY).replace(' ', "+")
}

/// Go refuses a `%` without two hexadecimal digits, which the crates pass on as it is.
fn has_valid_escapes(text: &str) -> bool {
    text.split('%').skip(1).all(|after| after.as_bytes().get(..2).is_some_and(is_hexadecimal))
}

fn unescape(text: &str) -> Option<String> {
    let bytes: Vec<u8> = percent_decode_str(text).collect();
    has_valid_escapes(text).then(|| from_bytes(&bytes).into_owned())
}

/// Checks `user:password` as `validUserinfo` does, and escapes it as Go would.
fn normalize_userinfo(text: &str) -> Option<String> {
    if !text.chars().all(is_allowed_in_userinfo) {
        return None;
    }
    let parts = text.splitn(2, ':').map(|part| Some(escape(&unescape(part)?, USERINFO)));
    Some(parts.collect::<Option<Vec<_>>>()?.join(":"))
}

/// A part that the URL lacks is empty, as in Go.
#[derive(Debug, Default, PartialEq)]
pub struct Url {
    pub scheme: String,
    /// All that follows the scheme if no slash does, as in `mailto:a@b`.
    pub opaque: String,
    /// `user:password`, escaped.
    pub userinfo: String,
    /// The host name with its port.
    pub host: String,
    pub hostname: String,
    pub port: String,
    pub path: String,
    pub escaped_path: String,
    /// The query as it was written.
    pub query: String,
    pub fragment: String,
}

impl Url {
    /// `url.Parse`.
    pub fn parse(text: &str) -> Option<Url> {
        let (rest, fragment) = text.split_once('#').unwrap_or((text, ""));
        if rest.starts_with(':') || rest.contains(|character: char| character.is_ascii_control()) {
            return None;
        }
        let (scheme, rest) = rest.split_once(':').filter(|(scheme, _)| is_scheme(scheme)).unwrap_or(("", rest));
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let mut url = Url {
            scheme: scheme.to_lowercase(),
            query: query.to_owned(),
            fragment: unescape(fragment)?,
            ..Url::default()
        };
        match rest.strip_prefix("//") {
            Some(after) if !scheme.is_empty() || !after.starts_with('/') => {
                let (authority, path) = after.split_at(after.find('/').unwrap_or(after.len()));
                url.set_authority(authority)?;
                url.set_path(path)?;
            }
            _ if !scheme.is_empty() && !rest.starts_with('/') => url.opaque = rest.to_owned(),
            _ if first_segment_has_colon(rest) => return None,
            _ => url.set_path(rest)?,
        }
        Some(url)
    }

    fn set_authority(&mut self, authority: &str) -> Option<()> {
        let (userinfo, host) = authority.rsplit_once('@').unwrap_or(("", authority));
        let (name, port) = host.rsplit_once(':').filter(|_| !host.ends_with(']')).unwrap_or((host, ""));
        if !port.bytes().all(|byte| byte.is_ascii_digit()) || !host.chars().all(is_allowed_in_host) {
            return None;
        }
        let name = match name.strip_prefix('[') {
            Some(address) => address.strip_suffix(']')?,
            None => name,
        };
        self.userinfo = normalize_userinfo(userinfo)?;
        self.host = unescape(host)?;
        self.hostname = unescape(name)?;
        self.port = port.to_owned();
        Some(())
    }

    fn set_path(&mut self, written: &str) -> Option<()> {
        self.path = unescape(written)?;
        let is_escaped = escape(written, NOT_IN_ESCAPED_PATH) == written;
        self.escaped_path = if is_escaped { written.to_owned() } else { escape(&self.path, PATH) };
        Some(())
    }

    /// The keys and values of the query. `ParseQuery` leaves out a pair with a semicolon or a
    /// broken escape.
    pub fn parameters(&self) -> impl Iterator<Item = (String, String)> {
        let readable = self.query.split('&').filter(|pair| !pair.contains(';') && has_valid_escapes(pair));
        readable.flat_map(|pair| form_urlencoded::parse(pair.as_bytes()).into_owned())
    }

    /// `URL.String`, from `host` and `path`. None if the user information is not valid.
    pub fn join(&self) -> Option<String> {
        let mut out = String::new();
        if !self.scheme.is_empty() {
            out.extend([&self.scheme, ":"]);
        }
        if self.opaque.is_empty() {
            self.write_authority(&mut out)?;
            self.write_path(&mut out);
        } else {
            out += &self.opaque;
        }
        if !self.query.is_empty() {
            out.extend(["?", &self.query]);
        }
        if !self.fragment.is_empty() {
            out.extend(["#", &escape(&self.fragment, FRAGMENT)]);
        }
        Some(out)
    }

    fn write_authority(&self, out: &mut String) -> Option<()> {
        let has_scheme_and_path = !self.scheme.is_empty() && !self.path.is_empty();
        if has_scheme_and_path || !self.host.is_empty() || !self.userinfo.is_empty() {
            out.push_str("//");
            if !self.userinfo.is_empty() {
                out.extend([&normalize_userinfo(&self.userinfo)?, "@"]);
            }
            out.push_str(&escape(&self.host, HOST));
        }
        Some(())
    }

    fn write_path(&self, out: &mut String) {
        if !self.host.is_empty() && !self.path.is_empty() && !self.path.starts_with('/') {
            out.push('/');
        } else if out.is_empty() && first_segment_has_colon(&self.path) {
            out.push_str("./");
        }
        out.push_str(&escape(&self.path, PATH));
    }
}

fn is_scheme(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte))
}

fn is_allowed_in_host(character: char) -> bool {
    !character.is_ascii()
        || character.is_ascii_alphanumeric()
        || "-_.~%".contains(character)
        || HOST_PUNCTUATION.contains(character)
}

/// Such a relative path would be taken for a scheme.
fn first_segment_has_colon(path: &str) -> bool {
    path.split('/').next().is_some_and(|segment| segment.contains(':'))
}

fn is_hexadecimal(digits: &[u8]) -> bool {
    digits.iter().all(u8::is_ascii_hexdigit)
}

fn is_allowed_in_userinfo(character: char) -> bool {
    character.is_ascii_alphanumeric() || "-._:~!$&'()*+,;=%@".contains(character)
}
