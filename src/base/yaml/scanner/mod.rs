//! Cuts YAML text into tokens, accepting exactly what Go's YAML library accepts.
//!
//! That library departs from the YAML standard in many small ways, and every Kubernetes tool inherits them. The
//! reference is `scannerc.go` of go.yaml.in/yaml v2.4.3 and v3.0.4.

mod block_scalar;
mod cursor;
mod flow_scalar;
mod properties;

use std::collections::VecDeque;
use std::ops::Range;

use smol_str::SmolStr;

use super::Style;
use super::error::{Syntax, SyntaxError};
use cursor::Cursor;

/// A key without `?` must reach its colon within this many characters, on one line.
const MAX_KEY_CHARACTERS: usize = 1024;
/// Version 3 looks this many bytes past a comment for the next one.
const COMMENT_LOOKAHEAD: usize = 512;

/// Which parser to imitate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flavor {
    /// Version 2 of Go's library, under kubectl, Helm and kustomization files.
    GoV2,
    /// Version 3, under the resources of kustomize. It allows tabs before more comments.
    GoV3,
    /// What either accepts, and also the standard YAML that they refuse. For files that no Go tool reads.
    Lenient,
    /// Text that is known to be valid JSON.
    Json,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TokenKind {
    StreamEnd,
    VersionDirective {
        major: u8,
        minor: u8,
    },
    TagDirective {
        handle: SmolStr,
        prefix: SmolStr,
    },
    DocumentStart,
    DocumentEnd,
    BlockListStart,
    BlockMapStart,
    BlockEnd,
    FlowListStart,
    FlowListEnd,
    FlowMapStart,
    FlowMapEnd,
    Dash,
    Comma,
    Key,
    Value,
    Alias(SmolStr),
    Anchor(SmolStr),
    /// A verbatim tag, and the lone `!`, have no handle.
    Tag {
        handle: Option<SmolStr>,
        suffix: SmolStr,
    },
    Scalar {
        text: SmolStr,
        style: Style,
    },
}

#[derive(Clone, Debug)]
pub struct Token {
    pub kind: TokenKind,
    pub range: Range<usize>,
    /// The depth of brackets at which this token was read.
    flow_level: usize,
}

/// A token that starts a key if a colon follows it.
#[derive(Clone, Copy)]
struct PossibleKey {
    token_number: usize,
    offset: usize,
    line_start: usize,
    /// It stands in the column of the open block, where only a key may.
    is_required: bool,
}

pub type Scanned<T> = Result<T, SyntaxError>;

pub struct Scanner<'a> {
    cursor: Cursor<'a>,
    flavor: Flavor,
    queue: VecDeque<Token>,
    tokens_taken: usize,
    /// The columns of the open block collections.
    indents: Vec<usize>,
    /// One for the block context, and one for each open bracket.
    possible_keys: Vec<Option<PossibleKey>>,
    may_start_key: bool,
    /// Where the last token ends, unless it is one that cannot have a comment attached.
    commentable_end: Option<usize>,
    /// The tool adds a line break to text that ends without one.
    adds_final_break: bool,
    /// Something was read that not every tool reads in this way.
    pub has_departed: bool,
}

impl<'a> Scanner<'a> {
    /// Scans `range` of `text`. Offsets count from the start of `text`.
    pub fn new(text: &'a str, range: Range<usize>, flavor: Flavor, adds_final_break: bool) -> Scanner<'a> {
        let mut cursor = Cursor::new(text, range);
        let has_mark = cursor.skip_byte_order_mark();
        Scanner {
            cursor,
            flavor,
            queue: VecDeque::new(),
            tokens_taken: 0,
            indents: Vec::new(),
            possible_keys: vec![None],
            may_start_key: true,
            commentable_end: None,
            adds_final_break,
            has_departed: has_mark,
        }
    }

    pub fn flavor(&self) -> Flavor {
        self.flavor
    }

    pub fn peek(&mut self) -> Scanned<&Token> {
        // Version 3 scans ahead to place comments, and so meets faults that version 2 never reaches.
        let wanted = if self.flavor == Flavor::GoV3 { 3 } else { 1 };
        while self.queue.len() < wanted || self.head_may_become_key()? {
            self.scan_token()?;
        }
        Ok(&self.queue[0])
    }

    pub fn take(&mut self) -> Scanned<Token> {
        self.peek()?;
        self.tokens_taken += 1;
        Ok(self.queue.pop_front().expect("`peek` has filled the queue"))
    }

    fn flow_level(&self) -> usize {
        self.possible_keys.len() - 1
    }

    fn is_in_flow(&self) -> bool {
        self.flow_level() > 0
    }

    /// The first column that belongs to a node inside the open block collection.
    fn inner_column(&self) -> usize {
        self.indents.last().map_or(0, |indent| indent + 1)
    }

    /// Whether the lenient flavor may accept something here that Go refuses.
    fn departs(&mut self) -> bool {
        self.has_departed = true;
        self.flavor == Flavor::Lenient
    }

    fn error<T>(&self, syntax: Syntax) -> Scanned<T> {
        Err(SyntaxError::at(syntax, self.cursor.offset))
    }

    fn head_may_become_key(&mut self) -> Scanned<bool> {
        let level = self.queue[0].flow_level;
        match self.possible_keys.get(level) {
            Some(Some(key)) if key.token_number == self.tokens_taken => Ok(self.live_key(level)?.is_some()),
            _ => Ok(false),
        }
    }

    /// The possible key of this level, unless the scanner has gone too far past it.
    fn live_key(&mut self, level: usize) -> Scanned<Option<PossibleKey>> {
        let Some(key) = self.possible_keys[level] else { return Ok(None) };
        let passed = self.cursor.since(key.offset);
        let is_too_long = passed.len() > MAX_KEY_CHARACTERS && passed.chars().nth(MAX_KEY_CHARACTERS).is_some();
        if self.flavor == Flavor::Json || (key.line_start == self.cursor.line_start && !is_too_long) {
            return Ok(Some(key));
        }
        self.drop_key(level)?;
        Ok(None)
    }

    fn drop_key(&mut self, level: usize) -> Scanned<()> {
        match self.possible_keys[level].take() {
            Some(key) if key.is_required => Err(SyntaxError::at(Syntax::MissingColon, key.offset)),
            _ => Ok(()),
        }
    }

    fn note_possible_key(&mut self) -> Scanned<()> {
        // In JSON only a string is a key, so nothing waits for the end of a large object.
        if !self.may_start_key || (self.flavor == Flavor::Json && self.cursor.byte(0) != b'"') {
            return Ok(());
        }
        let level = self.flow_level();
        self.drop_key(level)?;
        self.possible_keys[level] = Some(PossibleKey {
            token_number: self.tokens_taken + self.queue.len(),
            offset: self.cursor.offset,
            line_start: self.cursor.line_start,
            is_required: level == 0 && self.indents.last() == Some(&self.cursor.column()),
        });
        Ok(())
    }

    fn token(&self, kind: TokenKind, range: Range<usize>) -> Token {
        Token { kind, range, flow_level: self.flow_level() }
    }

    fn push(&mut self, kind: TokenKind, range: Range<usize>) {
        self.queue.push_back(self.token(kind, range));
    }

    /// Adds a token that is the next `length` bytes.
    fn push_indicator(&mut self, kind: TokenKind, length: usize) {
        let start = self.cursor.offset;
        self.cursor.offset += length;
        self.push(kind, start..start + length);
    }

    /// Whether a block collection starts in this column, which is then the open one.
    fn opens_block(&mut self, column: usize) -> bool {
        let is_new = !self.is_in_flow() && column >= self.inner_column();
        if is_new {
            self.indents.push(column);
        }
        is_new
    }

    /// Closes the block collections that start in `column` or to the right of it.
    fn close_blocks_from(&mut self, column: usize) {
        while !self.is_in_flow() && self.indents.pop_if(|indent| *indent >= column).is_some() {
            self.push_indicator(TokenKind::BlockEnd, 0);
        }
    }

    fn scan_token(&mut self) -> Scanned<()> {
        self.skip_to_token();
        self.close_blocks_from(self.cursor.column() + 1);
        if self.cursor.is_at_end() || self.is_at_document_marker() || self.cursor.starts_line_with("%") {
            self.commentable_end = None;
            return self.scan_document_boundary();
        }
        let is_alone = self.cursor.is_blank_or_end(1);
        let first = self.cursor.byte(0);
        match first {
            b'[' => self.open_bracket(TokenKind::FlowListStart)?,
            b'{' => self.open_bracket(TokenKind::FlowMapStart)?,
            b']' => self.close_bracket(TokenKind::FlowListEnd)?,
            b'}' => self.close_bracket(TokenKind::FlowMapEnd)?,
            b',' => self.scan_separator(TokenKind::Comma, true)?,
            b'-' if is_alone => {
                self.start_block_member(TokenKind::BlockListStart, Syntax::MisplacedDash)?;
                self.scan_separator(TokenKind::Dash, true)?;
            }
            b'?' if is_alone || self.is_in_flow() => {
                self.start_block_member(TokenKind::BlockMapStart, Syntax::MisplacedKey)?;
                self.scan_separator(TokenKind::Key, !self.is_in_flow())?;
            }
            b':' if is_alone || self.is_in_flow() => self.scan_colon()?,
            b'|' | b'>' if !self.is_in_flow() => {
                self.drop_key(0)?;
                self.may_start_key = true;
                self.scan_block_scalar()?;
            }
            b'|' | b'>' | b'%' | b'@' | b'`' | b'\t' => return self.error(Syntax::BadFirstCharacter),
            _ => {
                self.note_possible_key()?;
                self.may_start_key = false;
                match first {
                    b'*' | b'&' => self.scan_anchor_or_alias()?,
                    b'!' => self.scan_tag()?,
                    b'\'' | b'"' => self.scan_quoted_scalar()?,
                    _ => self.scan_plain_scalar()?,
                }
            }
        }
        self.commentable_end = self.queue.back().filter(|last| last.kind != TokenKind::Dash).map(|last| last.range.end);
        Ok(())
    }

    fn is_at_document_marker(&mut self) -> bool {
        if self.cursor.starts_line_with("---#") {
            return self.departs();
        }
        (self.cursor.starts_line_with("---") || self.cursor.starts_line_with("...")) && self.cursor.is_blank_or_end(3)
    }

    /// The end of the text, `---`, `...` or a directive.
    fn scan_document_boundary(&mut self) -> Scanned<()> {
        self.close_blocks_from(0);
        self.drop_key(self.flow_level())?;
        self.may_start_key = false;
        match self.cursor.byte(0) {
            b'%' => self.scan_directive()?,
            b'-' => self.push_indicator(TokenKind::DocumentStart, 3),
            b'.' => {
                self.has_departed = true;
                self.push_indicator(TokenKind::DocumentEnd, 3);
            }
            _ => {
                // No colon can follow now, whichever brackets are open.
                for level in 0..self.flow_level() {
                    self.drop_key(level)?;
                }
                self.push_indicator(TokenKind::StreamEnd, 0);
            }
        }
        Ok(())
    }

    fn open_bracket(&mut self, kind: TokenKind) -> Scanned<()> {
        self.note_possible_key()?;
        self.push_indicator(kind, 1);
        self.possible_keys.push(None);
        self.may_start_key = true;
        Ok(())
    }

    fn close_bracket(&mut self, kind: TokenKind) -> Scanned<()> {
        self.scan_separator(kind, false)?;
        if self.is_in_flow() {
            self.possible_keys.pop();
        }
        Ok(())
    }

    /// One character that ends whatever might have been a key.
    fn scan_separator(&mut self, kind: TokenKind, may_start_key: bool) -> Scanned<()> {
        self.drop_key(self.flow_level())?;
        self.may_start_key = may_start_key;
        self.push_indicator(kind, 1);
        Ok(())
    }

    /// Outside brackets, a `-`, a `?` or a lone `:` may start a collection.
    fn start_block_member(&mut self, start: TokenKind, misplaced: Syntax) -> Scanned<()> {
        if !self.is_in_flow() && !self.may_start_key {
            return self.error(misplaced);
        }
        if self.opens_block(self.cursor.column()) {
            self.push_indicator(start, 0);
        }
        Ok(())
    }

    fn scan_colon(&mut self) -> Scanned<()> {
        let level = self.flow_level();
        if let Some(key) = self.live_key(level)? {
            self.possible_keys[level] = None;
            let place = key.token_number - self.tokens_taken;
            self.queue.insert(place, self.token(TokenKind::Key, key.offset..key.offset));
            if self.opens_block(key.offset - key.line_start) {
                self.queue.insert(place, self.token(TokenKind::BlockMapStart, key.offset..key.offset));
            }
            self.may_start_key = false;
        } else {
            self.start_block_member(TokenKind::BlockMapStart, Syntax::MisplacedValue)?;
            self.may_start_key = !self.is_in_flow();
        }
        self.push_indicator(TokenKind::Value, 1);
        Ok(())
    }

    /// Moves past blanks, comments and line breaks. A tab counts as a blank only where no key may start.
    fn skip_to_token(&mut self) {
        loop {
            if self.cursor.starts_line_with("\u{FEFF}") && self.departs() {
                self.cursor.skip_byte_order_mark();
            }
            let is_after_token = self.commentable_end.is_some_and(|end| end > self.cursor.line_start);
            if self.is_in_flow() || !self.may_start_key {
                self.cursor.skip_blanks();
            } else {
                self.cursor.skip_spaces();
                if is_after_token {
                    self.skip_to_next_comment(&[' ', '\t']);
                }
            }
            if self.cursor.byte(0) == b'#' {
                self.cursor.skip_to_line_end();
                while !is_after_token && self.skip_to_next_comment(&[' ', '\t', '\r', '\n']) {
                    self.cursor.skip_to_line_end();
                }
            }
            if self.cursor.take_break().is_none() {
                return;
            }
            self.may_start_key |= !self.is_in_flow();
        }
    }

    /// Moves to a comment that only `blanks` precede, as version 3 does even if tabs are among them.
    fn skip_to_next_comment(&mut self, blanks: &[char]) -> bool {
        let rest = self.cursor.rest();
        let length = rest.bytes().take(COMMENT_LOOKAHEAD).take_while(|byte| blanks.contains(&(*byte).into())).count();
        if self.flavor == Flavor::GoV2 || length == COMMENT_LOOKAHEAD || self.cursor.byte(length) != b'#' {
            return false;
        }
        self.has_departed |= rest[..length].contains('\t');
        while self.cursor.byte(0) != b'#' {
            self.cursor.skip_blanks();
            self.cursor.take_break();
        }
        true
    }
}
