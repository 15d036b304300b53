//! Reads what a Markdown page says about the code: its headings, tables and diagrams, with spans.

mod boxes;
mod diagram;
mod dot;
mod mermaid;
mod read;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use diagram::{Arrow, Diagram, Notation, Shape};

use crate::base::memo::Memo;
use crate::base::source::{File, FileId, Span, path};

#[derive(Debug)]
pub struct Page {
    pub file: Arc<File>,
    /// In the order of the page.
    pub passages: Vec<Passage>,
    pub tables: Vec<Table>,
    pub diagrams: Vec<Diagram>,
    /// Comments that bind a diagram, and have none below them.
    pub loose_bindings: Vec<Span>,
}

/// Words without their markup. A line break is `\n`.
#[derive(Clone, Debug, Default)]
pub struct Text {
    pub words: String,
    pub span: Span,
    /// What stands in backticks.
    pub code: Vec<String>,
}

#[derive(Debug)]
pub struct Passage {
    pub text: Text,
    pub role: Role,
    /// The heading that it stands under, as a position in [`Page::passages`].
    pub section: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// With its level.
    Heading(usize),
    /// The start of an item of a numbered list, with the offset of that list.
    Numbered(usize),
    Prose,
}

#[derive(Debug, Default)]
pub struct Table {
    pub header: Vec<Text>,
    /// Each as long as the header.
    pub rows: Vec<Vec<Text>>,
    pub section: Option<usize>,
}

impl Page {
    /// The headings above something in `section`, the nearest first.
    pub fn headings(&self, section: Option<usize>) -> impl Iterator<Item = &Text> {
        std::iter::successors(section, |&at| self.passages[at].section).map(|at| &self.passages[at].text)
    }
}

impl Table {
    /// The first column with one of these titles, which are in lower case.
    pub fn column(&self, titles: &[&str]) -> Option<usize> {
        self.header.iter().position(|cell| titles.contains(&cell.words.to_lowercase().trim_end_matches('?')))
    }
}

impl Text {
    /// The name that a cell gives, without the remarks beside it.
    pub fn name(&self) -> &str {
        self.code.first().unwrap_or(&self.words).trim()
    }
}

/// Parses each page once.
#[derive(Debug, Default)]
pub struct Pages(Memo<FileId, Arc<Page>>);

impl Pages {
    pub fn parse(&self, file: &Arc<File>) -> Arc<Page> {
        self.0.get_or_wait(&file.id, || Arc::new(read::page(file)))
    }
}

pub fn is_page(file: &Path) -> bool {
    file.extension().is_some_and(|extension| ["md", "markdown", "mdx"].iter().any(|it| extension == *it))
}

pub fn is_readme(file: &Path) -> bool {
    path::name(file).eq_ignore_ascii_case("readme.md")
}

/// The pages among `files`.
pub fn pages(files: &[PathBuf]) -> Vec<&Path> {
    files.iter().map(PathBuf::as_path).filter(|file| is_page(file)).collect()
}

/// Whether a page tells of the past or of plans, so that it rightly differs from the code. `file` is relative.
pub fn is_record(file: &str) -> bool {
    const WORDS: &[&str] = &[
        "adr",
        "adrs",
        "archive",
        "archived",
        "changelog",
        "changes",
        "decisions",
        "history",
        "migration",
        "plans",
        "postmortems",
        "proposal",
        "proposals",
        "rfc",
        "rfcs",
        "upgrade",
        "upgrading",
    ];
    let file = file.to_lowercase();
    let (directories, name) = file.rsplit_once('/').unwrap_or(("", &file));
    directories.split('/').chain(name.split(['-', '_', '.'])).any(|word| WORDS.contains(&word))
}

/// A cheap test that spares most pages the parser.
pub fn may_have_diagram(text: &str) -> bool {
    ["mermaid", "digraph", "seaworthy:", "+--", "+==", "┌", "╭", "╔", "┏"].iter().any(|mark| text.contains(mark))
}
