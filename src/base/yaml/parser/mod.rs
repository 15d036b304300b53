//! Builds trees from the scanner's tokens. The reference is `parserc.go` of go.yaml.in/yaml v2.4.3.

mod collections;
mod limits;
mod tags;

use std::ops::Range;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::ambiguity::Ambiguities;
use super::error::{ParseError, ParseResult, Syntax, SyntaxError};
use super::scanner::{Flavor, Scanner, Token, TokenKind};
use super::{Document, Node, Style};
use crate::base::diagnostic::Finding;
use crate::base::source::{File, Span};
use limits::Size;
pub(super) use limits::{Budget, MAX_DOCUMENT_NODES, MAX_SCALAR_BYTES};
use tags::Tag;

/// Where a node stands, which decides what may start it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Context {
    Block,
    /// A key or a value of a block map. A list here needs no indentation.
    BlockMap,
    Flow,
    FlowKey,
}

/// What stands before a node's content.
#[derive(Default)]
struct Properties {
    anchor: Option<SmolStr>,
    tag: Option<Tag>,
    range: Option<Range<usize>>,
}

pub(super) struct Parser<'a> {
    file: &'a File,
    scanner: Scanner<'a>,
    budget: &'a mut Budget,
    is_at_start: bool,
    anchors: FxHashMap<SmolStr, (Node, Size)>,
    tag_prefixes: FxHashMap<SmolStr, SmolStr>,
    ambiguities: Ambiguities,
    /// Where the last node ends in the text. An alias has the span of its anchor, so its node does not say.
    last_end: usize,
}

impl<'a> Parser<'a> {
    pub fn new(file: &'a File, scanner: Scanner<'a>, budget: &'a mut Budget) -> Parser<'a> {
        Parser {
            file,
            scanner,
            budget,
            is_at_start: true,
            anchors: FxHashMap::default(),
            tag_prefixes: FxHashMap::default(),
            ambiguities: Ambiguities::default(),
            last_end: 0,
        }
    }

    /// Whether something was read that not every tool reads in this way.
    pub fn has_departed(&self) -> bool {
        self.scanner.has_departed
    }

    /// The next document, which may be empty. None at the end of the text.
    pub fn document(&mut self) -> ParseResult<Option<Document>> {
        self.anchors.clear();
        self.budget.start_document();
        let is_first = std::mem::take(&mut self.is_at_start);
        while !is_first && self.take_if(&TokenKind::DocumentEnd)?.is_some() {}
        if self.peek()?.kind == TokenKind::StreamEnd {
            return Ok(None);
        }
        let first_directive = self.directives()?;
        let has_marker = self.take_if(&TokenKind::DocumentStart)?.is_some();
        let next = self.peek()?.range.start;
        if let Some(directive) = first_directive.filter(|_| !has_marker) {
            return Err(self.error(Syntax::DirectiveWithoutDocument, directive));
        }
        if !has_marker && !is_first {
            return Err(self.error(Syntax::MissingDocumentStart, next));
        }
        let root = if has_marker && ends_document(&self.peek()?.kind) {
            self.empty(next, 0, Context::Block)?
        } else {
            self.node(0, Context::Block)?
        };
        // Go looks at the next token before it hands the document over.
        self.peek()?;
        Ok(Some(Document { root, ambiguities: std::mem::take(&mut self.ambiguities) }))
    }

    /// Where the text goes on with more than comments and document markers. None if it does not.
    pub fn remaining_content(&mut self) -> Option<usize> {
        loop {
            match self.scanner.take() {
                Ok(Token { kind: TokenKind::StreamEnd, .. }) => return None,
                Ok(token) if ends_document(&token.kind) => {}
                Ok(token) => return Some(token.range.start),
                Err(error) => return Some(error.offset),
            }
        }
    }

    /// Reads `%YAML` and `%TAG` lines, and gives the offset of the first.
    fn directives(&mut self) -> ParseResult<Option<usize>> {
        self.tag_prefixes.clear();
        let mut first = None;
        let mut has_version = false;
        while matches!(self.peek()?.kind, TokenKind::VersionDirective { .. } | TokenKind::TagDirective { .. }) {
            let Token { kind, range, .. } = self.take()?;
            let newest = if self.scanner.flavor() == Flavor::Lenient { 2 } else { 1 };
            let is_repeated = match kind {
                TokenKind::TagDirective { handle, prefix } => self.tag_prefixes.insert(handle, prefix).is_some(),
                TokenKind::VersionDirective { major: 1, minor } if (1..=newest).contains(&minor) => {
                    std::mem::replace(&mut has_version, true)
                }
                _ => return Err(self.error(Syntax::UnsupportedVersion, range.start)),
            };
            if is_repeated {
                return Err(self.error(Syntax::RepeatedDirective, range.start));
            }
            first.get_or_insert(range.start);
        }
        Ok(first)
    }

    fn peek(&mut self) -> ParseResult<&Token> {
        let file = self.file;
        self.scanner.peek().map_err(|error| error.explain(file))
    }

    fn take(&mut self) -> ParseResult<Token> {
        self.scanner.take().map_err(|error| error.explain(self.file))
    }

    /// Takes the next token if it is of this kind, and gives its range.
    fn take_if(&mut self, kind: &TokenKind) -> ParseResult<Option<Range<usize>>> {
        if self.peek()?.kind == *kind { Ok(Some(self.take()?.range)) } else { Ok(None) }
    }

    fn error(&self, syntax: Syntax, offset: usize) -> Box<ParseError> {
        SyntaxError::at(syntax, offset).explain(self.file)
    }

    fn node(&mut self, depth: usize, context: Context) -> ParseResult<Node> {
        let range = self.peek()?.range.clone();
        let span = self.file.span(range);
        let outside = self.budget.enter_node(depth, span)?;
        let mut anchor = None;
        let node = if let TokenKind::Alias(name) = self.peek()?.kind.clone() {
            self.take()?;
            self.alias(&name, span, depth)?
        } else {
            let properties = self.properties()?;
            let node = self.content(&properties, depth, context)?;
            anchor = properties.anchor;
            node
        };
        let size = self.budget.leave_node(depth, outside);
        if let Some(anchor) = anchor {
            self.anchors.insert(anchor, (node.clone(), size));
        }
        Ok(node)
    }

    fn properties(&mut self) -> ParseResult<Properties> {
        let mut properties = Properties::default();
        loop {
            let is_property = match self.peek()?.kind {
                TokenKind::Anchor(_) => properties.anchor.is_none(),
                TokenKind::Tag { .. } => properties.tag.is_none(),
                _ => false,
            };
            if !is_property {
                return Ok(properties);
            }
            let Token { kind, range, .. } = self.take()?;
            match kind {
                TokenKind::Anchor(name) => properties.anchor = Some(name),
                TokenKind::Tag { handle, suffix } => {
                    let tag = Tag::resolve(handle.as_deref(), &suffix, &self.tag_prefixes);
                    properties.tag = Some(tag.ok_or_else(|| self.error(Syntax::UndefinedTagHandle, range.start))?);
                }
                _ => {}
            }
            properties.range = Some(properties.range.map_or(range.start, |earlier| earlier.start)..range.end);
        }
    }

    /// A node's span starts at its anchor or tag.
    fn content(&mut self, properties: &Properties, depth: usize, context: Context) -> ParseResult<Node> {
        let next = self.peek()?.range.start;
        let start = properties.range.as_ref().map_or(next, |range| range.start);
        let is_in_block = matches!(context, Context::Block | Context::BlockMap);
        match self.peek()?.kind {
            TokenKind::Scalar { .. } => {
                let Token { kind: TokenKind::Scalar { text, style }, range, .. } = self.take()? else {
                    unreachable!("the token was just seen to be a scalar");
                };
                self.scalar(text, style, properties.tag.as_ref(), start..range.end, context)
            }
            TokenKind::FlowListStart => self.flow_list(start, depth),
            TokenKind::FlowMapStart => self.flow_map(start, depth),
            TokenKind::Dash if context == Context::BlockMap => self.block_list(start, depth, false),
            TokenKind::BlockListStart if is_in_block => self.block_list(start, depth, true),
            TokenKind::BlockMapStart if is_in_block => self.block_map(start, depth),
            _ => match properties.range.clone() {
                Some(range) => self.scalar(SmolStr::default(), Style::Plain, properties.tag.as_ref(), range, context),
                None => Err(self.error(Syntax::MissingNode, next)),
            },
        }
    }

    fn scalar(
        &mut self,
        text: SmolStr,
        style: Style,
        tag: Option<&Tag>,
        range: Range<usize>,
        context: Context,
    ) -> ParseResult<Node> {
        self.last_end = range.end;
        let span = self.file.span(range);
        self.budget.add_text(text.len(), span)?;
        // The two versions of Go's library disagree on what some tags mean.
        self.scanner.has_departed |= tag.is_some();
        let mut scalar = tags::typed(text, style, tag, self.scanner.flavor(), span)?;
        self.ambiguities.note_scalar(&mut scalar, span, context == Context::Flow);
        Ok(Node::scalar(scalar, span))
    }

    /// The null that stands for a node which is left out.
    fn empty(&mut self, offset: usize, depth: usize, context: Context) -> ParseResult<Node> {
        let outside = self.budget.enter_node(depth, self.file.span(offset..offset))?;
        self.budget.leave_node(depth, outside);
        self.scalar(SmolStr::default(), Style::Plain, None, offset..offset, context)
    }

    fn alias(&mut self, name: &str, span: Span, depth: usize) -> ParseResult<Node> {
        let Some((node, size)) = self.anchors.get(name) else {
            // The name is not repeated: it may be a password that starts with an asterisk.
            let hint = crate::base::typo::did_you_mean(name, self.anchors.keys().map(SmolStr::as_str));
            let finding =
                Finding::error(span, "invalid YAML: no finished anchor of this name stands before this alias")
                    .key("unknown-anchor", &[])
                    .help("an anchor counts only within its own document; quote the value if it is text");
            return Err(ParseError::syntax(finding.maybe_help(hint)));
        };
        self.budget.add_alias(*size, depth, span)?;
        self.last_end = span.end as usize;
        Ok(node.clone())
    }
}

fn ends_document(kind: &TokenKind) -> bool {
    matches!(
        kind,
        TokenKind::VersionDirective { .. }
            | TokenKind::TagDirective { .. }
            | TokenKind::DocumentStart
            | TokenKind::DocumentEnd
            | TokenKind::StreamEnd
    )
}
