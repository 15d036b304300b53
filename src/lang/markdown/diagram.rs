//! A diagram, whatever it is written in: shapes, and arrows between them.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{boxes, dot, mermaid};
use crate::base::source::{File, Span};

/// Limits the arrows of one diagram, since `a & b --> c & d` multiplies them.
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
    /// The line that opens the diagram's code block.
    pub span: Span,
    /// The whole lines between the fences.
    pub body: Span,
    /// The heading above the diagram, as an index into the page's passages.
    pub section: Option<usize>,
    /// The passage just before the diagram, as an index into the page's passages.
    pub introduction: Option<usize>,
    pub binding: Option<Binding>,
    /// The first statement that could not be read.
    pub unreadable: Option<Span>,
    /// The index of each shape by its id.
    ids: FxHashMap<String, usize>,
}

/// A node of a diagram, or a group of nodes.
#[derive(Debug, Default)]
pub struct Shape {
    /// The name by which arrows refer to the shape. A box drawing has no ids, so there it is empty.
    pub id: String,
    /// The text in the shape, with `\n` between its lines.
    pub label: String,
    pub span: Span,
    /// The index of the group that the shape lies in.
    pub within: Option<usize>,
    /// Whether the shape is drawn around other shapes.
    pub is_group: bool,
}

/// A line between two shapes, which are given as indices into [`Diagram::shapes`].
#[derive(Debug)]
pub struct Arrow {
    pub from: usize,
    pub to: usize,
    pub label: String,
    pub span: Span,
    /// Whether the line has exactly one arrowhead.
    pub is_directed: bool,
}

/// A comment that says which graph a diagram shows: `<!-- seaworthy: graph modules/** -->`.
#[derive(Debug)]
pub struct Binding {
    /// The words after `graph`.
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
        const OPEN: &str = "<!--";
        const CLOSE: &str = "-->";
        let text = &file.text[html.clone()];
        let start = text.find(OPEN)?;
        let end = text.find(CLOSE)?;
        let comment = text.get(start + OPEN.len()..end)?.trim_start();
        let mut words = comment.strip_prefix("seaworthy:")?.split_whitespace();
        if words.next()? != "graph" {
            return None;
        }
        let span = file.span(html.start + start..html.start + end + CLOSE.len());
        Some(Binding { words: words.map(str::to_owned).collect(), span })
    }
}

/// Reads a code block as a diagram. Gives `None` for other code, and for a diagram that is not a
/// graph, such as a sequence diagram. `language` is in lower case.
pub(super) fn read(source: &Source, language: Option<&str>) -> Option<Diagram> {
    match language {
        Some("mermaid") => mermaid::read(source),
        Some("dot" | "graphviz" | "gv") => dot::read(source),
        _ if source.text.trim_start().starts_with("digraph") => dot::read(source),
        _ => boxes::read(source),
    }
}

impl Diagram {
    pub(super) fn new(notation: Notation) -> Diagram {
        Diagram { notation, ..Diagram::default() }
    }

    /// The index of the shape with this id. The first mention of an id adds the shape.
    pub(super) fn shape(&mut self, id: &str, span: Span, within: Option<usize>) -> usize {
        let index = *self.ids.entry(id.to_owned()).or_insert(self.shapes.len());
        if index == self.shapes.len() {
            self.shapes.push(Shape { id: id.to_owned(), label: id.to_owned(), span, ..Shape::default() });
        }
        let shape = &mut self.shapes[index];
        // A group may lie only in an earlier shape, so that groups never form a cycle.
        let may_nest = within.is_some_and(|group| group < index || !shape.is_group);
        if shape.within.is_none() && may_nest {
            shape.within = within;
        }
        index
    }

    pub(super) fn make_group(&mut self, index: usize) {
        let shape = &mut self.shapes[index];
        shape.is_group = true;
        shape.within = shape.within.filter(|&group| group < index);
    }

    /// Adds an arrow from each shape in `from` to each shape in `to`.
    pub(super) fn connect(&mut self, from: &[usize], to: &[usize], label: &str, span: Span, is_directed: bool) {
        for &from in from {
            for &to in to {
                if self.arrows.len() >= MAX_ARROWS {
                    return;
                }
                self.arrows.push(Arrow { from, to, label: label.to_owned(), span, is_directed });
            }
        }
    }

    /// The groups around a shape, the nearest first.
    pub fn groups_of(&self, shape: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.shapes[shape].within, |&group| self.shapes[group].within)
    }
}

/// A label without quotes, HTML tags, emphasis, Font Awesome icons and empty lines.
pub(super) fn plain_label(label: &str) -> String {
    // `\l` ends a left-justified line in DOT.
    let text = without_tags(label).replace("\\n", "\n").replace("\\l", "\n");
    let text = text.replace(['"', '`', '*'], "");
    let mut lines = Vec::new();
    for line in text.lines() {
        let words: Vec<&str> = line.split_whitespace().filter(|word| !word.starts_with("fa:")).collect();
        if !words.is_empty() {
            lines.push(words.join(" "));
        }
    }
    lines.join("\n")
}

/// Replaces `<br>` with a line break, and removes every other HTML tag.
fn without_tags(label: &str) -> String {
    let mut text = String::new();
    let mut rest = label;
    while let Some((before, opened)) = rest.split_once('<')
        && let Some((tag, after)) = opened.split_once('>')
    {
        text.push_str(before);
        if tag.to_lowercase().starts_with("br") {
            text.push('\n');
        }
        rest = after;
    }
    text + rest
}
