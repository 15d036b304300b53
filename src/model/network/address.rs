//! Finds the hosts and ports that a string names.

use std::ops::Range;

/// These kinds hold secret values, documentation, or names that nobody calls.
pub const SKIPPED_KINDS: [&str; 3] = ["Secret", "CustomResourceDefinition", "Certificate"];
pub const SERVICE_SUFFIX: &str = ".svc";
const CLUSTER_DOMAIN: &str = ".cluster.local";
/// How many bytes before a host are searched for the start of a comment or a URL.
const MAX_LOOK_BEHIND: usize = 500;

/// A host in a string, with what stands around it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address<'a> {
    /// For a Service's full name: `service.namespace.svc`, without a pod's name before it or a domain after it.
    pub host: &'a str,
    /// Where `host` is.
    pub range: Range<usize>,
    pub scheme: Option<&'a str>,
    pub port: PortText,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PortText {
    Absent,
    Number(u16, Range<usize>),
    /// A variable or a template follows the colon.
    Unknown,
}

impl Address<'_> {
    /// Whether the host has the form `service.namespace.svc`.
    pub fn is_qualified(&self) -> bool {
        self.host.ends_with(SERVICE_SUFFIX) && self.host.split('.').count() == 3
    }

    /// The port that is written, or else that of the scheme.
    pub fn port(&self) -> Option<u16> {
        match (&self.port, self.scheme) {
            (PortText::Number(number, _), _) => Some(*number),
            (PortText::Absent, Some("http" | "ws")) => Some(80),
            (PortText::Absent, Some("https" | "wss")) => Some(443),
            _ => None,
        }
    }
}

/// The namespace and name of the Service that `host` may mean to a pod in `namespace`.
pub fn service_named<'a>(host: &'a str, namespace: &'a str) -> Option<(&'a str, &'a str)> {
    let host = host.trim_end_matches('.');
    let qualified = host.strip_suffix(CLUSTER_DOMAIN).unwrap_or(host).strip_suffix(SERVICE_SUFFIX);
    match qualified.unwrap_or(host).split('.').collect::<Vec<_>>()[..] {
        [name] if qualified.is_none() => Some((namespace, name)),
        [name, namespace] => Some((namespace, name)),
        // A pod of a StatefulSet has a name below that of its Service.
        [_, name, namespace] if qualified.is_some() => Some((namespace, name)),
        _ => None,
    }
}

/// The hosts of the form `service.namespace.svc`, outside comments. A pod's name may stand before one.
pub fn qualified_in(text: &str) -> impl Iterator<Item = Address<'_>> {
    memchr::memmem::find_iter(text.as_bytes(), SERVICE_SUFFIX).filter_map(|start| qualified_with_suffix_at(text, start))
}

fn qualified_with_suffix_at(text: &str, start: usize) -> Option<Address<'_>> {
    let end = start + SERVICE_SUFFIX.len();
    let (before, namespace) = split_last_label(&text[..start]);
    let (before, service) = split_last_label(before.strip_suffix('.')?);
    let is_host = !namespace.is_empty()
        && service.starts_with(|first: char| first.is_ascii_lowercase())
        && can_precede_host(before)
        && can_follow_host(&text[end..])
        && !ends_in_comment(before);
    let after_domain =
        text.len() - text[end..].strip_prefix(CLUSTER_DOMAIN).unwrap_or(&text[end..]).trim_start_matches('.').len();
    is_host.then(|| Address {
        host: &text[before.len()..end],
        range: before.len()..end,
        scheme: scheme_before(before),
        port: port_at(text, after_domain),
    })
}

/// The text as a host, if it is nothing else.
pub fn whole(text: &str) -> Option<Address<'_>> {
    let is_host = text.starts_with(|first: char| first.is_ascii_lowercase())
        && text.chars().all(|character| is_label_character(character) || character == '.');
    is_host.then_some(Address { host: text, range: 0..text.len(), scheme: None, port: PortText::Absent })
}

/// The other hosts outside comments: those of URLs, and those that a port follows.
pub fn others_in(text: &str) -> impl Iterator<Item = Address<'_>> {
    let mut next = 0;
    std::iter::from_fn(move || {
        loop {
            let start = next + text[next..].bytes().position(|byte| byte.is_ascii_lowercase())?;
            next = start
                + text[start..]
                    .bytes()
                    .take_while(|byte| is_label_character(char::from(*byte)) || *byte == b'.')
                    .count();
            if let Some(address) = other_at(text, start..next) {
                return Some(address);
            }
        }
    })
}

fn other_at(text: &str, range: Range<usize>) -> Option<Address<'_>> {
    let before = &text[..range.start];
    let after = &text[range.end..];
    let is_in_url = matches!(before.as_bytes(), [.., b':', b'/', b'/'] | [.., b'@']);
    if !is_in_url && !matches!(after.as_bytes(), [b':', b'0'..=b'9', ..]) {
        return None;
    }
    let port = port_at(text, range.end);
    let host = &text[range.clone()];
    let scheme = if is_in_url { scheme_before(before) } else { None };
    let stands_alone = before.is_empty() || before.ends_with([' ', '\n', '\t', '=', ',', '"', '\'', '[', '(']);
    // Before an `@` stands a URL's user, and a variable or a template may go on with the name.
    let has_end = !after.starts_with(|next: char| next.is_alphanumeric() || "_@$%{<*".contains(next));
    let is_user =
        after.starts_with(':') && after.split(['/', ' ', '\n', ',']).next().is_some_and(|rest| rest.contains('@'));
    let is_host = (scheme.is_some() || (stands_alone && matches!(port, PortText::Number(..)))) && has_end && !is_user;
    (is_host && !host.contains(SERVICE_SUFFIX) && !ends_in_comment(before)).then_some(Address {
        host,
        range,
        scheme,
        port,
    })
}

fn port_at(text: &str, start: usize) -> PortText {
    let Some(rest) = text[start..].strip_prefix(':') else { return PortText::Absent };
    let (digits, after) = rest.split_at(rest.find(|character: char| !character.is_ascii_digit()).unwrap_or(rest.len()));
    // In `redis:7.2` and `redis:7-alpine`, the number is a tag.
    let goes_on =
        after.trim_start_matches(['.', '-']).starts_with(|next: char| next.is_alphanumeric() || "${".contains(next));
    match digits.parse() {
        Ok(number) if !goes_on => PortText::Number(number, start + 1..start + 1 + digits.len()),
        _ => PortText::Unknown,
    }
}

/// The scheme of the URL whose host comes after `before`.
fn scheme_before(before: &str) -> Option<&str> {
    let (start, authority) = tail(before).rsplit_once("://")?;
    let is_in_authority =
        !authority.contains(|character: char| character.is_whitespace() || "/\"'".contains(character));
    let scheme =
        &start[start.trim_end_matches(|character: char| character.is_ascii_alphanumeric() || character == '+').len()..];
    (is_in_authority && !scheme.is_empty()).then_some(scheme)
}

fn is_label_character(character: char) -> bool {
    character.is_ascii_lowercase() || character.is_ascii_digit() || character == '-'
}

/// Splits before the DNS label that ends the text.
fn split_last_label(text: &str) -> (&str, &str) {
    text.split_at(text.trim_end_matches(is_label_character).len())
}

/// After a template, a wildcard or an escape, only a part of the Service's name is known.
fn can_precede_host(before: &str) -> bool {
    !before.ends_with(|last: char| last.is_alphanumeric() || "})]>_*%$\\".contains(last))
}

fn can_follow_host(after: &str) -> bool {
    let continues_word = after.starts_with(|next: char| next.is_alphanumeric() || next == '_' || next == '-');
    let has_domain = after.strip_prefix('.').is_some_and(|domain| domain.starts_with(is_label_character));
    // Another domain is another cluster's.
    !continues_word && (!has_domain || after.starts_with(CLUSTER_DOMAIN))
}

fn tail(text: &str) -> &str {
    &text[text.floor_char_boundary(text.len().saturating_sub(MAX_LOOK_BEHIND))..]
}

fn ends_in_comment(text: &str) -> bool {
    let line = tail(text).rsplit_once('\n').map_or(tail(text), |(_, line)| line);
    line.trim_start().starts_with("//") || line.starts_with('#') || line.contains(" #")
}

#[cfg(test)]
mod tests {
    use super::{others_in, qualified_in};

    fn found(text: &str) -> Vec<String> {
        let all = qualified_in(text).chain(others_in(text));
        all.map(|it| format!("{} {}", it.host, it.port().map_or("?".to_owned(), |port| port.to_string()))).collect()
    }

    #[test]
    fn hosts_are_found_with_their_ports() {
        assert_eq!(found("http://web.shop.svc.cluster.local.:81/a"), ["web.shop.svc 81"]);
        assert_eq!(found("https://web.shop.svc/a:1"), ["web.shop.svc 443"]);
        assert_eq!(found("db-0.db.shop.svc:5432,cache:6379"), ["db.shop.svc 5432", "cache 6379"]);
        assert_eq!(found("postgres://user:123@db:5432/app"), ["db 5432"]);
        assert_eq!(found("--url=http://web/ http://web:${PORT} amqp://queue"), ["web 80", "web ?", "queue ?"]);
    }

    #[test]
    fn tags_comments_and_parts_of_names_are_no_hosts() {
        for text in [
            "redis:7.2",
            "redis:7-alpine",
            "ghcr.io/a/web:80",
            "# http://web",
            "http://web-${ENV}:80",
            "key: 80",
            "me@web",
        ] {
            assert_eq!(found(text), [""; 0], "{text}");
        }
    }
}
