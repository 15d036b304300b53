//! The patterns of Go's `path.Match` and of gobwas/glob. Matching is direct: a chart has dozens of patterns
//! and few files, so compiling each to a regular expression would cost more than the whole render.

use std::iter::Peekable;
use std::str::Chars;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    /// For `.helmignore`: `*`, `?` and `[^a-z]` (path/filepath/match.go, Go 1.26).
    Shell,
    /// For Flux's `${name#pattern}`: the same, but `*` and `?` also take a slash.
    FlatShell,
    /// For `.Files.Glob`: also `**` and `{a,b}`, and a class is negated by `!`. This is
    /// gobwas/glob 0.2.3, as pkg/engine/files.go of Helm 4.2.0 calls it.
    Extended,
    /// gobwas/glob without separators, as Argo CD mostly calls it: `*` and `?` also take a slash.
    Flat,
}

#[derive(Debug)]
pub struct Glob(Vec<Part>);

#[derive(Debug)]
enum Part {
    Literal(char),
    Class { negated: bool, ranges: Vec<(char, char)> },
    Star { crosses_directories: bool },
    Either(Vec<Glob>),
}

const MAX_NESTING: usize = 32;

impl Glob {
    pub fn parse(pattern: &str, syntax: Syntax) -> Option<Glob> {
        sequence(&mut pattern.chars().peekable(), syntax, 0)
    }

    pub fn matches(&self, name: &str) -> bool {
        if let Some(Part::Literal(last)) = self.0.last()
            && !name.ends_with(*last)
        {
            return false;
        }
        let name: Vec<char> = name.chars().collect();
        let mut reached = vec![false; name.len() + 1];
        reached[0] = true;
        self.advance(&name, &mut reached);
        reached[name.len()]
    }

    /// Turns the offsets at which this pattern may start into those at which it may end.
    fn advance(&self, name: &[char], reached: &mut [bool]) {
        for part in &self.0 {
            match part {
                Part::Literal(literal) => advance_by_one(name, reached, |character| character == *literal),
                Part::Class { negated, ranges } => advance_by_one(name, reached, |character| {
                    ranges.iter().any(|(low, high)| (*low..=*high).contains(&character)) != *negated
                }),
                Part::Star { crosses_directories } => {
                    for (offset, character) in name.iter().enumerate() {
                        reached[offset + 1] |= reached[offset] && (*crosses_directories || *character != '/');
                    }
                }
                Part::Either(choices) => advance_by_any(choices, name, reached),
            }
        }
    }
}

fn advance_by_one(name: &[char], reached: &mut [bool], matches: impl Fn(char) -> bool) {
    for (offset, character) in name.iter().enumerate().rev() {
        reached[offset + 1] = reached[offset] && matches(*character);
    }
    reached[0] = false;
}

fn advance_by_any(choices: &[Glob], name: &[char], reached: &mut [bool]) {
    let before = reached.to_vec();
    reached.fill(false);
    for choice in choices {
        let mut after = before.clone();
        choice.advance(name, &mut after);
        for (by_any, by_this) in reached.iter_mut().zip(after) {
            *by_any |= by_this;
        }
    }
}

/// Parses up to the end, or inside braces up to the next `,` or `}`.
fn sequence(chars: &mut Peekable<Chars>, syntax: Syntax, depth: usize) -> Option<Glob> {
    let extended = matches!(syntax, Syntax::Extended | Syntax::Flat);
    let is_flat = matches!(syntax, Syntax::Flat | Syntax::FlatShell);
    let mut parts = Vec::new();
    while let Some(character) = chars.next_if(|character| depth == 0 || !matches!(character, ',' | '}')) {
        parts.push(match character {
            '*' if is_flat => Part::Star { crosses_directories: true },
            '?' if is_flat => Part::Class { negated: true, ranges: Vec::new() },
            '*' => Part::Star { crosses_directories: extended && chars.next_if_eq(&'*').is_some() },
            '?' => Part::Class { negated: true, ranges: vec![('/', '/')] },
            '\\' => Part::Literal(chars.next()?),
            '[' => class(chars, if extended { '!' } else { '^' })?,
            '{' if extended && depth < MAX_NESTING => {
                let mut choices = vec![sequence(chars, syntax, depth + 1)?];
                while chars.next() == Some(',') {
                    choices.push(sequence(chars, syntax, depth + 1)?);
                }
                Part::Either(choices)
            }
            _ => Part::Literal(character),
        });
    }
    Some(Glob(parts))
}

fn class(chars: &mut Peekable<Chars>, negation: char) -> Option<Part> {
    let negated = chars.next_if_eq(&negation).is_some();
    let mut ranges = Vec::new();
    while ranges.is_empty() || chars.next_if_eq(&']').is_none() {
        let low = class_member(chars)?;
        let high = if chars.next_if_eq(&'-').is_some() { class_member(chars)? } else { low };
        ranges.push((low, high));
    }
    Some(Part::Class { negated, ranges })
}

fn class_member(chars: &mut Peekable<Chars>) -> Option<char> {
    match chars.next()? {
        '\\' => chars.next(),
        ']' => None,
        character => Some(character),
    }
}
