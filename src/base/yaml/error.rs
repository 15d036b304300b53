//! The ways in which text is not YAML, and the findings that point at the cause and say what to do.

use crate::base::diagnostic::Finding;
use crate::base::source::{File, Span};

/// Why a document could not be read.
#[derive(Debug)]
pub(super) struct ParseError {
    pub finding: Finding,
    /// None for an ordinary syntax error.
    pub damage: Option<Damage>,
}

/// The errors that a file would still have after a template engine had rendered it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Damage {
    InvalidEncoding,
    MergeConflict,
    LimitExceeded,
}

pub(super) type ParseResult<T> = Result<T, Box<ParseError>>;

impl ParseError {
    pub fn syntax(finding: Finding) -> Box<ParseError> {
        Box::new(ParseError { finding, damage: None })
    }

    pub fn damaged(damage: Damage, finding: Finding) -> Box<ParseError> {
        Box::new(ParseError { finding, damage: Some(damage) })
    }
}

pub(super) const QUOTE_TEMPLATE: &str =
    "`{{ }}` is a template, which nothing renders here; quote the value if it is meant as text";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    ControlCharacter,
    BadFirstCharacter,
    MissingColon,
    MisplacedDash,
    MisplacedKey,
    MisplacedValue,
    TabInIndentation,
    TabInBlockScalar,
    ZeroIndentation,
    TextAfterHeader,
    UnclosedQuote,
    MarkerInQuotes,
    UnknownEscape,
    EscapedSlash,
    MissingHexDigits,
    InvalidCodePoint,
    BadAnchorName,
    BadTag,
    UndefinedTagHandle,
    UnknownDirective,
    BadDirective,
    RepeatedDirective,
    UnsupportedVersion,
    DirectiveWithoutDocument,
    MissingDocumentStart,
    MissingNode,
    MissingDash,
    MissingKey,
    UnfinishedFlowList,
    UnfinishedFlowMap,
}

#[derive(Clone, Copy, Debug)]
pub struct SyntaxError {
    pub syntax: Syntax,
    pub offset: usize,
    /// Where the collection starts that was being read.
    pub collection_start: Option<usize>,
}

impl Syntax {
    /// The code in the key of the finding.
    fn code(self) -> &'static str {
        match self {
            Syntax::ControlCharacter => "control-character",
            Syntax::BadFirstCharacter => "bad-first-character",
            Syntax::MissingColon => "missing-colon",
            Syntax::MisplacedDash => "misplaced-dash",
            Syntax::MisplacedKey => "misplaced-key",
            Syntax::MisplacedValue => "misplaced-value",
            Syntax::TabInIndentation => "tab-in-indentation",
            Syntax::TabInBlockScalar => "tab-in-block-scalar",
            Syntax::ZeroIndentation => "zero-indentation",
            Syntax::TextAfterHeader => "text-after-header",
            Syntax::UnclosedQuote => "unclosed-quote",
            Syntax::MarkerInQuotes => "marker-in-quotes",
            Syntax::UnknownEscape | Syntax::EscapedSlash => "unknown-escape",
            Syntax::MissingHexDigits => "missing-hex-digits",
            Syntax::InvalidCodePoint => "invalid-code-point",
            Syntax::BadAnchorName => "bad-anchor-name",
            Syntax::BadTag => "bad-tag",
            Syntax::UndefinedTagHandle => "undefined-tag-handle",
            Syntax::UnknownDirective => "unknown-directive",
            Syntax::BadDirective => "bad-directive",
            Syntax::RepeatedDirective => "repeated-directive",
            Syntax::UnsupportedVersion => "unsupported-yaml-version",
            Syntax::DirectiveWithoutDocument | Syntax::MissingDocumentStart => "missing-document-start",
            Syntax::MissingNode => "missing-node",
            Syntax::MissingDash => "expected-dash",
            Syntax::MissingKey => "expected-key",
            Syntax::UnfinishedFlowList | Syntax::UnfinishedFlowMap => "unclosed-bracket",
        }
    }

    fn closing_bracket(self) -> Option<&'static str> {
        match self {
            Syntax::UnfinishedFlowList => Some("]"),
            Syntax::UnfinishedFlowMap => Some("}"),
            _ => None,
        }
    }

    /// The message is that of Go's YAML library wherever people search for it.
    fn message(self) -> &'static str {
        match self {
            Syntax::ControlCharacter => "control characters are not allowed",
            Syntax::BadFirstCharacter => "found character that cannot start any token",
            Syntax::MissingColon => "could not find expected ':'",
            Syntax::MisplacedDash => "block sequence entries are not allowed in this context",
            Syntax::MisplacedKey => "mapping keys are not allowed in this context",
            Syntax::MisplacedValue => "mapping values are not allowed in this context",
            Syntax::TabInIndentation => "found a tab character that violates indentation",
            Syntax::TabInBlockScalar => "found a tab character where an indentation space is expected",
            Syntax::ZeroIndentation => "found an indentation indicator equal to 0",
            Syntax::TextAfterHeader => "did not find expected comment or line break",
            Syntax::UnclosedQuote => "found unexpected end of stream",
            Syntax::MarkerInQuotes => "found unexpected document indicator",
            Syntax::UnknownEscape | Syntax::EscapedSlash => "found unknown escape character",
            Syntax::MissingHexDigits => "did not find expected hexadecimal number",
            Syntax::InvalidCodePoint => "found invalid Unicode character escape code",
            Syntax::BadAnchorName => "did not find expected alphabetic or numeric character",
            Syntax::BadTag => "found a malformed tag",
            Syntax::UndefinedTagHandle => "found undefined tag handle",
            Syntax::UnknownDirective => "found unknown directive name",
            Syntax::BadDirective => "found a malformed directive",
            Syntax::RepeatedDirective => "found duplicate directive",
            Syntax::UnsupportedVersion => "found incompatible YAML document",
            Syntax::DirectiveWithoutDocument | Syntax::MissingDocumentStart => "did not find expected <document start>",
            Syntax::MissingNode => "did not find expected node content",
            Syntax::MissingDash => "did not find expected '-' indicator",
            Syntax::MissingKey => "did not find expected key",
            Syntax::UnfinishedFlowList => "did not find expected ',' or ']'",
            Syntax::UnfinishedFlowMap => "did not find expected ',' or '}'",
        }
    }

    fn advice(self) -> Option<&'static str> {
        Some(match self {
            Syntax::MisplacedValue => {
                "check the indentation of this line and the one above, and quote a value that holds `: `"
            }
            Syntax::MissingColon => "a key needs a colon and a space after it",
            Syntax::MissingKey | Syntax::MissingDash => "indent this line like the others in its block",
            Syntax::UnfinishedFlowList | Syntax::UnfinishedFlowMap => "a comma or a closing bracket is missing",
            Syntax::UnclosedQuote | Syntax::MarkerInQuotes => "close the quote",
            Syntax::BadFirstCharacter | Syntax::BadAnchorName | Syntax::BadTag => {
                "quote a value that starts with this character"
            }
            Syntax::UnknownEscape => "double the backslash, or use single quotes",
            Syntax::EscapedSlash => "the Kubernetes tools do not know `\\/`: remove the backslash",
            Syntax::InvalidCodePoint => "write the character itself: only JSON has pairs of `\\u` escapes",
            Syntax::UnsupportedVersion | Syntax::DirectiveWithoutDocument => {
                "remove the directive: the Kubernetes tools cannot read `%YAML` or `%TAG` before a `---`"
            }
            _ => return None,
        })
    }
}

impl SyntaxError {
    pub fn at(syntax: Syntax, offset: usize) -> SyntaxError {
        SyntaxError { syntax, offset, collection_start: None }
    }

    pub(super) fn explain(&self, file: &File) -> Box<ParseError> {
        if let Some(conflict) = merge_conflict(file) {
            return conflict;
        }
        let span = character_at(file, self.offset);
        let mut finding = Finding::error(span, format!("invalid YAML: {}", self.syntax.message()))
            .key(self.syntax.code(), self.syntax.closing_bracket().as_slice());
        if let Some(start) = self.collection_start.filter(|start| *start != self.offset) {
            let what =
                if matches!(self.syntax, Syntax::MissingKey | Syntax::UnfinishedFlowMap) { "map" } else { "list" };
            finding = finding.label(character_at(file, start), format!("in the {what} that starts here"));
        }
        ParseError::syntax(finding.maybe_help(self.advice(file).map(str::to_owned)))
    }

    /// What stands on the line often says more than the kind of error does.
    fn advice(&self, file: &File) -> Option<&'static str> {
        let line = &file.text[file.line_at(self.offset)];
        let indentation = &line[..line.len() - line.trim_start().len()];
        let is_between_brackets = self.syntax.closing_bracket().is_some();
        if matches!(self.syntax, Syntax::UnknownEscape | Syntax::EscapedSlash | Syntax::InvalidCodePoint) {
            self.syntax.advice()
        } else if indentation.contains('\t') {
            Some("indent with spaces, not tabs")
        } else if line.contains("{{") {
            Some(QUOTE_TEMPLATE)
        } else if is_between_brackets && file.slice(character_at(file, self.offset)) == "?" {
            Some("between brackets, a `?` ends a value for the Kubernetes tools: quote the value")
        } else {
            self.syntax.advice()
        }
    }
}

fn character_at(file: &File, offset: usize) -> Span {
    let start = file.text.floor_char_boundary(offset);
    file.span(start..file.text.ceil_char_boundary(start + 1))
}

/// The error for the first merge-conflict marker in the file, if it has one.
pub(super) fn merge_conflict(file: &File) -> Option<Box<ParseError>> {
    let text = &file.text;
    let (start, marker) = text.match_indices("<<<<<<< ").find(|(at, _)| *at == 0 || text[..*at].ends_with('\n'))?;
    let span = file.span(start..start + marker.trim_end().len());
    let finding = Finding::error(span, "this file has merge-conflict markers")
        .key("merge-conflict", &[])
        .help("resolve the conflict");
    Some(ParseError::damaged(Damage::MergeConflict, finding))
}
