//! Versions and ranges as Helm reads them, which is more loosely than the SemVer standard.

use std::cmp::Ordering;
use std::fmt;

#[derive(Clone, Debug, Default)]
pub struct Version {
    pub major: u64,
    pub minor: u64,
    pub patch: u64,
    pub prerelease: String,
    /// What follows `+`. It plays no part in comparisons.
    pub metadata: String,
}

/// A version whose numbers may be missing or wildcards.
struct Parts<'a> {
    numbers: Vec<&'a str>,
    prerelease: &'a str,
    metadata: &'a str,
}

impl Parts<'_> {
    fn parse(text: &str) -> Option<Parts<'_>> {
        fn suffix(text: &str, mark: char) -> Option<(&str, &str)> {
            let Some((before, after)) = text.split_once(mark) else { return Some((text, "")) };
            let is_word = |word: &str| !word.is_empty() && word.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'-');
            after.split('.').all(is_word).then_some((before, after))
        }
        let (text, metadata) = suffix(text.strip_prefix('v').unwrap_or(text), '+')?;
        let (text, prerelease) = suffix(text, '-')?;
        let padded = |word: &str| word.len() > 1 && word.starts_with('0') && word.bytes().all(|b| b.is_ascii_digit());
        let numbers: Vec<&str> = text.split('.').collect();
        (numbers.len() <= 3 && !prerelease.split('.').any(padded)).then_some(Parts { numbers, prerelease, metadata })
    }

    /// The version that the first `count` numbers give.
    fn version(&self, count: usize) -> Option<Version> {
        let number = |index: usize| if index < count { self.numbers[index].parse().ok() } else { Some(0) };
        let prerelease = self.prerelease.to_owned();
        let metadata = self.metadata.to_owned();
        Some(Version { major: number(0)?, minor: number(1)?, patch: number(2)?, prerelease, metadata })
    }
}

impl Version {
    /// Also reads `v1.2` and `01.2.3`.
    pub fn parse(text: &str) -> Option<Version> {
        let parts = Parts::parse(text)?;
        parts.version(parts.numbers.len())
    }

    fn numbers(&self) -> [u64; 3] {
        [self.major, self.minor, self.patch]
    }
}

impl Ord for Version {
    fn cmp(&self, other: &Version) -> Ordering {
        // Numbers come before words, and a release after all its prereleases.
        fn words(version: &Version) -> impl Iterator<Item = Result<u64, &str>> {
            version.prerelease.split('.').map(|word| word.parse().map_err(|_| word))
        }
        let rank = |version: &Version| (version.numbers(), version.prerelease.is_empty());
        rank(self).cmp(&rank(other)).then_with(|| words(self).cmp(words(other)))
    }
}

impl PartialOrd for Version {
    fn partial_cmp(&self, other: &Version) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Version {
    fn eq(&self, other: &Version) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Version {}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.major, self.minor, self.patch)?;
        for (mark, suffix) in [('-', &self.prerelease), ('+', &self.metadata)] {
            if !suffix.is_empty() {
                write!(f, "{mark}{suffix}")?;
            }
        }
        Ok(())
    }
}

/// Such as `>=1.2, <2 || ^3.x`: alternatives, each of which is a list of bounds that must all hold.
#[derive(Clone, Debug)]
pub struct Range(Vec<Vec<Bound>>);

#[derive(Clone, Debug)]
struct Bound {
    operator: &'static str,
    version: Version,
    /// How many of the three numbers stand before a wildcard or the end.
    given: usize,
}

impl Range {
    pub fn parse(text: &str) -> Option<Range> {
        text.split("||").map(bounds).collect::<Option<_>>().map(Range)
    }

    pub fn matches(&self, version: &Version) -> bool {
        self.0.iter().any(|bounds| {
            let takes_prereleases = bounds.iter().any(|bound| !bound.version.prerelease.is_empty());
            (takes_prereleases || version.prerelease.is_empty()) && bounds.iter().all(|bound| bound.holds(version))
        })
    }
}

/// Whether both can be read, and `version` lies in `range`.
pub fn satisfies(version: &str, range: &str) -> bool {
    Range::parse(range).zip(Version::parse(version)).is_some_and(|(range, version)| range.matches(&version))
}

fn bounds(text: &str) -> Option<Vec<Bound>> {
    const OPERATORS: [&str; 11] = ["!=", ">=", "=>", "<=", "=<", "~>", "=", ">", "<", "~", "^"];
    let mut bounds: Vec<Bound> = Vec::new();
    let mut rest = text.trim_ascii();
    loop {
        let mut operator = OPERATORS.into_iter().find(|operator| rest.starts_with(operator)).unwrap_or("");
        rest = rest[operator.len()..].trim_ascii_start();
        if let Some(upper) = rest.strip_prefix("- ").filter(|_| operator.is_empty()) {
            bounds.last_mut().filter(|lower| lower.operator.is_empty())?.operator = ">=";
            (operator, rest) = ("<=", upper.trim_ascii_start());
        }
        let (word, after) = rest.split_at(rest.find([' ', '\t', '\n', '\r', ',']).unwrap_or(rest.len()));
        let parts = Parts::parse(word)?;
        let is_part = |part: &&str| !part.is_empty() && part.bytes().all(|b| b"0123456789xX*".contains(&b));
        let given = parts.numbers.iter().take_while(|part| !matches!(**part, "x" | "X" | "*")).count();
        bounds.push(Bound {
            operator,
            version: parts.version(given).filter(|_| parts.numbers.iter().all(is_part))?,
            given,
        });
        if after.is_empty() {
            return Some(bounds);
        }
        rest = after.trim_ascii_start();
        rest = rest.strip_prefix(',').unwrap_or(rest).trim_ascii_start();
    }
}

impl Bound {
    fn holds(&self, version: &Version) -> bool {
        let theirs = version.numbers();
        let mine = self.version.numbers();
        let compare = |count: usize| theirs[..count].cmp(&mine[..count]);
        let at_least = *version >= self.version;
        match (self.operator, self.given) {
            ("" | "=", 3) => *version == self.version,
            ("" | "=" | "~" | "~>", 1) => at_least && compare(1).is_eq(),
            ("" | "=" | "~" | "~>", given) => at_least && (compare(2).is_eq() || (given != 2 && mine == [0; 3])),
            ("!=", 1) => compare(1).is_ne(),
            ("!=", 2) => compare(2).is_ne() || version.prerelease != self.version.prerelease,
            ("!=", _) => *version != self.version,
            (">", given @ (1 | 2)) => compare(given).is_gt(),
            (">", _) => *version > self.version,
            ("<", _) => !at_least,
            (">=" | "=>", _) => at_least,
            ("<=" | "=<", 3) => *version <= self.version,
            ("<=" | "=<", given) => compare(if given == 1 { 1 } else { 2 }).is_le(),
            (_, given) if mine[0] > 0 || given == 1 => at_least && compare(1).is_eq(),
            (_, given) => at_least && compare(if mine[1] > 0 || given == 2 { 2 } else { 3 }).is_eq(),
        }
    }
}
