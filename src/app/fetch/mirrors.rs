//! Sends a download to the mirror that the config names for its URL.

use std::collections::BTreeMap;

use crate::base::wording;

/// Each start of a URL, with what replaces it.
#[derive(Default)]
pub struct Mirrors(pub BTreeMap<String, String>);

/// A URL, or the start of one, which may lack the scheme.
struct Parts<'a> {
    scheme: Option<&'a str>,
    /// The host and all after it, without a slash at the end.
    rest: String,
}

impl Parts<'_> {
    fn of(url: &str) -> Parts<'_> {
        let (scheme, rest) = url.split_once("://").map_or((None, url), |(scheme, rest)| (Some(scheme), rest));
        let rest = rest.trim_end_matches('/');
        let on_hub = ["registry-1.docker.io", "index.docker.io"].into_iter().find_map(|host| below(rest, host));
        Parts { scheme, rest: on_hub.map_or_else(|| rest.to_owned(), |path| format!("docker.io{path}")) }
    }
}

/// What follows `start` in `text`, if `start` ends where a part of the path does.
fn below<'a>(text: &'a str, start: &str) -> Option<&'a str> {
    text.strip_prefix(start).filter(|rest| rest.is_empty() || rest.starts_with(['/', '?']))
}

impl Mirrors {
    /// The longest match wins. A login in the URL is for the original server, so a mirror does not get it.
    pub fn rewrite(&self, address: &str) -> String {
        let anonymous = wording::without_credentials(address);
        let url = Parts::of(&anonymous);
        let Some(scheme) = url.scheme else { return address.to_owned() };
        let matches = self.0.iter().filter_map(|(original, mirror)| {
            let original = Parts::of(original);
            let path = below(&url.rest, &original.rest).filter(|_| original.scheme.is_none_or(|own| own == scheme))?;
            Some((path, Parts::of(mirror)))
        });
        match matches.min_by_key(|(path, _)| path.len()) {
            Some((path, mirror)) => format!("{}://{}{path}", mirror.scheme.unwrap_or(scheme), mirror.rest),
            None => address.to_owned(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_start_wins_and_ends_at_a_slash() {
        let entries = [
            ("ghcr.io", "cache.example.com/ghcr/"),
            ("ghcr.io/team", "team.example.com"),
            ("docker.io", "cache.example.com/hub"),
            ("https://charts.example.com/", "http://cache.example.com/charts"),
        ];
        let mirrors = Mirrors(entries.map(|(original, mirror)| (original.to_owned(), mirror.to_owned())).into());
        for (address, expected) in [
            ("oci://ghcr.io/other/web", "oci://cache.example.com/ghcr/other/web"),
            ("oci://ghcr.io/team/web", "oci://team.example.com/web"),
            ("oci://ghcr.io/teams/web", "oci://cache.example.com/ghcr/teams/web"),
            ("oci://registry-1.docker.io/shop/web", "oci://cache.example.com/hub/shop/web"),
            ("https://me:secret@charts.example.com", "http://cache.example.com/charts"),
            ("oci://charts.example.com/web", "oci://charts.example.com/web"),
            ("oci://me:secret@ghcr.io.example.com/web", "oci://me:secret@ghcr.io.example.com/web"),
            ("@stable", "@stable"),
        ] {
            assert_eq!(mirrors.rewrite(address), expected);
        }
    }
}
