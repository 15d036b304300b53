//! Reads what a Markdown page says about the code: its headings, tables and diagrams, with spans.
//!
//! [`Pages::parse`] is the entry point. `read` handles the Markdown, and hands each code block to
//! `mermaid`, `dot` or `boxes`, which all build a [`Diagram`].

mod boxes;
mod diagram;
mod dot;
mod mermaid;
mod read;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

pub use diagram::{Arrow, Diagram, Notation, Shape};

use crate::base::directories::{self, Meaning};
use crate::base::memo::Memo;
use crate::base::source::{File, FileId, Span, path};
use crate::base::text::Marks;

/// A parsed Markdown file.
#[derive(Debug)]
pub struct Page {
    pub file: Arc<File>,
    /// The headings, paragraphs and list items, in the order of the page.
    pub passages: Vec<Passage>,
    pub tables: Vec<Table>,
    pub diagrams: Vec<Diagram>,
    /// The `<!-- seaworthy: graph … -->` comments that no diagram follows.
    pub loose_bindings: Vec<Span>,
}

/// Words without their markup. A line break is `\n`.
#[derive(Clone, Debug, Default)]
pub struct Text {
    pub words: String,
    pub span: Span,
    /// The parts of the text that stand in backticks.
    pub code: Vec<String>,
}

/// A heading, a paragraph or a list item.
#[derive(Debug)]
pub struct Passage {
    pub text: Text,
    pub role: Role,
    /// The heading that the passage stands under, as an index into [`Page::passages`].
    pub section: Option<usize>,
}

/// The kind of a [`Passage`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A heading, with its level.
    Heading(usize),
    /// The start of an item of a numbered list, with the offset of that list.
    Numbered(usize),
    Prose,
}

#[derive(Debug, Default)]
pub struct Table {
    pub header: Vec<Text>,
    /// Each row has as many cells as the header.
    pub rows: Vec<Vec<Text>>,
    /// The heading that the table stands under, as an index into [`Page::passages`].
    pub section: Option<usize>,
}

impl Page {
    /// The headings above something in `section`, the nearest first.
    pub fn headings(&self, section: Option<usize>) -> impl Iterator<Item = &Text> {
        self.heading_indices(section).map(|index| &self.passages[index].text)
    }

    fn heading_indices(&self, section: Option<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(section, |&index| self.passages[index].section)
    }
}

impl Table {
    /// The first column with one of these titles, which are in lower case.
    pub fn column(&self, titles: &[&str]) -> Option<usize> {
        self.header.iter().position(|cell| {
            let title = cell.words.to_lowercase();
            titles.contains(&title.trim_end_matches('?'))
        })
    }
}

impl Text {
    /// The name that a cell gives, without the remarks beside it.
    pub fn name(&self) -> &str {
        self.code.first().unwrap_or(&self.words).trim()
    }
}

/// A cache that parses each page once.
#[derive(Debug, Default)]
pub struct Pages(Memo<FileId, Arc<Page>>);

impl Pages {
    pub fn parse(&self, file: &Arc<File>) -> Arc<Page> {
        self.0.get_or_wait(&file.id, || Arc::new(read::page(file)))
    }
}

pub fn is_page(file: &Path) -> bool {
    matches!(path::extension(file), Some("md" | "markdown" | "mdx"))
}

pub fn is_readme(file: &Path) -> bool {
    path::name(file).eq_ignore_ascii_case("readme.md")
}

/// The pages among `files`.
pub fn pages(files: &[PathBuf]) -> Vec<&Path> {
    files.iter().map(PathBuf::as_path).filter(|file| is_page(file)).collect()
}

/// Whether a page is about the past or about plans, so that it rightly differs from the code.
/// `file` is relative to the project's root.
pub fn is_record(file: &str) -> bool {
    let file = file.to_lowercase();
    let mut components = file.split('/');
    let name = components.next_back().unwrap_or_default();
    let mut words = components.chain(name.split(['-', '_', '.']));
    words.any(|word| directories::means(word, Meaning::Record))
}

/// Whether `text` may hold a diagram. This cheap test saves parsing most pages.
pub fn may_have_diagram(text: &str) -> bool {
    static MARKS: LazyLock<Marks> =
        LazyLock::new(|| Marks::new(["mermaid", "digraph", "seaworthy:", "+--", "+==", "┌", "╭", "╔", "┏"]));
    MARKS.is_any_in(text)
}
