//! The two kinds of file pattern in a chart. Matching is direct: a chart has dozens of patterns and
//! few files, so compiling each to a regular expression would cost more than the whole render.

use std::iter::Peekable;
use std::str::Chars;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    /// Go's `filepath.Match`, for `.helmignore`: `*`, `?` and `[^a-z]`.
    Shell,
    /// For `.Files.Glob`: also `**` and `{a,b}`, and a class is negated by `!`.
    Extended,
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
            let mut step = |takes: &dyn Fn(char) -> bool| {
                for at in (0..name.len()).rev() {
                    reached[at + 1] = reached[at] && takes(name[at]);
                }
                reached[0] = false;
            };
            match part {
                Part::Literal(literal) => step(&|c| c == *literal),
                Part::Class { negated, ranges } => {
                    step(&|c| ranges.iter().any(|(low, high)| (*low..=*high).contains(&c)) != *negated)
                }
                Part::Star { crosses_directories } => (0..name.len())
                    .for_each(|at| reached[at + 1] |= reached[at] && (*crosses_directories || name[at] != '/')),
                Part::Either(choices) => {
                    let before = reached.to_vec();
                    reached.fill(false);
                    for choice in choices {
                        let mut after = before.clone();
                        choice.advance(name, &mut after);
                        for (any, this) in reached.iter_mut().zip(after) {
                            *any |= this;
                        }
                    }
                }
            }
        }
    }
}

fn sequence(chars: &mut Peekable<Chars>, syntax: Syntax, depth: usize) -> Option<Glob> {
    let extended = syntax == Syntax::Extended;
    let mut parts = Vec::new();
    while let Some(c) = chars.next_if(|c| depth == 0 || !matches!(c, ',' | '}')) {
        parts.push(match c {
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
            _ => Part::Literal(c),
        });
    }
    Some(Glob(parts))
}

fn class(chars: &mut Peekable<Chars>, negation: char) -> Option<Part> {
    let member = |chars: &mut Peekable<Chars>| match chars.next()? {
        '\\' => chars.next(),
        ']' => None,
        c => Some(c),
    };
    let negated = chars.next_if_eq(&negation).is_some();
    let mut ranges = Vec::new();
    while ranges.is_empty() || chars.next_if_eq(&']').is_none() {
        let low = member(chars)?;
        ranges.push((low, if chars.next_if_eq(&'-').is_some() { member(chars)? } else { low }));
    }
    Some(Part::Class { negated, ranges })
}
