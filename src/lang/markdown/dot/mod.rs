//! Reads a graph in Graphviz's DOT language: <https://graphviz.org/doc/info/lang.html>.
//!
//! A method that gives `None` has met a token that it cannot read.

mod tokens;

use tokens::{Token, TokenKind};

use super::diagram::{Diagram, Notation, Source, plain_label};

/// How deeply subgraphs may nest.
const MAX_DEPTH: usize = 64;

struct Reader<'a> {
    tokens: Vec<Token<'a>>,
    /// The index of the first token that has not been read.
    position: usize,
    diagram: Diagram,
    /// The direction that `edge [dir=…]` set for later edges.
    default_direction: Direction,
}

/// Where an edge has its arrowheads, by its `dir` attribute.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    Forward,
    Back,
    BothOrNone,
}

impl Direction {
    fn parse(value: &str) -> Direction {
        match value {
            "back" => Direction::Back,
            "both" | "none" => Direction::BothOrNone,
            _ => Direction::Forward,
        }
    }
}

struct Attribute<'a> {
    key: &'a str,
    value: &'a str,
}

pub(super) fn read(source: &Source) -> Option<Diagram> {
    let tokens = tokens::tokenize(source);
    let brace = tokens.iter().position(|token| token.text == "{")?;
    if !tokens[..brace].iter().any(|token| matches!(token.text, "digraph" | "graph")) {
        return None;
    }
    let diagram = Diagram::new(Notation::Dot);
    let mut reader = Reader { tokens, position: brace + 1, diagram, default_direction: Direction::Forward };
    if reader.statements(None, 0).is_none() {
        let unexpected = reader.tokens.get(reader.position).or(reader.tokens.last());
        reader.diagram.unreadable = unexpected.map(|token| token.span);
    }
    Some(reader.diagram)
}

impl<'a> Reader<'a> {
    fn peek(&self, ahead: usize) -> Option<&'a str> {
        self.tokens.get(self.position + ahead).map(|token| token.text)
    }

    /// Consumes the next token if it is `text`, and says whether it did.
    fn eat(&mut self, text: &str) -> bool {
        let is_next = self.peek(0) == Some(text);
        if is_next {
            self.position += 1;
        }
        is_next
    }

    fn id(&mut self) -> Option<Token<'a>> {
        let token = *self.tokens.get(self.position).filter(|token| token.kind == TokenKind::Id)?;
        self.position += 1;
        Some(token)
    }

    /// Reads statements through the closing brace, and gives the nodes that they mention.
    /// `cluster` is the shape of the innermost cluster around them.
    fn statements(&mut self, cluster: Option<usize>, depth: usize) -> Option<Vec<usize>> {
        let mut mentioned = Vec::new();
        while !self.eat("}") {
            if self.eat(";") || self.eat(",") {
                continue;
            }
            if self.peek(1) == Some("=") {
                let attribute = self.attribute()?;
                self.set_default("graph", &attribute, cluster);
            } else if matches!(self.peek(0), Some("graph" | "node" | "edge")) {
                let keyword = self.id()?.text;
                for attribute in self.attribute_lists()? {
                    self.set_default(keyword, &attribute, cluster);
                }
            } else {
                mentioned.extend(self.node_or_edge_statement(cluster, depth)?);
            }
        }
        Some(mentioned)
    }

    /// Applies one attribute of `graph […]`, `node […]` or `edge […]`.
    fn set_default(&mut self, keyword: &str, attribute: &Attribute, cluster: Option<usize>) {
        match (keyword, attribute.key, cluster) {
            ("graph", "label", Some(cluster)) => self.diagram.shapes[cluster].label = plain_label(attribute.value),
            ("edge", "dir", _) => self.default_direction = Direction::parse(attribute.value),
            _ => {}
        }
    }

    /// Reads `a [label=x]` or `a -> {b c} -> d [dir=back]`, and gives the nodes that it mentions.
    fn node_or_edge_statement(&mut self, cluster: Option<usize>, depth: usize) -> Option<Vec<usize>> {
        let start = self.tokens.get(self.position)?.span;
        let starts_with_node = !matches!(self.peek(0), Some("subgraph" | "{"));
        let mut endpoints = vec![self.endpoint(cluster, depth)?];
        let mut has_arrow_operator = true;
        while let Some(operator @ ("->" | "--")) = self.peek(0) {
            has_arrow_operator = operator == "->";
            self.position += 1;
            endpoints.push(self.endpoint(cluster, depth)?);
        }
        let span = start.to(self.tokens[self.position - 1].span);
        let attributes = self.attribute_lists()?;
        let label = value_of(&attributes, "label");

        if starts_with_node
            && let [nodes] = &endpoints[..]
            && let Some(label) = label
        {
            let shape = &mut self.diagram.shapes[nodes[0]];
            shape.label = plain_label(label);
            shape.span = span;
        } else if value_of(&attributes, "style") != Some("invis") {
            let label = label.map(plain_label).unwrap_or_default();
            let direction = value_of(&attributes, "dir").map_or(self.default_direction, Direction::parse);
            let is_directed = has_arrow_operator && direction != Direction::BothOrNone;
            for pair in endpoints.windows(2) {
                match direction {
                    Direction::Back => self.diagram.connect(&pair[1], &pair[0], &label, span, is_directed),
                    _ => self.diagram.connect(&pair[0], &pair[1], &label, span, is_directed),
                }
            }
        }
        Some(endpoints.concat())
    }

    /// Reads one end of an edge, which is a node or a subgraph, and gives its nodes.
    fn endpoint(&mut self, mut cluster: Option<usize>, depth: usize) -> Option<Vec<usize>> {
        // Graphviz draws a box only around a subgraph whose name starts with `cluster`.
        if self.eat("subgraph")
            && let Some(name) = self.id()
            && name.value().starts_with("cluster")
        {
            let inner = self.diagram.shape(name.value(), name.span, cluster);
            self.diagram.make_group(inner);
            cluster = Some(inner);
        }
        if depth < MAX_DEPTH && self.eat("{") {
            return self.statements(cluster, depth + 1);
        }
        let name = self.id()?;
        // A port, as in `node:port:sw`, only says where an edge touches the node.
        while self.eat(":") {
            self.id()?;
        }
        Some(vec![self.diagram.shape(&plain_label(name.value()), name.span, cluster)])
    }

    /// Reads any number of lists such as `[a=b, c=d]`.
    fn attribute_lists(&mut self) -> Option<Vec<Attribute<'a>>> {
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

    fn attribute(&mut self) -> Option<Attribute<'a>> {
        let key = self.id()?.value();
        if !self.eat("=") {
            return None;
        }
        Some(Attribute { key, value: self.id()?.value() })
    }
}

fn value_of<'a>(attributes: &[Attribute<'a>], key: &str) -> Option<&'a str> {
    attributes.iter().find(|attribute| attribute.key == key).map(|attribute| attribute.value)
}
