//! Reads a Mermaid flowchart.

use super::diagram::{Diagram, Notation, Source, plain};

/// Statements that change only the look.
const STYLING: &[&str] = &["classDef", "class", "style", "linkStyle", "click", "direction", "accTitle", "accDescr"];

struct Reader<'a> {
    source: &'a Source<'a>,
    at: usize,
    diagram: Diagram,
    groups: Vec<usize>,
}

struct Link {
    label: String,
    points_back: bool,
    points_on: bool,
    is_visible: bool,
}

pub(super) fn read(source: &Source) -> Option<Diagram> {
    let mut reader = Reader { source, at: 0, diagram: Diagram::new(Notation::Mermaid), groups: Vec::new() };
    reader.skip_blank();
    if reader.eat("---") {
        reader.at += reader.rest().find("---")? + 3;
        reader.skip_blank();
    }
    // An empty block is a flowchart that is yet to be written.
    if !matches!(reader.id(), "graph" | "flowchart" | "flowchart-elk") && !source.text.trim().is_empty() {
        return None;
    }
    reader.take(|c| c != '\n' && c != ';');
    while reader.skip_blank() {
        let start = reader.at;
        if reader.statement().is_none() {
            reader.at = start;
            let line = reader.take(|c| c != '\n').trim_end();
            reader.diagram.unreadable.get_or_insert(source.span(start..start + line.len()));
        }
    }
    Some(reader.diagram)
}

impl<'a> Reader<'a> {
    fn rest(&self) -> &'a str {
        &self.source.text[self.at..]
    }

    fn take(&mut self, is_wanted: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let taken = &rest[..rest.find(|c| !is_wanted(c)).unwrap_or(rest.len())];
        self.at += taken.len();
        taken
    }

    fn eat(&mut self, text: &str) -> bool {
        let is_there = self.rest().starts_with(text);
        self.at += if is_there { text.len() } else { 0 };
        is_there
    }

    fn skip_spaces(&mut self) {
        self.take(|c| c != '\n' && c.is_whitespace());
    }

    /// Whether a statement follows.
    fn skip_blank(&mut self) -> bool {
        loop {
            self.take(|c| c.is_whitespace() || c == ';');
            if self.eat("%%{") {
                self.at += self.rest().find("}%%").unwrap_or(0);
            } else if !self.eat("%%") {
                return !self.rest().is_empty();
            }
            self.take(|c| c != '\n');
        }
    }

    /// A hyphen belongs to it unless it starts a link.
    fn id(&mut self) -> &'a str {
        let start = self.at;
        let is_part = |c: char| c.is_alphanumeric() || "_./".contains(c);
        while !self.take(is_part).is_empty()
            && self.rest().strip_prefix('-').is_some_and(|rest| rest.starts_with(char::is_alphanumeric))
        {
            self.at += 1;
        }
        &self.source.text[start..self.at]
    }

    fn statement(&mut self) -> Option<()> {
        let start = self.at;
        match self.id() {
            "end" => drop(self.groups.pop()),
            "subgraph" => self.subgraph()?,
            "accDescr" if self.rest().trim_start().starts_with('{') => self.at += self.rest().find('}')? + 1,
            word if STYLING.contains(&word) => drop(self.take(|c| c != '\n')),
            _ => {
                self.at = start;
                self.chain()?;
            }
        }
        Some(())
    }

    fn subgraph(&mut self) -> Option<()> {
        self.skip_spaces();
        let start = self.at;
        let id = plain(self.take(|c| !"[\n;".contains(c)));
        let label = if self.rest().starts_with('[') { self.label()? } else { id.clone() };
        let group = self.diagram.shape(&id, self.source.span(start..self.at), self.groups.last().copied());
        self.diagram.shapes[group].label = label;
        self.diagram.make_group(group);
        self.groups.push(group);
        Some(())
    }

    fn chain(&mut self) -> Option<()> {
        let mut start = self.at;
        let mut from = self.nodes()?;
        while !(self.rest().is_empty() || self.rest().starts_with(['\n', ';']) || self.rest().starts_with("%%")) {
            let link = self.link()?;
            self.take(char::is_whitespace);
            let next = self.at;
            let to = self.nodes()?;
            let span = self.source.span(start..self.source.text[..self.at].trim_end().len());
            let (tail, head) = if link.points_back { (&to, &from) } else { (&from, &to) };
            if link.is_visible {
                self.diagram.connect(tail, head, &link.label, span, link.points_back != link.points_on);
            }
            (from, start) = (to, next);
        }
        Some(())
    }

    fn nodes(&mut self) -> Option<Vec<usize>> {
        let mut nodes = Vec::new();
        loop {
            self.skip_spaces();
            let start = self.at;
            let id = Some(self.id()).filter(|id| !id.is_empty())?;
            let span = self.source.span(start..self.at);
            self.skip_spaces();
            let label = if self.eat("@{") {
                let data = self.take(|c| c != '}');
                self.eat("}");
                // Without a shape or a label, this styles a link.
                if !data.contains("shape") && !data.contains("label") {
                    return Some(nodes);
                }
                data.split_once("label:").and_then(|(_, rest)| rest.split(['"', '\'']).nth(1)).map(plain)
            } else if self.rest().starts_with(['[', '(', '{', '>']) {
                Some(self.label()?)
            } else {
                None
            };
            let node = self.diagram.shape(id, span, self.groups.last().copied());
            if let Some(label) = label {
                let shape = &mut self.diagram.shapes[node];
                (shape.label, shape.span) = (label, self.source.span(start..self.at));
            }
            nodes.push(node);
            if self.eat(":::") {
                self.id();
            }
            self.skip_spaces();
            if !self.eat("&") {
                return Some(nodes);
            }
        }
    }

    /// The text between the brackets of any shape.
    fn label(&mut self) -> Option<String> {
        let opening = self.take(|c| "[({>/\\".contains(c));
        let closing = match opening.chars().rfind(|c| !"/\\".contains(*c))? {
            '(' => ')',
            '{' => '}',
            _ => ']',
        };
        self.skip_spaces();
        let start = self.at;
        if self.eat("\"") {
            self.at += self.rest().find('"')? + 1;
        }
        self.take(|c| c != closing);
        let label = plain(self.source.text[start..self.at].trim_end_matches(['/', '\\']));
        (!self.take(|c| "])}".contains(c)).is_empty()).then_some(label)
    }

    fn link(&mut self) -> Option<Link> {
        // A link may have an id, as in `a e1@--> b`.
        let start = self.at;
        if self.id().is_empty() || !self.eat("@") {
            self.at = start;
        }
        let points_back = self.eat("<") || self.eat("x") || self.eat("o");
        let is_stroke = |c: char| "-=.~".contains(c);
        let stroke = Some(self.take(is_stroke)).filter(|stroke| stroke.len() > 1)?;
        let mut label = "";
        let has_head = |rest: &str| rest.starts_with(['>', 'x', 'o']);
        if stroke.len() == 2 && !has_head(self.rest()) {
            let line = self.rest().lines().next()?;
            let quoted = if line.trim_start().starts_with('"') { line.match_indices('"').nth(1)?.0 } else { 0 };
            label = &line[..quoted + line[quoted..].find(if stroke == "-." { ".-" } else { stroke })?];
            self.at += label.len();
            self.take(is_stroke);
        }
        let points_on = has_head(self.rest());
        self.at += usize::from(points_on);
        self.skip_spaces();
        if self.eat("|") {
            label = self.take(|c| c != '|');
            self.eat("|").then_some(())?;
        }
        Some(Link { label: plain(label), points_back, points_on, is_visible: !stroke.starts_with('~') })
    }
}
