//! Wording that messages share.

use std::fmt::Display;

/// "a, b, c", cut short after eight items.
pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    const SHOWN: usize = 8;
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    if items.len() <= SHOWN + 1 {
        return items.join(", ");
    }
    format!("{} and {} more", items[..SHOWN].join(", "), items.len() - SHOWN)
}

/// "1 object", "2 objects".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A URL without the user and password that it may hold.
pub fn without_credentials(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://") else { return url.to_owned() };
    format!("{scheme}://{}", from_host(rest))
}

/// `host/path` for `user:password@host/path`.
pub(super) fn from_host(address: &str) -> &str {
    let authority = address.split_once('/').map_or(address, |(authority, _)| authority);
    let host_start = authority.rfind('@').map_or(0, |at| at + 1);
    &address[host_start..]
}
