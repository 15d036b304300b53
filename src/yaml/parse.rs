//! Builds trees from the engine's events. A broken document does not stop the ones after it.

use std::ops::Range;

use base64::Engine as _;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::dialect::Oddities;
use super::engine::{Event, Events};
use super::explain::{QUOTE_TEMPLATE, explain};
use super::scalar::{old_bool, resolve};
use super::{Entry, Kind, Node, Scalar, Style};
use crate::finding::{Fault, Finding, Problem};
use crate::source::{Derivation, File, Files, Quoting, Span};

/// Real manifests nest about 40 deep.
const MAX_DEPTH: usize = 500;
/// How many bytes aliases may add to one file, counting [`NODE_BYTES`] for each node.
const MAX_ALIAS_BYTES: usize = 64 << 20;
/// The API server stores no object of more than 1.5 MiB, and these bound the memory of a tree.
pub(super) const MAX_SCALAR_BYTES: usize = 16 << 20;
pub(super) const MAX_DOCUMENT_NODES: usize = 2_000_000;
const MAX_FILE_NODES: usize = 8_000_000;
/// The cause of the problems that no template engine would put right.
pub(super) const DAMAGED: &str = "damaged";
const NODE_BYTES: usize = 32;
/// After this many broken documents, a file is not YAML at all.
const MAX_PROBLEMS: usize = 20;

#[derive(Debug, Default)]
pub struct Parsed {
    /// Those that could be read, without the empty ones.
    pub documents: Vec<Document>,
    pub problems: Vec<Problem>,
}

#[derive(Debug)]
pub struct Document {
    /// As written, with merge keys and duplicate keys still in it. [`Document::read`] resolves them.
    pub root: Node,
    pub(super) oddities: Oddities,
}

impl Parsed {
    /// Whether the file exceeds a limit, or has invalid bytes or a merge conflict.
    pub fn is_damaged(&self) -> bool {
        self.problems.iter().any(|problem| problem.finding.cause.as_deref() == Some(DAMAGED))
    }
}

impl From<Node> for Parsed {
    fn from(root: Node) -> Parsed {
        Parsed { documents: vec![Document { root, oddities: Oddities::default() }], problems: Vec::new() }
    }
}

pub fn parse(file: &File) -> Parsed {
    let mut parsed = Parsed::default();
    if let Some(at) = file.invalid_at {
        let finding = Finding::error(file.span(at..at + '\u{FFFD}'.len_utf8()), "this file is not valid UTF-8");
        parsed.problems.push(Fault::Syntax.with(finding.help("save it as UTF-8").cause(DAMAGED)));
        return parsed;
    }
    match super::quick::read(file, &mut parsed.documents) {
        Some(offset) => read_rest(file, offset, parsed),
        None => parsed,
    }
}

/// Adds the documents from `offset` on.
pub(super) fn read_rest(file: &File, offset: usize, mut parsed: Parsed) -> Parsed {
    let joined = super::json::join_surrogates(file);
    let text = joined.as_deref().unwrap_or(&file.text);
    let mut builder = Builder {
        file,
        events: Events::new(&text[offset..]),
        has_surrogates: joined.is_some(),
        offset,
        anchors: FxHashMap::default(),
        oddities: Oddities::default(),
        bytes: 0,
        alias_bytes: 0,
        deepest: 0,
        nodes: 0,
        most_nodes: 0,
    };
    let mut repeats = 0;
    loop {
        match builder.document() {
            Ok(None) => return parsed,
            Ok(Some(document)) if document.root.is_null() => {}
            Ok(Some(document)) => parsed.documents.push(document),
            Err(finding) => {
                let from = (finding.span.start as usize).saturating_sub(1).max(builder.offset);
                // One conflict may break several documents.
                let problem = Fault::Syntax.with(*finding);
                repeats += usize::from(parsed.problems.contains(&problem));
                parsed.problems.extend((!parsed.problems.contains(&problem)).then_some(problem));
                let next = file.text[file.text.floor_char_boundary(from)..].find("\n---");
                let Some(next) =
                    next.filter(|_| parsed.problems.len() + repeats < MAX_PROBLEMS && builder.nodes <= MAX_FILE_NODES)
                else {
                    return parsed;
                };
                builder.offset = file.text.floor_char_boundary(from) + next + 1;
                builder.events = Events::new(&text[builder.offset..]);
            }
        }
    }
}

/// Parses the YAML inside a string, such as a patch. Its nodes can be traced to the string's lines.
pub fn parse_embedded(files: &Files, string: &Node) -> Parsed {
    let quoting = string.as_scalar().map_or(Quoting::Plain, |scalar| scalar.quoting);
    parse(&files.derive(string.text(), Derivation::Scalar(string.span, quoting)))
}

struct Anchored {
    node: Node,
    bytes: usize,
    height: usize,
}

struct Builder<'a> {
    file: &'a File,
    events: Events<'a>,
    has_surrogates: bool,
    /// Where in the file the engine's input starts.
    offset: usize,
    anchors: FxHashMap<SmolStr, Anchored>,
    oddities: Oddities,
    /// The size of what was built so far, with aliases expanded.
    bytes: usize,
    alias_bytes: usize,
    deepest: usize,
    nodes: usize,
    /// How many the file may have by the end of this document.
    most_nodes: usize,
}

type Built<T> = Result<T, Box<Finding>>;

impl Builder<'_> {
    fn span(&self, range: Range<usize>) -> Span {
        self.file.span(self.offset + range.start..self.offset + range.end)
    }

    fn next(&mut self) -> Built<(Event, Span)> {
        match self.events.next() {
            Ok((event, range)) => Ok((event, self.span(range))),
            Err(error) => Err(Box::new(explain(self.file, self.offset, &error))),
        }
    }

    fn document(&mut self) -> Built<Option<Document>> {
        self.anchors.clear();
        self.oddities = Oddities::default();
        self.most_nodes = MAX_FILE_NODES.min(self.nodes + MAX_DOCUMENT_NODES);
        if let (Event::StreamEnd, _) = self.next()? {
            return Ok(None);
        }
        let (event, span) = self.next()?;
        let root = self.node(event, span, 0, false)?;
        self.next()?;
        Ok(Some(Document { root, oddities: std::mem::take(&mut self.oddities) }))
    }

    fn node(&mut self, event: Event, span: Span, depth: usize, in_flow: bool) -> Built<Node> {
        let (bytes_before, deepest_outside) = (self.bytes, std::mem::replace(&mut self.deepest, depth));
        self.bytes += NODE_BYTES;
        if depth > MAX_DEPTH {
            return Err(too_deep(span));
        }
        self.nodes += 1;
        if self.nodes > self.most_nodes {
            let (what, most) =
                if self.nodes > MAX_FILE_NODES { ("file", MAX_FILE_NODES) } else { ("document", MAX_DOCUMENT_NODES) };
            return Err(beyond_limit(
                span,
                format!("this {what} has more than {} million keys and values", most / 1_000_000),
            ));
        }
        let (node, anchor) = match event {
            Event::Scalar { text, .. } if text.len() > MAX_SCALAR_BYTES => {
                return Err(beyond_limit(span, format!("this string is longer than {} MiB", MAX_SCALAR_BYTES >> 20)));
            }
            Event::Scalar { text, style, tag, anchor } => {
                self.bytes += text.len();
                let mut scalar = typed(text, style, tag.as_deref(), span)?;
                self.oddities.note_scalar(&mut scalar, span, in_flow);
                if self.has_surrogates && self.file.slice(span).to_ascii_lowercase().contains("\\ud8") {
                    self.oddities.note_surrogate_pair(span);
                }
                (Node::scalar(scalar, span), anchor)
            }
            Event::SequenceStart { flow, anchor } => (self.list(span, depth, flow)?, anchor),
            Event::MappingStart { flow, anchor } => (self.map(span, depth, flow)?, anchor),
            Event::Alias(name) => (self.alias(&name, span, depth)?, None),
            Event::DocumentStart | Event::DocumentEnd | Event::StreamEnd | Event::End => {
                return Err(Box::new(Finding::error(span, "invalid YAML: the document ends too early")));
            }
        };
        if let Some(anchor) = anchor {
            let anchored =
                Anchored { node: node.clone(), bytes: self.bytes - bytes_before, height: self.deepest - depth };
            self.anchors.insert(anchor, anchored);
        }
        self.deepest = self.deepest.max(deepest_outside);
        Ok(node)
    }

    fn alias(&mut self, name: &str, span: Span, depth: usize) -> Built<Node> {
        let Some(anchored) = self.anchors.get(name) else {
            // The name is not repeated: it may be a password that starts with an asterisk.
            let hint = crate::words::did_you_mean(name, self.anchors.keys().map(SmolStr::as_str));
            let finding =
                Finding::error(span, "invalid YAML: no finished anchor of this name stands before this alias");
            return Err(Box::new(
                finding
                    .help("an anchor counts only within its own document; quote the value if it is text")
                    .maybe_help(hint),
            ));
        };
        self.bytes += anchored.bytes;
        self.alias_bytes += anchored.bytes;
        self.deepest = depth + anchored.height;
        if self.deepest > MAX_DEPTH {
            return Err(too_deep(span));
        }
        if self.alias_bytes > MAX_ALIAS_BYTES {
            let message = format!("aliases expand this file by more than {} MiB", MAX_ALIAS_BYTES >> 20);
            return Err(beyond_limit(span, message));
        }
        Ok(anchored.node.clone())
    }

    fn list(&mut self, mut span: Span, depth: usize, flow: bool) -> Built<Node> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::End, end) => return Ok(Node::list(items, if flow { span.to(end) } else { span })),
                (event, at) => {
                    let item = self.node(event, at, depth + 1, flow)?;
                    span.end = at.end.max(item.span.end);
                    items.push(item);
                }
            }
        }
    }

    fn map(&mut self, mut span: Span, depth: usize, flow: bool) -> Built<Node> {
        let mut entries: Vec<Entry> = Vec::new();
        loop {
            let (event, key_span) = match self.next()? {
                (Event::End, end) => {
                    self.oddities.note_duplicates(&entries);
                    return Ok(Node::map(entries, if flow { span.to(end) } else { span }));
                }
                next => next,
            };
            let key = self.node(event, key_span, depth + 1, false)?;
            let Some(key) = key.as_scalar() else {
                let finding = Finding::error(key_span, "invalid YAML: a key must be a string, not a map or list");
                let template = self.file.text.get(span.start as usize..).is_some_and(|text| text.starts_with("{{"));
                return Err(Box::new(finding.maybe_help(template.then(|| QUOTE_TEMPLATE.to_owned()))));
            };
            self.oddities.note_key(key, key_span);
            let (event, at) = self.next()?;
            let value = self.node(event, at, depth + 1, flow)?;
            span.end = at.end.max(value.span.end);
            entries.push(Entry { key: key.text.clone(), key_span, value });
        }
    }
}

fn too_deep(span: Span) -> Box<Finding> {
    beyond_limit(span, format!("this YAML is nested more than {MAX_DEPTH} levels deep"))
}

fn beyond_limit(span: Span, message: String) -> Box<Finding> {
    Box::new(Finding::error(span, message).cause(DAMAGED))
}

fn typed(text: SmolStr, style: Style, tag: Option<&str>, span: Span) -> Built<Scalar> {
    let written = Scalar::written(text, style);
    let Some(tag) = tag else { return Ok(written) };
    let Scalar { text, quoting, .. } = written;
    let name = tag.strip_prefix("tag:yaml.org,2002:").unwrap_or("");
    let mismatch = || Box::new(Finding::error(span, format!("invalid YAML: this value is not a `!!{name}`")));
    let text = old_bool(&text).filter(|_| name == "bool").map_or(text, |value| value.to_string().into());
    match (name, resolve(&text)) {
        ("null", Kind::Null)
        | ("bool", Kind::Bool)
        | ("int", Kind::Int)
        | ("float", Kind::Int | Kind::Float)
        | ("timestamp", Kind::Timestamp) => Ok(Scalar { quoting, ..Scalar::plain(text) }),
        ("null" | "bool" | "int" | "float" | "timestamp", _) => Err(mismatch()),
        ("binary", _) => {
            let compact: String = text.split_whitespace().collect();
            let bytes = base64::engine::general_purpose::STANDARD.decode(compact).map_err(|_| mismatch())?;
            Ok(Scalar::string(String::from_utf8_lossy(&bytes)))
        }
        _ => Ok(Scalar { quoting, ..Scalar::string(text) }),
    }
}
