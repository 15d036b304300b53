//! Versions and ranges as Helm reads them, which is more loosely than the SemVer standard
//! (version.go and constraints.go, Masterminds/semver 3.5.0).

use std::cmp::Ordering;
use std::fmt;

#[derive(Clone, Debug, Default)]
pub struct Version {
    pub major: u64,
    pub minor: u64,
    pub patch: u64,
    /// What follows `-`, or empty as in Go.
    pub prerelease: String,
    /// What follows `+`, or empty. It plays no part in comparisons.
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
        let text = text.strip_prefix('v').unwrap_or(text);
        let (text, metadata) = split_suffix(text, '+')?;
        let (text, prerelease) = split_suffix(text, '-')?;
        let numbers: Vec<&str> = text.split('.').collect();
        if numbers.len() > 3 || prerelease.split('.').any(is_zero_padded) {
            return None;
        }
        Some(Parts { numbers, prerelease, metadata })
    }

    /// The version that the first `count` numbers give.
    fn version(&self, count: usize) -> Option<Version> {
        let number = |index: usize| if index < count { self.numbers[index].parse().ok() } else { Some(0) };
        let prerelease = self.prerelease.to_owned();
        let metadata = self.metadata.to_owned();
        Some(Version { major: number(0)?, minor: number(1)?, patch: number(2)?, prerelease, metadata })
    }
}

/// Splits off the prerelease or the metadata. None if it is not words with dots between them.
fn split_suffix(text: &str, separator: char) -> Option<(&str, &str)> {
    let Some((before, suffix)) = text.split_once(separator) else { return Some((text, "")) };
    suffix.split('.').all(is_identifier).then_some((before, suffix))
}

fn is_zero_padded(word: &str) -> bool {
    word.len() > 1 && word.starts_with('0') && word.bytes().all(|byte| byte.is_ascii_digit())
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
        for (separator, suffix) in [('-', &self.prerelease), ('+', &self.metadata)] {
            if !suffix.is_empty() {
                write!(f, "{separator}{suffix}")?;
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
    /// None for a bare version, which may yet become the lower end of `1.2 - 1.4`.
    operator: Option<Operator>,
    version: Version,
    /// How many of the three numbers stand before a wildcard or the end.
    given: usize,
}

#[derive(Clone, Copy, Debug)]
enum Operator {
    Equal,
    NotEqual,
    Greater,
    GreaterOrEqual,
    Less,
    LessOrEqual,
    /// `~1.2.3` allows later patches.
    Tilde,
    /// `^1.2.3` allows later versions that keep the first number that is not zero.
    Caret,
}

/// A spelling stands before any shorter one that it starts with.
const OPERATORS: [(&str, Operator); 11] = [
    ("!=", Operator::NotEqual),
    (">=", Operator::GreaterOrEqual),
    ("=>", Operator::GreaterOrEqual),
    ("<=", Operator::LessOrEqual),
    ("=<", Operator::LessOrEqual),
    ("~>", Operator::Tilde),
    ("=", Operator::Equal),
    (">", Operator::Greater),
    ("<", Operator::Less),
    ("~", Operator::Tilde),
    ("^", Operator::Caret),
];

impl Range {
    pub fn parse(text: &str) -> Option<Range> {
        text.split("||").map(parse_bounds).collect::<Option<_>>().map(Range)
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

fn parse_bounds(text: &str) -> Option<Vec<Bound>> {
    let mut bounds: Vec<Bound> = Vec::new();
    let mut rest = text.trim_ascii();
    loop {
        let mut operator = None;
        if let Some((spelling, found)) = OPERATORS.iter().find(|(spelling, _)| rest.starts_with(spelling)) {
            operator = Some(*found);
            rest = &rest[spelling.len()..];
        } else if let Some(upper_end) = rest.strip_prefix("- ") {
            // `1.2 - 1.4` is `>=1.2, <=1.4`.
            let lower_end = bounds.last_mut().filter(|bound| bound.operator.is_none())?;
            lower_end.operator = Some(Operator::GreaterOrEqual);
            operator = Some(Operator::LessOrEqual);
            rest = upper_end;
        }
        rest = rest.trim_ascii_start();
        let (version, after) = rest.split_at(rest.find([' ', '\t', '\n', '\r', ',']).unwrap_or(rest.len()));
        bounds.push(Bound::parse(operator, version)?);
        if after.is_empty() {
            return Some(bounds);
        }
        rest = after.trim_ascii_start();
        rest = rest.strip_prefix(',').unwrap_or(rest).trim_ascii_start();
    }
}

impl Bound {
    fn parse(operator: Option<Operator>, version: &str) -> Option<Bound> {
        let parts = Parts::parse(version)?;
        if !parts.numbers.iter().all(|number| is_number_or_wildcard(number)) {
            return None;
        }
        let given = parts.numbers.iter().take_while(|number| !matches!(**number, "x" | "X" | "*")).count();
        Some(Bound { operator, version: parts.version(given)?, given })
    }

    fn holds(&self, version: &Version) -> bool {
        use Operator::{Caret, Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual, Tilde};
        let limit = self.version.numbers();
        let compare_first = |count: usize| version.numbers()[..count].cmp(&limit[..count]);
        let is_at_least = *version >= self.version;
        match (self.operator.unwrap_or(Equal), self.given) {
            (Equal, 3) => *version == self.version,
            (Equal | Tilde, 1) => is_at_least && compare_first(1).is_eq(),
            // `*` and `~0.0.0` allow every version.
            (Equal | Tilde, 0 | 3) if limit == [0; 3] => is_at_least,
            (Equal | Tilde, _) => is_at_least && compare_first(2).is_eq(),
            (NotEqual, 1) => compare_first(1).is_ne(),
            (NotEqual, 2) => compare_first(2).is_ne() || version.prerelease != self.version.prerelease,
            (NotEqual, _) => *version != self.version,
            (Greater, given @ (1 | 2)) => compare_first(given).is_gt(),
            (Greater, _) => *version > self.version,
            (GreaterOrEqual, _) => is_at_least,
            (Less, _) => !is_at_least,
            (LessOrEqual, 3) => *version <= self.version,
            (LessOrEqual, 1) => compare_first(1).is_le(),
            (LessOrEqual, _) => compare_first(2).is_le(),
            (Caret, given) if self.version.major > 0 || given == 1 => is_at_least && compare_first(1).is_eq(),
            (Caret, given) if self.version.minor > 0 || given == 2 => is_at_least && compare_first(2).is_eq(),
            (Caret, _) => is_at_least && compare_first(3).is_eq(),
        }
    }
}

fn is_identifier(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
}

fn is_number_or_wildcard(number: &str) -> bool {
    !number.is_empty() && number.bytes().all(|byte| b"0123456789xX*".contains(&byte))
}

/// Whether the text is a word such as `latest` or `HEAD`, which is neither a version nor a range.
pub fn is_a_word(text: &str) -> bool {
    text == "HEAD" || (text.len() > 1 && text.bytes().all(|byte| byte.is_ascii_lowercase()))
}
