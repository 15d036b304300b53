//! What a page presents as steps: headings, the items of numbered lists, and the rows of numbered tables.

use std::ops::Range;

use super::names::STEP_WORDS;
use crate::lang::markdown::{Page, Role, Table, Text};

pub struct Step<'a> {
    pub text: &'a Text,
    /// The same for the steps of one sequence.
    pub sequence: Sequence,
    /// The step's position in the page's passages, if it is a heading.
    pub heading: Option<usize>,
    pub number: Option<StepNumber>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sequence {
    /// The headings of one level below one heading.
    Headings {
        level: usize,
        section: Option<usize>,
    },
    List(usize),
    Table(usize),
}

/// Such as "phase 2b", in lower case.
#[derive(Clone, PartialEq, Eq)]
pub struct StepNumber {
    pub word: &'static str,
    pub number: String,
}

pub fn of(page: &Page) -> Vec<Step<'_>> {
    let mut steps = Vec::new();
    for (position, passage) in page.passages.iter().enumerate() {
        let text = &passage.text;
        match passage.role {
            Role::Heading(level) => {
                let sequence = Sequence::Headings { level, section: passage.section };
                steps.push(Step { text, sequence, heading: Some(position), number: number_of(&text.words) });
            }
            Role::Numbered(list) => {
                steps.push(Step { text, sequence: Sequence::List(list), heading: None, number: None });
            }
            Role::Prose => {}
        }
    }
    for (position, table) in page.tables.iter().enumerate() {
        steps.extend(in_table(table, Sequence::Table(position)));
    }
    steps
}

fn in_table(table: &Table, sequence: Sequence) -> Vec<Step<'_>> {
    let Some(number_column) = table.column(&STEP_WORDS).or(table.column(&["#", "order"])) else { return Vec::new() };
    let text_column = if number_column == 0 { 1 } else { 0 };
    let title = &table.header[number_column].words;
    let word = step_word(title).unwrap_or("step");
    let mut steps = Vec::new();
    for row in &table.rows {
        if let Some(number) = number_of(&row[number_column].words)
            && let Some(text) = row.get(text_column)
        {
            steps.push(Step { text, sequence, heading: None, number: Some(StepNumber { word, ..number }) });
        }
    }
    steps
}

/// The first `Phase 2` in the text, or else a bare number at its start.
fn number_of(text: &str) -> Option<StepNumber> {
    match numbers(text).next() {
        Some((_, number)) => Some(number),
        None => Some(StepNumber { word: "step", number: leading_number(text)? }),
    }
}

/// Each `Phase 2` or `step 3b` in a text, with its range.
pub fn numbers(text: &str) -> impl Iterator<Item = (Range<usize>, StepNumber)> {
    let pairs = text.as_bytes().windows(2).enumerate();
    let spaces_before_digits = pairs.filter(|(_, pair)| pair[1].is_ascii_digit() && pair[0] == b' ');
    spaces_before_digits.filter_map(|(space, _)| {
        let word = step_word(text[..space].rsplit(|c: char| !c.is_alphanumeric()).next()?)?;
        let number = leading_number(&text[space + 1..])?;
        Some((space - word.len()..space + 1 + number.len(), StepNumber { word, number }))
    })
}

fn step_word(text: &str) -> Option<&'static str> {
    STEP_WORDS.into_iter().find(|word| text.eq_ignore_ascii_case(word))
}

fn leading_number(text: &str) -> Option<String> {
    let number = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '.').next()?.trim_end_matches('.');
    let letters = number.chars().filter(char::is_ascii_alphabetic).count();
    let is_number = number.starts_with(|c: char| c.is_ascii_digit()) && number.len() <= 4 && letters <= 1;
    is_number.then(|| number.to_lowercase())
}
