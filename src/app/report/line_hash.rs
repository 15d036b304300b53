//! The fingerprint by which GitHub's code scanning follows an alert: `primaryLocationLineHash`.
//!
//! It is a hash of the text from the start of a line on (`hash` in src/fingerprints.ts of github/codeql-action 4).

use rustc_hash::FxHashMap;

/// How many UTF-16 units are hashed. Spaces and tabs do not count.
const WINDOW: usize = 100;
const BASE: u64 = 37;
const END_OF_FILE: u16 = u16::MAX;

/// The fingerprint of each line.
pub fn of_lines(text: &str) -> Vec<String> {
    let text = text.replace([' ', '\t'], "").replace("\r\n", "\n").replace('\r', "\n");
    let units: Vec<u16> = text.encode_utf16().chain([END_OF_FILE]).collect();
    let starts = (0..units.len()).filter(|&at| at == 0 || units[at - 1] == u16::from(b'\n'));
    let mut counts: FxHashMap<u64, usize> = FxHashMap::default();
    let mut fingerprints = Vec::new();
    for start in starts {
        let window = units[start..].iter().chain(std::iter::repeat(&0)).take(WINDOW);
        let hash = window.fold(0u64, |hash, &unit| hash.wrapping_mul(BASE).wrapping_add(unit.into()));
        let count = counts.entry(hash).or_default();
        *count += 1;
        fingerprints.push(format!("{hash:x}:{count}"));
    }
    fingerprints
}

#[cfg(test)]
mod tests {
    use super::of_lines;

    /// The values are those that codeql-action's own tests expect.
    #[test]
    fn lines_get_the_fingerprints_that_github_gives_them() {
        assert_eq!(of_lines(""), ["c129715d7a2bc9a3:1"]);
        let expected = ["271789c17abda88f:1", "54703d4cd895b18:1", "180aee12dab6264:1", "a23a3dc5e078b07b:1"];
        assert_eq!(of_lines(" a\nb\n  \t\tc\n d"), expected);
        assert_eq!(of_lines(" a\r\nb\r\n  \t\tc\r\n d"), expected);
        assert!(of_lines(&"x\n".repeat(200))[1].ends_with(":2"));
    }
}
