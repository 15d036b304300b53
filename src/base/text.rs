//! Searches in text that are run too often for those of the standard library, which set each search up anew.

use std::borrow::Cow;

use memchr::memmem::Finder;

/// Pieces of text that many files are searched for, to tell the few that are worth parsing.
#[derive(Debug, Default)]
pub struct Marks(Vec<Finder<'static>>);

impl Marks {
    pub fn new(marks: impl IntoIterator<Item = impl AsRef<str>>) -> Marks {
        Marks(marks.into_iter().map(|mark| Finder::new(mark.as_ref()).into_owned()).collect())
    }

    pub fn is_any_in(&self, text: &str) -> bool {
        self.0.iter().any(|mark| mark.find(text.as_bytes()).is_some())
    }
}

/// As `==`, for names. Two loads cost less than a call of `memcmp`. That call is slowest for an empty string, whose
/// address is not mapped: with AVX-512 it then takes eighty times as long.
#[inline]
pub fn is_same(first: &str, second: &str) -> bool {
    fn have_same_ends<const N: usize>(first: &[u8], second: &[u8]) -> bool {
        first.first_chunk::<N>() == second.first_chunk() && first.last_chunk::<N>() == second.last_chunk()
    }
    let first = first.as_bytes();
    let second = second.as_bytes();
    first.len() == second.len()
        && match first.len() {
            0..=1 => first.first() == second.first(),
            2..=3 => have_same_ends::<2>(first, second),
            4..=7 => have_same_ends::<4>(first, second),
            8..=16 => have_same_ends::<8>(first, second),
            _ => first == second,
        }
}

/// As [`str::split_inclusive`] at line breaks.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    let ends = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1).chain([text.len()]);
    ends.scan(0, |start, end| Some(&text[std::mem::replace(start, end)..end])).filter(|line| !line.is_empty())
}

/// The lines without their ends. One that ends in a backslash is joined to the next.
pub fn joined_lines(text: &str) -> impl Iterator<Item = Cow<'_, str>> {
    let mut lines = lines(text).map(|line| line.trim_end_matches(['\r', '\n']));
    std::iter::from_fn(move || {
        let mut joined = Cow::Borrowed(lines.next()?);
        while joined.ends_with('\\') {
            let longer = joined.to_mut();
            longer.pop();
            longer.extend([" ", lines.next().unwrap_or_default()]);
        }
        Some(joined)
    })
}

/// As [`str::split_once`], for an ASCII separator in a short text.
#[inline]
pub fn split_at_byte(text: &str, separator: u8) -> Option<(&str, &str)> {
    let position = text.bytes().position(|byte| byte == separator)?;
    Some((&text[..position], &text[position + 1..]))
}

/// As [`str::contains`], for texts that are mostly too short to repay setting a search up.
#[inline]
pub fn contains_short<const N: usize>(text: &str, part: &[u8; N]) -> bool {
    match text.len() {
        ..64 => text.as_bytes().array_windows().any(|window| window == part),
        _ => memchr::memmem::find(text.as_bytes(), part).is_some(),
    }
}

/// As [`str::ends_with`]. Testing the last byte first spares most calls of `memcmp`.
#[inline]
pub fn ends_with(text: &str, ending: &str) -> bool {
    ending.is_empty() || (text.as_bytes().last() == ending.as_bytes().last() && text.ends_with(ending))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_are_found_anywhere() {
        let marks = Marks::new(["kind:", "é"]);
        assert!(marks.is_any_in("a\nkind: b") && marks.is_any_in("café"));
        assert!(!marks.is_any_in("kind") && !Marks::default().is_any_in("kind:"));
    }

    #[test]
    fn texts_of_any_length_differ_by_any_one_byte() {
        for length in 0..20 {
            let text = "a".repeat(length);
            assert!(is_same(&text, &text.clone()) && !is_same(&text, &format!("{text}a")));
            for position in 0..length {
                let mut other = text.clone();
                other.replace_range(position..=position, "b");
                assert!(!is_same(&text, &other), "{other}");
            }
        }
    }

    #[test]
    fn endings_agree_with_the_standard_library() {
        for text in ["", "a", "a.png", "café"] {
            for ending in ["", "a", ".png", ".jpg", "é", "the café"] {
                assert_eq!(ends_with(text, ending), text.ends_with(ending));
            }
        }
    }

    #[test]
    fn a_part_is_found_in_short_and_long_texts() {
        for padding in [0, 1, 59, 60, 200].map(|length| "x".repeat(length)) {
            assert!(contains_short(&format!("{padding}.svc"), b".svc"));
            assert!(!contains_short(&format!("{padding}.sv"), b".svc"));
        }
    }

    #[test]
    fn lines_agree_with_the_standard_library() {
        for text in ["", "\n", "a", "a\n", "é\r\n\nb"] {
            assert!(lines(text).eq(text.split_inclusive('\n')), "{text:?}");
        }
    }

    #[test]
    fn a_backslash_joins_lines_with_either_ending() {
        let lines: Vec<_> = joined_lines("helm\\\r\ninstall\\\nweb\r\n\nlast\\").collect();
        assert_eq!(lines, ["helm install web", "", "last "]);
    }

    #[test]
    fn splitting_agrees_with_the_standard_library() {
        for text in ["", ".", "a.b.c", "é.", "none"] {
            assert_eq!(split_at_byte(text, b'.'), text.split_once('.'));
        }
    }
}
