//! A diagram, whatever it is written in: shapes, and arrows between them.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{boxes, dot, mermaid};
use crate::base::source::{File, Span};

/// `a & b --> c & d` multiplies. Nobody reads a diagram that comes near this.
const MAX_ARROWS: usize = 50_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Notation {
    Mermaid,
    Dot,
    #[default]
    Boxes,
}

#[derive(Debug, Default)]
pub struct Diagram {
    pub notation: Notation,
    pub shapes: Vec<Shape>,
    pub arrows: Vec<Arrow>,
    /// The line that opens its block.
    pub span: Span,
    /// The whole lines between the fences.
    pub body: Span,
    /// Its heading and the passage before it, as positions in the page's passages.
    pub section: Option<usize>,
    pub introduction: Option<usize>,
    pub binding: Option<Binding>,
    /// The first statement that could not be read.
    pub unreadable: Option<Span>,
    ids: FxHashMap<String, usize>,
}

#[derive(Debug, Default)]
pub struct Shape {
    /// Empty in a box drawing.
    pub id: String,
    /// Its lines are separated by `\n`.
    pub label: String,
    pub span: Span,
    /// The shape that it lies in.
    pub within: Option<usize>,
    /// It is drawn around other shapes.
    pub is_group: bool,
}

#[derive(Debug)]
pub struct Arrow {
    pub from: usize,
    pub to: usize,
    pub label: String,
    pub span: Span,
    /// False for a line with no head, or with two.
    pub is_directed: bool,
}

/// A comment such as `<!-- seaworthy: graph modules/** -->`.
#[derive(Debug)]
pub struct Binding {
    /// What follows `graph`.
    pub words: Vec<String>,
    pub span: Span,
}

/// The text of a code block, and where it starts in its file.
pub(super) struct Source<'a> {
    pub file: &'a File,
    pub text: &'a str,
    pub offset: usize,
}

impl Source<'_> {
    pub fn span(&self, range: Range<usize>) -> Span {
        self.file.span(self.offset + range.start..self.offset + range.end)
    }
}

impl Binding {
    pub(super) fn read(file: &File, html: Range<usize>) -> Option<Binding> {
        let text = &file.text[html.clone()];
        let start = text.find("<!--")?;
        let end = text.find("-->")?;
        let mut words = text.get(start + 4..end)?.trim_start().strip_prefix("seaworthy:")?.split_whitespace();
        let span = file.span(html.start + start..html.start + end + 3);
        (words.next()? == "graph").then(|| Binding { words: words.map(str::to_owned).collect(), span })
    }
}

/// None for code that is no diagram, or one of another kind, such as a sequence diagram.
pub(super) fn read(source: &Source, language: &str) -> Option<Diagram> {
    match language {
        "mermaid" => mermaid::read(source),
        "dot" | "graphviz" | "gv" => dot::read(source),
        _ if source.text.trim_start().starts_with("digraph") => dot::read(source),
        _ => boxes::read(source),
    }
}

impl Diagram {
    pub(super) fn new(notation: Notation) -> Diagram {
        Diagram { notation, ..Diagram::default() }
    }

    /// The shape with this id, which its first mention makes.
    pub(super) fn shape(&mut self, id: &str, span: Span, within: Option<usize>) -> usize {
        let at = *self.ids.entry(id.to_owned()).or_insert(self.shapes.len());
        if at == self.shapes.len() {
            self.shapes.push(Shape { id: id.to_owned(), label: id.to_owned(), span, ..Shape::default() });
        }
        // A group lies only in an earlier shape, so no chain of groups is a circle.
        if self.shapes[at].within.is_none() && within.is_some_and(|group| group < at || !self.shapes[at].is_group) {
            self.shapes[at].within = within;
        }
        at
    }

    pub(super) fn make_group(&mut self, at: usize) {
        self.shapes[at].is_group = true;
        self.shapes[at].within = self.shapes[at].within.filter(|&group| group < at);
    }

    pub(super) fn connect(&mut self, from: &[usize], to: &[usize], label: &str, span: Span, is_directed: bool) {
        let pairs = from.iter().flat_map(|&from| to.iter().map(move |&to| (from, to)));
        let arrows = pairs.map(|(from, to)| Arrow { from, to, label: label.to_owned(), span, is_directed });
        self.arrows.extend(arrows.take(MAX_ARROWS.saturating_sub(self.arrows.len())));
    }

    /// The groups around a shape, the nearest first.
    pub fn groups_of(&self, shape: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.shapes[shape].within, |&group| self.shapes[group].within)
    }
}

/// A label without quotes, tags and emphasis.
pub(super) fn plain(label: &str) -> String {
    let mut text = String::new();
    let mut rest = label;
    while let Some((before, (tag, after))) =
        rest.split_once('<').and_then(|(it, rest)| Some((it, rest.split_once('>')?)))
    {
        text.extend([before, if tag.to_lowercase().starts_with("br") { "\n" } else { "" }]);
        rest = after;
    }
    let text = (text + rest).replace("\\n", "\n").replace("\\l", "\n").replace(['"', '`', '*'], "");
    let lines = text.lines().map(|line| line.split_whitespace().filter(|word| !word.starts_with("fa:")));
    let lines = lines.map(|words| words.collect::<Vec<_>>().join(" ")).filter(|line| !line.is_empty());
    lines.collect::<Vec<_>>().join("\n")
}
