//! Picks one of a source's versions as Helm does.

use super::FetchError;
use crate::base::lock::{Kind, Request, Select};
use crate::base::wording;
use crate::lang::go::semver::{Range, Version};

/// The version that is spelt as `range`, or else the newest in it. An empty range takes any release.
pub fn choose<'a>(range: &str, versions: &[&'a str]) -> Result<&'a str, FetchError> {
    if let Some(exact) = versions.iter().find(|version| **version == range && !range.is_empty()) {
        return Ok(exact);
    }
    let bounds = Range::parse(if range.is_empty() { "*" } else { range })
        .ok_or_else(|| FetchError::Absent(format!("`{range}` is neither one of its versions nor a range")))?;
    let mut known: Vec<(Version, &str)> =
        versions.iter().filter_map(|text| Some((Version::parse(text)?, *text))).collect();
    known.sort_by(|a, b| b.cmp(a));
    let found = known.iter().find(|(version, _)| bounds.matches(version));
    found.map(|(_, text)| *text).ok_or_else(|| match known.is_empty() {
        true => FetchError::Absent("it has no versions".to_owned()),
        false => {
            FetchError::Absent(format!("no version fits; it has {}", wording::list(known.iter().map(|(_, text)| text))))
        }
    })
}

/// Like [`choose`] for tags, of which one such as `2024` or `v2` is no version unless it is named.
pub fn choose_tag<'a>(range: &str, tags: impl Iterator<Item = &'a str>) -> Result<&'a str, FetchError> {
    choose(range, &tags.filter(|tag| *tag == range || has_three_numbers(tag)).collect::<Vec<_>>())
}

/// The range that a request asks for, unless it names one version, a branch or a commit. An empty one takes any release.
pub fn range_of(request: &Request) -> Option<&str> {
    match &request.select {
        Select::Default if request.kind == Kind::Chart => Some(""),
        Select::Version(text) if !is_one_version(text) => Some(text),
        // A plain number or a hexadecimal name parses as a range too, and is a tag or a commit here.
        Select::Revision(text) if text.contains(['*', '^', '~', '<', '>']) || text.ends_with(".x") => Some(text),
        _ => None,
    }
}

/// Whether the text is a whole version, such as `v1.2.3`.
pub fn is_one_version(text: &str) -> bool {
    has_three_numbers(text) && Version::parse(text).is_some()
}

fn has_three_numbers(tag: &str) -> bool {
    tag.split(['-', '+']).next().is_some_and(|numbers| numbers.split('.').count() == 3)
}
