//! Lists and maps, in blocks and between brackets. Each method starts at the collection's first token.

use super::{Context, Parser};
use crate::base::diagnostic::Finding;
use crate::base::source::Span;
use crate::base::yaml::error::{ParseError, ParseResult, QUOTE_TEMPLATE, Syntax, SyntaxError};
use crate::base::yaml::scanner::TokenKind;
use crate::base::yaml::{Entry, Node, Scalar};

struct Key {
    scalar: Scalar,
    span: Span,
}

impl Parser<'_> {
    /// A list that is not indented past its map has no tokens of its own for its start and end.
    pub(super) fn block_list(&mut self, start: usize, depth: usize, is_indented: bool) -> ParseResult<Node> {
        let first = if is_indented { self.take()?.range.start } else { start };
        let mut items = Vec::new();
        while let Some(dash) = self.take_if(&TokenKind::Dash)? {
            let is_empty = match self.peek()?.kind {
                TokenKind::Dash | TokenKind::BlockEnd => true,
                TokenKind::Key | TokenKind::Value => !is_indented,
                _ => false,
            };
            items.push(self.member(is_empty.then_some(dash.end), depth, Context::Block)?);
        }
        if is_indented {
            self.expect(&TokenKind::BlockEnd, Syntax::MissingDash, first)?;
        }
        Ok(Node::list(items, self.file.span(start..self.last_end)))
    }

    pub(super) fn block_map(&mut self, start: usize, depth: usize) -> ParseResult<Node> {
        let first = self.take()?.range.start;
        let mut entries = Vec::new();
        while let Some(indicator) = self.take_if(&TokenKind::Key)? {
            let missing_at = self.ends_block_member()?.then_some(indicator.end);
            let key = self.key(missing_at, depth, Context::BlockMap, start)?;
            let missing_at = match self.take_if(&TokenKind::Value)? {
                Some(colon) => self.ends_block_member()?.then_some(colon.end),
                None => Some(self.peek()?.range.start),
            };
            let value = self.member(missing_at, depth, Context::BlockMap)?;
            entries.push(entry(key, value));
        }
        self.expect(&TokenKind::BlockEnd, Syntax::MissingKey, first)?;
        Ok(self.close_map(entries, start))
    }

    fn ends_block_member(&mut self) -> ParseResult<bool> {
        Ok(matches!(self.peek()?.kind, TokenKind::Key | TokenKind::Value | TokenKind::BlockEnd))
    }

    pub(super) fn flow_list(&mut self, start: usize, depth: usize) -> ParseResult<Node> {
        let bracket = self.take()?.range.start;
        let mut items = Vec::new();
        while self.peek()?.kind != TokenKind::FlowListEnd {
            items.push(match self.take_if(&TokenKind::Key)? {
                Some(indicator) => self.single_pair(indicator.start, depth + 1)?,
                None => self.node(depth + 1, Context::Flow)?,
            });
            if self.take_if(&TokenKind::Comma)?.is_none() {
                break;
            }
        }
        self.last_end = self.expect(&TokenKind::FlowListEnd, Syntax::UnfinishedFlowList, bracket)?;
        Ok(Node::list(items, self.file.span(start..self.last_end)))
    }

    /// The map in `[key: value]`.
    fn single_pair(&mut self, start: usize, depth: usize) -> ParseResult<Node> {
        let outside = self.budget.enter_node(depth, self.file.span(start..start))?;
        let mut missing_at = None;
        if matches!(self.peek()?.kind, TokenKind::Value | TokenKind::Comma | TokenKind::FlowListEnd) {
            // Go swallows the token that shows the key to be missing.
            missing_at = Some(self.take()?.range.end);
        }
        let key = self.key(missing_at, depth, Context::FlowKey, start)?;
        let value = self.flow_value(&TokenKind::FlowListEnd, depth)?;
        self.budget.leave_node(depth, outside);
        Ok(self.close_map(vec![entry(key, value)], start))
    }

    pub(super) fn flow_map(&mut self, start: usize, depth: usize) -> ParseResult<Node> {
        let bracket = self.take()?.range.start;
        let mut entries = Vec::new();
        while self.peek()?.kind != TokenKind::FlowMapEnd {
            let has_indicator = self.take_if(&TokenKind::Key)?.is_some();
            let next = self.peek()?;
            let is_missing = matches!(next.kind, TokenKind::Value | TokenKind::Comma | TokenKind::FlowMapEnd);
            let missing_at = (has_indicator && is_missing).then_some(next.range.start);
            let key = self.key(missing_at, depth, Context::FlowKey, start)?;
            let value = if has_indicator {
                self.flow_value(&TokenKind::FlowMapEnd, depth)?
            } else {
                let next = self.peek()?.range.start;
                self.member(Some(next), depth, Context::Flow)?
            };
            entries.push(entry(key, value));
            if self.take_if(&TokenKind::Comma)?.is_none() {
                break;
            }
        }
        self.last_end = self.expect(&TokenKind::FlowMapEnd, Syntax::UnfinishedFlowMap, bracket)?;
        Ok(self.close_map(entries, start))
    }

    /// The colon and the value after a key between brackets. Both may be left out.
    fn flow_value(&mut self, closer: &TokenKind, depth: usize) -> ParseResult<Node> {
        let has_colon = self.take_if(&TokenKind::Value)?.is_some();
        let next = self.peek()?;
        let is_missing = !has_colon || next.kind == TokenKind::Comma || next.kind == *closer;
        let missing_at = is_missing.then_some(next.range.start);
        self.member(missing_at, depth, Context::Flow)
    }

    /// The next node of the collection at `depth`, or a null if it is left out at `missing_at`.
    fn member(&mut self, missing_at: Option<usize>, depth: usize, context: Context) -> ParseResult<Node> {
        match missing_at {
            Some(offset) => self.empty(offset, depth + 1, context),
            None => self.node(depth + 1, context),
        }
    }

    /// Every tool turns its YAML into JSON, where a key is text.
    fn key(&mut self, missing_at: Option<usize>, depth: usize, context: Context, map_start: usize) -> ParseResult<Key> {
        let first_token = self.peek()?.range.clone();
        let node = self.member(missing_at, depth, context)?;
        let Some(scalar) = node.as_scalar() else {
            let finding =
                Finding::error(self.file.span(first_token), "invalid YAML: a key must be a string, not a map or list")
                    .key("collection-as-key", &[]);
            let is_template = self.file.text[map_start..].starts_with("{{");
            return Err(ParseError::syntax(finding.maybe_help(is_template.then(|| QUOTE_TEMPLATE.to_owned()))));
        };
        let span = self.file.span(missing_at.unwrap_or(first_token.start)..self.last_end);
        self.ambiguities.note_key(scalar, span);
        Ok(Key { scalar: scalar.clone(), span })
    }

    fn close_map(&mut self, entries: Vec<Entry>, start: usize) -> Node {
        self.ambiguities.note_duplicates(&entries);
        Node::map(entries, self.file.span(start..self.last_end))
    }

    /// Takes the token that must end the collection at `collection_start`, and gives its end.
    fn expect(&mut self, kind: &TokenKind, syntax: Syntax, collection_start: usize) -> ParseResult<usize> {
        let token = self.take()?;
        if token.kind == *kind {
            return Ok(token.range.end);
        }
        let error = SyntaxError { syntax, offset: token.range.start, collection_start: Some(collection_start) };
        Err(error.explain(self.file))
    }
}

fn entry(key: Key, value: Node) -> Entry {
    Entry { key: key.scalar.text, key_span: key.span, value }
}
