//! Reads a Mermaid flowchart.
//!
//! The syntax is that of `packages/mermaid/src/diagrams/flowchart/parser/flow.jison` in
//! mermaid-js/mermaid at commit 00ca3f2. A method that gives `None` has met text it cannot read.

use super::diagram::{Diagram, Notation, Source, plain_label};

/// The keywords of statements that change only how the chart looks.
const STYLING: &[&str] = &["classDef", "class", "style", "linkStyle", "click", "direction", "accTitle", "accDescr"];

/// The characters that end a link in an arrow, a cross or a circle.
const HEADS: [char; 3] = ['>', 'x', 'o'];

struct Reader<'a> {
    source: &'a Source<'a>,
    /// The offset of the first character that has not been read.
    offset: usize,
    diagram: Diagram,
    /// The open subgraphs, the innermost last.
    groups: Vec<usize>,
}

/// The line between two nodes, such as `-->` or `-. label .->`.
struct Link {
    label: String,
    points_left: bool,
    points_right: bool,
    is_visible: bool,
}

pub(super) fn read(source: &Source) -> Option<Diagram> {
    let mut reader = Reader { source, offset: 0, diagram: Diagram::new(Notation::Mermaid), groups: Vec::new() };
    reader.header()?;
    reader.skip_to_statement();
    while !reader.rest().is_empty() {
        let start = reader.offset;
        if reader.statement().is_none() {
            reader.offset = start;
            let line = reader.take_line().trim_end();
            reader.diagram.unreadable.get_or_insert(source.span(start..start + line.len()));
        }
        reader.skip_to_statement();
    }
    Some(reader.diagram)
}

/// Moving through the text.
impl<'a> Reader<'a> {
    fn rest(&self) -> &'a str {
        &self.source.text[self.offset..]
    }

    fn take_while(&mut self, accepts: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let length = rest.find(|c| !accepts(c)).unwrap_or(rest.len());
        self.offset += length;
        &rest[..length]
    }

    fn take_line(&mut self) -> &'a str {
        self.take_while(|c| c != '\n')
    }

    /// Consumes `text` if it comes next, and says whether it did.
    fn eat(&mut self, text: &str) -> bool {
        let is_next = self.rest().starts_with(text);
        if is_next {
            self.offset += text.len();
        }
        is_next
    }

    /// Consumes everything up to and including the next `end`.
    fn skip_past(&mut self, end: &str) -> Option<()> {
        self.offset += self.rest().find(end)? + end.len();
        Some(())
    }

    fn skip_spaces(&mut self) {
        self.take_while(|c| c != '\n' && c.is_whitespace());
    }

    /// Skips white space, semicolons, `%%` comments and `%%{ … }%%` directives.
    fn skip_to_statement(&mut self) {
        loop {
            self.take_while(|c| c.is_whitespace() || c == ';');
            if self.eat("%%{") {
                self.offset += self.rest().find("}%%").unwrap_or(0);
            } else if !self.eat("%%") {
                return;
            }
            self.take_line();
        }
    }

    /// Reads an id or a keyword. A hyphen belongs to the id unless it starts a link.
    fn id(&mut self) -> Option<&'a str> {
        let start = self.offset;
        while !self.take_while(is_id_character).is_empty()
            && let Some(after_hyphen) = self.rest().strip_prefix('-')
            && after_hyphen.starts_with(char::is_alphanumeric)
        {
            self.offset += 1;
        }
        Some(&self.source.text[start..self.offset]).filter(|id| !id.is_empty())
    }
}

/// The grammar.
impl<'a> Reader<'a> {
    /// Reads the front matter and `flowchart LR`. Gives `None` for any other kind of diagram.
    fn header(&mut self) -> Option<()> {
        self.skip_to_statement();
        if self.eat("---") {
            self.skip_past("---")?;
            self.skip_to_statement();
        }
        let is_flowchart = matches!(self.id(), Some("graph" | "flowchart" | "flowchart-elk"));
        // An empty block is a flowchart that is yet to be written.
        if !is_flowchart && !self.source.text.trim().is_empty() {
            return None;
        }
        self.take_while(|c| c != '\n' && c != ';');
        Some(())
    }

    fn statement(&mut self) -> Option<()> {
        let start = self.offset;
        match self.id() {
            Some("end") => {
                self.groups.pop();
            }
            Some("subgraph") => self.subgraph()?,
            Some("accDescr") if self.rest().trim_start().starts_with('{') => self.skip_past("}")?,
            Some(keyword) if STYLING.contains(&keyword) => {
                self.take_line();
            }
            _ => {
                self.offset = start;
                self.chain()?;
            }
        }
        Some(())
    }

    /// Reads `id [label]` after the keyword `subgraph`.
    fn subgraph(&mut self) -> Option<()> {
        self.skip_spaces();
        let start = self.offset;
        let id = plain_label(self.take_while(|c| !"[\n;".contains(c)));
        let label = if self.rest().starts_with('[') { self.bracketed_label()? } else { id.clone() };
        let span = self.source.span(start..self.offset);
        let group = self.diagram.shape(&id, span, self.groups.last().copied());
        self.diagram.shapes[group].label = label;
        self.diagram.make_group(group);
        self.groups.push(group);
        Some(())
    }

    /// Reads `a --> b & c --> d`.
    fn chain(&mut self) -> Option<()> {
        let mut left_start = self.offset;
        let mut left = self.nodes()?;
        while !self.is_at_end_of_statement() {
            let link = self.link()?;
            self.take_while(char::is_whitespace);
            let right_start = self.offset;
            let right = self.nodes()?;
            let end = self.source.text[..self.offset].trim_end().len();
            let span = self.source.span(left_start..end);
            let is_directed = link.points_left != link.points_right;
            if link.is_visible && link.points_left {
                self.diagram.connect(&right, &left, &link.label, span, is_directed);
            } else if link.is_visible {
                self.diagram.connect(&left, &right, &link.label, span, is_directed);
            }
            left = right;
            left_start = right_start;
        }
        Some(())
    }

    fn is_at_end_of_statement(&self) -> bool {
        let rest = self.rest();
        rest.is_empty() || rest.starts_with(['\n', ';']) || rest.starts_with("%%")
    }

    /// Reads `a[label] & b:::class`, and gives the indices of the shapes.
    fn nodes(&mut self) -> Option<Vec<usize>> {
        let mut nodes = Vec::new();
        loop {
            self.skip_spaces();
            let start = self.offset;
            let id = self.id()?;
            let id_span = self.source.span(start..self.offset);
            self.skip_spaces();
            let label = if self.eat("@{") {
                let data = self.take_while(|c| c != '}');
                self.eat("}");
                // Without a shape or a label, `id@{ … }` styles the link with that id.
                if !data.contains("shape") && !data.contains("label") {
                    return Some(nodes);
                }
                label_in_shape_data(data)
            } else if self.rest().starts_with(['[', '(', '{', '>']) {
                Some(self.bracketed_label()?)
            } else {
                None
            };
            let node = self.diagram.shape(id, id_span, self.groups.last().copied());
            if let Some(label) = label {
                let shape = &mut self.diagram.shapes[node];
                shape.label = label;
                shape.span = self.source.span(start..self.offset);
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

    /// Reads the text between the brackets of any shape: `[…]`, `([…])`, `{{…}}`, `[/…/]`, `>…]`.
    fn bracketed_label(&mut self) -> Option<String> {
        const SLANTS: [char; 2] = ['/', '\\'];
        let opening = self.take_while(|c| "[({>".contains(c) || SLANTS.contains(&c));
        let closing = match opening.chars().rfind(|c| !SLANTS.contains(c))? {
            '(' => ')',
            '{' => '}',
            _ => ']',
        };
        self.skip_spaces();
        let start = self.offset;
        if self.eat("\"") {
            self.skip_past("\"")?;
        }
        self.take_while(|c| c != closing);
        let label = plain_label(self.source.text[start..self.offset].trim_end_matches(SLANTS));
        let is_closed = !self.take_while(|c| "])}".contains(c)).is_empty();
        is_closed.then_some(label)
    }

    fn link(&mut self) -> Option<Link> {
        self.skip_link_id();
        let points_left = self.eat("<") || self.eat("x") || self.eat("o");
        let stroke = self.take_while(is_stroke_character);
        if stroke.len() < 2 {
            return None;
        }
        let mut label = None;
        // Two characters without a head, as in `-- label -->`, only start a link.
        if stroke.len() == 2 && !self.rest().starts_with(HEADS) {
            label = Some(self.label_inside_link(stroke)?);
        }
        let points_right = self.rest().starts_with(HEADS);
        if points_right {
            self.offset += 1;
        }
        self.skip_spaces();
        if self.eat("|") {
            label = Some(self.take_while(|c| c != '|'));
            self.skip_past("|")?;
        }
        let label = label.map(plain_label).unwrap_or_default();
        Some(Link { label, points_left, points_right, is_visible: !stroke.starts_with('~') })
    }

    /// Skips the `e1@` of `a e1@--> b`.
    fn skip_link_id(&mut self) {
        let start = self.offset;
        if self.id().is_none() || !self.eat("@") {
            self.offset = start;
        }
    }

    /// Reads the label of `-- label -->` and the stroke after it.
    fn label_inside_link(&mut self, opening_stroke: &str) -> Option<&'a str> {
        let closing_stroke = if opening_stroke == "-." { ".-" } else { opening_stroke };
        let line = self.rest().lines().next()?;
        // A stroke between quotes does not end the label.
        let mut search_from = 0;
        if line.trim_start().starts_with('"') {
            let (closing_quote, _) = line.match_indices('"').nth(1)?;
            search_from = closing_quote;
        }
        let length = search_from + line[search_from..].find(closing_stroke)?;
        self.offset += length;
        self.take_while(is_stroke_character);
        Some(&line[..length])
    }
}

fn is_id_character(c: char) -> bool {
    c.is_alphanumeric() || "_./".contains(c)
}

fn is_stroke_character(c: char) -> bool {
    "-=.~".contains(c)
}

/// The label in the data of `id@{ shape: rect, label: "text" }`.
fn label_in_shape_data(data: &str) -> Option<String> {
    let (_, after_key) = data.split_once("label:")?;
    after_key.split(['"', '\'']).nth(1).map(plain_label)
}
