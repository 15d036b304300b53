//! Tells this repository's URLs from those of others.

use crate::base::source::Files;

/// The URLs of the checkout's remotes, as [`normal_url`] spells them.
pub fn remotes(files: &Files) -> Vec<String> {
    let config = files.read(&files.root().join(".git/config")).ok();
    let lines = config.iter().flat_map(|file| file.text.lines());
    let urls = lines.filter_map(|line| line.trim().strip_prefix("url")?.trim().strip_prefix('='));
    urls.map(|url| normal_url(url.trim())).collect()
}

/// `host/owner/name`, however the URL is spelt.
pub fn normal_url(url: &str) -> String {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    let rest = &rest[rest[..rest.find('/').unwrap_or(rest.len())].rfind('@').map_or(0, |at| at + 1)..];
    rest.trim_end_matches('/').trim_end_matches(".git").replace(":22/", "/").replacen(':', "/", 1).to_lowercase()
}
