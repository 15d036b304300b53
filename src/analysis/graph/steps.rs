//! What a page presents as steps: headings, the items of numbered lists, and the rows of numbered tables.

use super::names::{Names, STEP_WORDS};
use crate::lang::markdown::{Page, Role, Text};

pub struct Step<'a> {
    pub text: &'a Text,
    /// The same for the steps of one sequence.
    pub sequence: Sequence,
    /// Its position in the page's passages, if it is a heading.
    pub heading: Option<usize>,
    /// Such as `("phase", "2b")`.
    pub number: Option<(&'static str, String)>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sequence {
    /// With their level and the heading above them.
    Headings(usize, Option<usize>),
    List(usize),
    Table(usize),
}

pub fn of(page: &Page) -> Vec<Step<'_>> {
    let mut steps = Vec::new();
    for (at, passage) in page.passages.iter().enumerate() {
        let text = &passage.text;
        steps.push(match passage.role {
            Role::Heading(level) => {
                let stated = numbers(&text.words).next().map(|(_, word, number)| (word, number));
                let number = stated.or_else(|| Some(("step", leading_number(&text.words)?)));
                Step { text, sequence: Sequence::Headings(level, passage.section), heading: Some(at), number }
            }
            Role::Numbered(list) => Step { text, sequence: Sequence::List(list), heading: None, number: None },
            Role::Prose => continue,
        });
    }
    for (at, table) in page.tables.iter().enumerate() {
        let Some(column) = table.column(&STEP_WORDS).or(table.column(&["#", "order"])) else { continue };
        let word = STEP_WORDS.into_iter().find(|word| table.header[column].words.eq_ignore_ascii_case(word));
        for row in &table.rows {
            let cell = &row[column].words;
            let number = numbers(cell).next().map(|(_, _, number)| number).or_else(|| leading_number(cell));
            if let Some((number, text)) = number.zip(row.get(usize::from(column == 0))) {
                let number = Some((word.unwrap_or("step"), number));
                steps.push(Step { text, sequence: Sequence::Table(at), heading: None, number });
            }
        }
    }
    steps
}

/// The units that a step is about: those that it names, or its only name in backticks.
pub fn units(text: &Text, names: &Names) -> Vec<usize> {
    match (names.find(&text.words), &text.code[..]) {
        (found, [only]) if found.is_empty() => names.find(only),
        (found, _) => found,
    }
}

/// Each `Phase 2` or `step 3b` in a text, with its range.
pub fn numbers(text: &str) -> impl Iterator<Item = (std::ops::Range<usize>, &'static str, String)> {
    let pairs = text.as_bytes().windows(2).enumerate();
    let spaces = pairs.filter(|(_, pair)| pair[1].is_ascii_digit() && pair[0] == b' ').map(|(at, _)| at);
    spaces.filter_map(|at| {
        let before = text[..at].rsplit(|c: char| !c.is_alphanumeric()).next()?;
        let word = STEP_WORDS.into_iter().find(|word| before.eq_ignore_ascii_case(word))?;
        let number = leading_number(&text[at + 1..])?;
        Some((at - word.len()..at + 1 + number.len(), word, number))
    })
}

fn leading_number(text: &str) -> Option<String> {
    let number = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '.').next()?.trim_end_matches('.');
    let letters = number.chars().filter(char::is_ascii_alphabetic).count();
    (number.starts_with(|c: char| c.is_ascii_digit()) && number.len() <= 4 && letters <= 1)
        .then(|| number.to_lowercase())
}
