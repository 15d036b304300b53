//! Brace expansion, which makes two words of `deploy/{api,web}`. It comes before all other expansions, so it sees no
//! quoted text and no variable's value.

use std::ops::Range;

use super::UNKNOWN;
use super::syntax::{Part, PartKind, RawWord};

/// A word with more braces, or one that stands for more words, is unknown.
const MAX_BRACES: usize = 16;
const MAX_WORDS: usize = 256;

#[derive(Clone, Copy)]
pub(super) enum Piece<'a> {
    /// `{`, `,` or `}`, or the text between them. It lies outside quotes, in this part of the word.
    Bare(&'a str, &'a Part),
    /// A quotation or an expansion.
    Opaque(&'a Part),
}

/// The pieces of each word that `word` stands for. None past the limits.
pub(super) fn expand(word: &RawWord) -> Option<Vec<Vec<Piece<'_>>>> {
    let whole: Vec<Piece> = word.parts.iter().flat_map(pieces).collect();
    if whole.iter().filter(|piece| piece.text() == Some("{")).count() > MAX_BRACES {
        return None;
    }
    if is_meant_as_a_value(&whole) {
        return Some(vec![whole]);
    }
    let mut words = Vec::new();
    let mut pending = vec![whole];
    while let Some(word) = pending.pop() {
        match first_group(&word) {
            Some((place, items)) => {
                let with = |item: &Vec<_>| [&word[..place.start], item, &word[place.end..]].concat();
                pending.extend(items.iter().rev().map(with));
            }
            None => words.push(word),
        }
        if words.len() + pending.len() > MAX_WORDS {
            return None;
        }
    }
    Some(words)
}

impl<'a> Piece<'a> {
    fn text(self) -> Option<&'a str> {
        match self {
            Piece::Bare(text, _) => Some(text),
            Piece::Opaque(_) => None,
        }
    }
}

fn pieces(part: &Part) -> Vec<Piece<'_>> {
    // Text that is shorter than its source had a backslash, which may have quoted a brace.
    let text = match &part.kind {
        PartKind::Literal(text) if !part.is_quoted && text.len() == part.bytes.len() => text,
        _ => return vec![Piece::Opaque(part)],
    };
    let marks = ['{', ',', '}'];
    let runs = text.split_inclusive(marks).flat_map(|run| {
        let (before, mark) = run.split_at(run.strip_suffix(marks).unwrap_or(run).len());
        [before, mark]
    });
    runs.filter(|run| !run.is_empty()).map(|run| Piece::Bare(run, part)).collect()
}

/// Whether the word is like Helm's `hosts={a,b}`, or JSON. bash would tear those apart, so they are written for dash,
/// which has no brace expansion.
fn is_meant_as_a_value(word: &[Piece]) -> bool {
    let first = word.first().and_then(|piece| piece.text()).unwrap_or_default();
    let is_assignment = first.contains('=') && !first.starts_with('-');
    is_assignment || (first == "{" && word.iter().any(|piece| piece.text().is_some_and(|text| text.starts_with(':'))))
}

/// The place of the first pair of braces that expands, and what it expands to.
fn first_group<'a>(word: &[Piece<'a>]) -> Option<(Range<usize>, Vec<Vec<Piece<'a>>>)> {
    let mut openings = (0..word.len()).filter(|&position| word[position].text() == Some("{"));
    openings.find_map(|start| {
        let (length, items) = items_before_closing(&word[start + 1..])?;
        let place = start..start + length + 2;
        match &items[..] {
            [only] => match only[..] {
                // A range is for counting, and its numbers are of no use.
                [Piece::Bare(text, part)] if is_range(text) => Some((place, vec![vec![Piece::Bare(UNKNOWN, part)]])),
                _ => None,
            },
            _ => Some((place, items)),
        }
    })
}

/// The number of pieces before the brace that closes a group, and those pieces divided at the group's own commas.
fn items_before_closing<'a>(rest: &[Piece<'a>]) -> Option<(usize, Vec<Vec<Piece<'a>>>)> {
    let mut items = vec![Vec::new()];
    let mut depth = 0;
    for (position, &piece) in rest.iter().enumerate() {
        match piece.text() {
            Some("}") if depth == 0 => return Some((position, items)),
            Some(",") if depth == 0 => {
                items.push(Vec::new());
                continue;
            }
            Some("{") => depth += 1,
            Some("}") => depth -= 1,
            _ => {}
        }
        items.last_mut()?.push(piece);
    }
    None
}

/// Whether the text is like `1..9`, `0..10..2` or `a..e`.
fn is_range(text: &str) -> bool {
    let is_letter = |end: &str| end.len() == 1 && end.bytes().all(|byte| byte.is_ascii_alphabetic());
    text.contains("..") && text.split("..").all(|end| end.parse::<i64>().is_ok() || is_letter(end))
}
