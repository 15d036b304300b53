//! The grammar of an image reference, as the kubelet parses it.
//!
//! This follows `ParseNormalizedNamed` in normalize.go, and regexp.go, of distribution/reference at 0965666.

use std::sync::LazyLock;

use regex::Regex;

const MAX_PATH_BYTES: usize = 255;
const MAX_TAG_BYTES: usize = 128;

static HOST: LazyLock<Regex> = LazyLock::new(|| {
    let label = "[a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?";
    Regex::new(&format!(r"^({label}(\.{label})*|\[[a-fA-F0-9:]+\])(:[0-9]+)?$")).expect("the pattern is valid")
});

/// Why a text is no image reference.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    /// The name, a part of its path, or the tag is left out, as in `a//b` and `a:`.
    EmptyPart,
    TwoTags,
    UpperCase,
    Name,
    Tag,
    Digest,
}

/// The parts of a valid reference. What it leaves out is empty, but the registry is then `docker.io`.
pub struct Reference<'a> {
    pub registry: &'a str,
    pub path: &'a str,
    pub tag: &'a str,
    pub digest: &'a str,
}

impl Reference<'_> {
    pub fn parse(text: &str) -> Option<Reference<'_>> {
        let (tagged, digest) = text.split_once('@').unwrap_or((text, ""));
        let is_registry =
            |first: &str| first.contains(['.', ':']) || first == "localhost" || first != first.to_lowercase();
        let (registry, rest) =
            tagged.split_once('/').filter(|(first, _)| is_registry(first)).unwrap_or(("docker.io", tagged));
        let (path, tag) = rest.split_once(':').unwrap_or((rest, ""));
        flaw(text).is_none().then_some(Reference { registry, path, tag, digest })
    }

    /// A reference with neither tag nor digest means `latest`.
    pub fn tag_or_default(&self) -> &str {
        if self.tag.is_empty() && self.digest.is_empty() { "latest" } else { self.tag }
    }
}

/// With its registry, and with its digest or else its tag.
impl std::fmt::Display for Reference<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.digest {
            "" => write!(out, "{}/{}:{}", self.registry, self.path, self.tag_or_default()),
            digest => write!(out, "{}/{}@{digest}", self.registry, self.path),
        }
    }
}

/// None for a valid reference.
pub fn flaw(reference: &str) -> Option<Flaw> {
    let (tagged, digest) =
        reference.split_once('@').map_or((reference, None), |(tagged, digest)| (tagged, Some(digest)));
    let rest = tagged.split_once('/').filter(|(first, _)| is_host(first)).map_or(tagged, |(_, rest)| rest);
    let (path, tag) = rest.split_once(':').map_or((rest, None), |(path, tag)| (path, Some(tag)));
    if path.split('/').any(str::is_empty) || tag == Some("") || digest == Some("") {
        Some(Flaw::EmptyPart)
    } else if path.contains(|character: char| character.is_ascii_uppercase()) {
        Some(Flaw::UpperCase)
    } else if path.len() > MAX_PATH_BYTES
        || !path.split('/').all(is_path_part)
        || tag.is_some_and(|tag| tag.contains('/'))
    {
        Some(Flaw::Name)
    } else if tag.is_some_and(|tag| tag.contains(':')) {
        Some(Flaw::TwoTags)
    } else if tag.is_some_and(|tag| !is_tag(tag)) {
        Some(Flaw::Tag)
    } else {
        digest.filter(|digest| !is_digest(digest)).map(|_| Flaw::Digest)
    }
}

/// A first part that could as well start a path is valid either way, so only the others need the full grammar.
fn is_host(text: &str) -> bool {
    !is_path_part(text) && HOST.is_match(text)
}

/// Words of small letters and digits, joined by `.`, `_`, `__` or any number of hyphens.
fn is_path_part(text: &str) -> bool {
    let is_in_word = |character: char| character.is_ascii_lowercase() || character.is_ascii_digit();
    let is_joint = |joint: &str| matches!(joint, "." | "_" | "__") || joint.bytes().all(|byte| byte == b'-');
    text.starts_with(is_in_word) && text.ends_with(is_in_word) && text.split(is_in_word).all(is_joint)
}

fn is_tag(text: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte);
    text.len() <= MAX_TAG_BYTES && !text.starts_with(['.', '-']) && text.bytes().all(is_allowed)
}

/// `Validate` of opencontainers/go-digest.
fn is_digest(text: &str) -> bool {
    let Some((algorithm, hex)) = text.split_once(':') else { return false };
    matches!((algorithm, hex.len()), ("sha256", 64) | ("sha384", 96) | ("sha512", 128))
        && hex.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

#[cfg(test)]
mod tests {
    use super::{Flaw, flaw};

    #[test]
    fn references_that_the_kubelet_takes() {
        let pinned = format!("ghcr.io/a/b:1@sha256:{}", "0f".repeat(32));
        for text in ["nginx", "a/b__c--d.e:V1.0_x", "localhost:5000/a", "Registry.Example/a", "[::1]:80/a:b", &pinned] {
            assert_eq!(flaw(text), None, "{text}");
        }
    }

    #[test]
    fn each_flaw_is_told_apart() {
        let long_tag = format!("a:{}", "x".repeat(129));
        let flawed = [
            ("quay.io//a", Flaw::EmptyPart),
            ("a:", Flaw::EmptyPart),
            (":1", Flaw::EmptyPart),
            ("a.io/b:1:2", Flaw::TwoTags),
            ("ghcr.io/Org/a", Flaw::UpperCase),
            ("https://a.io/b", Flaw::Name),
            ("a___b", Flaw::Name),
            ("a-/b", Flaw::Name),
            ("a:1.0+build", Flaw::Tag),
            (&long_tag, Flaw::Tag),
            ("a@sha256:0f", Flaw::Digest),
        ];
        for (text, expected) in flawed {
            assert_eq!(flaw(text), Some(expected), "{text}");
        }
    }
}
