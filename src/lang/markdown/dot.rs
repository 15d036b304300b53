//! Reads a graph in Graphviz's DOT language.

use super::diagram::{Diagram, Notation, Source, plain};
use crate::base::source::Span;

const MAX_DEPTH: usize = 64;

#[derive(Clone, Copy)]
struct Token<'a> {
    text: &'a str,
    /// A name or a string, as against punctuation.
    is_word: bool,
    span: Span,
}

struct Reader<'a> {
    tokens: Vec<Token<'a>>,
    at: usize,
    diagram: Diagram,
    /// From `edge [dir=back]`.
    default_direction: &'a str,
}

pub(super) fn read(source: &Source) -> Option<Diagram> {
    let tokens = tokens(source);
    let at = tokens.iter().position(|token| token.text == "{")? + 1;
    tokens[..at].iter().find(|token| matches!(token.text, "digraph" | "graph"))?;
    let mut reader = Reader { tokens, at, diagram: Diagram::new(Notation::Dot), default_direction: "" };
    if reader.block(None, 0).is_none() {
        reader.diagram.unreadable = reader.tokens.get(reader.at).or(reader.tokens.last()).map(|token| token.span);
    }
    Some(reader.diagram)
}

fn tokens<'a>(source: &Source<'a>) -> Vec<Token<'a>> {
    let mut tokens = Vec::new();
    let mut at = 0;
    while let Some(first) = source.text[at..].chars().next() {
        let rest = &source.text[at..];
        let through = |end: &str| rest.find(end).map_or(rest.len(), |found| found + end.len());
        let is_name = |c: char| c.is_alphanumeric() || "_.".contains(c);
        let (length, is_word) = match first {
            _ if first.is_whitespace() => (first.len_utf8(), None),
            _ if first == '#' || rest.starts_with("//") => (through("\n"), None),
            _ if rest.starts_with("/*") => (through("*/"), None),
            _ if rest.starts_with("->") || rest.starts_with("--") => (2, Some(false)),
            '"' => {
                let mut ends = rest.match_indices('"').skip(1).filter(|(end, _)| !rest[..*end].ends_with('\\'));
                (ends.next().map_or(rest.len(), |(end, _)| end + 1), Some(true))
            }
            '<' => {
                let mut depth = 0;
                let end = rest.find(|c| {
                    depth += i32::from(c == '<') - i32::from(c == '>');
                    depth == 0
                });
                (end.map_or(rest.len(), |end| end + 1), Some(true))
            }
            _ if is_name(first) || first == '-' => {
                // Graphviz wants a name with a hyphen quoted, but a page's author means one name.
                let ends =
                    |&(end, c): &(usize, char)| !(is_name(c) || (c == '-' && rest[end + 1..].starts_with(is_name)));
                (rest.char_indices().skip(1).find(ends).map_or(rest.len(), |(end, _)| end), Some(true))
            }
            _ => (first.len_utf8(), Some(false)),
        };
        tokens.extend(is_word.map(|is_word| Token {
            text: &rest[..length],
            is_word,
            span: source.span(at..at + length),
        }));
        at += length;
    }
    tokens
}

impl<'a> Token<'a> {
    fn value(self) -> &'a str {
        self.text.strip_prefix('<').and_then(|html| html.strip_suffix('>')).unwrap_or(self.text.trim_matches('"'))
    }
}

impl<'a> Reader<'a> {
    fn peek(&self, ahead: usize) -> &'a str {
        self.tokens.get(self.at + ahead).map_or("", |token| token.text)
    }

    fn eat(&mut self, text: &str) -> bool {
        let is_there = self.peek(0) == text;
        self.at += usize::from(is_there);
        is_there
    }

    fn word(&mut self) -> Option<Token<'a>> {
        let token = *self.tokens.get(self.at).filter(|token| token.is_word)?;
        self.at += 1;
        Some(token)
    }

    /// Reads up to the closing brace, and gives the nodes that it mentions.
    fn block(&mut self, group: Option<usize>, depth: usize) -> Option<Vec<usize>> {
        let mut mentioned = Vec::new();
        while !self.eat("}") {
            if self.eat(";") || self.eat(",") {
                continue;
            }
            let (subject, attributes) = if self.peek(1) == "=" {
                ("graph", vec![self.attribute()?])
            } else if matches!(self.peek(0), "graph" | "node" | "edge") {
                (self.word()?.text, self.attributes()?)
            } else {
                mentioned.extend(self.chain(group, depth)?);
                continue;
            };
            for (key, value) in attributes {
                match (subject, key, group) {
                    ("graph", "label", Some(group)) => self.diagram.shapes[group].label = plain(value),
                    ("edge", "dir", _) => self.default_direction = value,
                    _ => {}
                }
            }
        }
        Some(mentioned)
    }

    fn chain(&mut self, group: Option<usize>, depth: usize) -> Option<Vec<usize>> {
        let start = self.tokens.get(self.at)?.span;
        let is_node = !matches!(self.peek(0), "subgraph" | "{");
        let mut ends = vec![self.end(group, depth)?];
        let mut is_directed = true;
        while matches!(self.peek(0), "->" | "--") {
            is_directed = self.peek(0) == "->";
            self.at += 1;
            ends.push(self.end(group, depth)?);
        }
        let span = start.to(self.tokens[self.at - 1].span);
        let attributes = self.attributes()?;
        let get = |wanted: &str| attributes.iter().find(|(key, _)| *key == wanted).map(|(_, value)| *value);
        if let (Some(label), [nodes], true) = (get("label"), &ends[..], is_node) {
            let shape = &mut self.diagram.shapes[nodes[0]];
            (shape.label, shape.span) = (plain(label), span);
        }
        let direction = get("dir").unwrap_or(self.default_direction);
        let label = plain(get("label").unwrap_or(""));
        for pair in ends.windows(2).filter(|_| get("style") != Some("invis")) {
            let (from, to) = if direction == "back" { (&pair[1], &pair[0]) } else { (&pair[0], &pair[1]) };
            self.diagram.connect(from, to, &label, span, is_directed && !matches!(direction, "both" | "none"));
        }
        Some(ends.concat())
    }

    /// A node, or the nodes of a subgraph.
    fn end(&mut self, mut group: Option<usize>, depth: usize) -> Option<Vec<usize>> {
        if self.eat("subgraph")
            && let Some(name) = self.word().filter(|name| name.value().starts_with("cluster"))
        {
            let cluster = self.diagram.shape(name.value(), name.span, group);
            self.diagram.make_group(cluster);
            group = Some(cluster);
        }
        if depth < MAX_DEPTH && self.eat("{") {
            return self.block(group, depth + 1);
        }
        let name = self.word()?;
        while self.eat(":") {
            self.word()?;
        }
        Some(vec![self.diagram.shape(&plain(name.value()), name.span, group)])
    }

    fn attributes(&mut self) -> Option<Vec<(&'a str, &'a str)>> {
        let mut attributes = Vec::new();
        while self.eat("[") {
            while !self.eat("]") {
                if !self.eat(",") && !self.eat(";") {
                    attributes.push(self.attribute()?);
                }
            }
        }
        Some(attributes)
    }

    fn attribute(&mut self) -> Option<(&'a str, &'a str)> {
        let key = self.word()?.value();
        self.eat("=").then_some(())?;
        Some((key, self.word()?.value()))
    }
}
