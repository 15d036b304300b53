//! Reads a file's documents whichever tool they are meant for. A broken document does not stop the ones after it.

use std::ops::Range;
use std::sync::Arc;

use super::ambiguity::Ambiguities;
use super::error::{Damage, ParseError, ParseResult, Syntax, SyntaxError};
use super::parser::{Budget, Parser};
use super::scanner::{Flavor, Scanner};
use super::tool::IgnoredText;
use super::{Node, json, quick};
use crate::base::diagnostic::{BuildError, BuildErrorKind, Finding};
use crate::base::source::{Derivation, File, Files, Quoting};

/// After this many broken documents, a file is not YAML at all.
const MAX_BROKEN_DOCUMENTS: usize = 20;

#[derive(Debug, Default)]
pub struct Parsed {
    /// Those that could be read, without the empty ones.
    pub documents: Vec<Document>,
    pub problems: Vec<BuildError>,
    /// What the tool drops without a word.
    pub ignored: Vec<IgnoredText>,
    broken_documents: usize,
    /// The first error that is more than a syntax error.
    pub(super) damage: Option<Damage>,
    /// Something was read that not every tool reads in this way.
    pub(super) has_departed: bool,
}

#[derive(Debug)]
pub struct Document {
    /// As written, with merge keys and duplicate keys still in it. [`Document::read`] resolves them.
    pub root: Node,
    pub(super) ambiguities: Ambiguities,
}

impl Parsed {
    /// Whether the file exceeds a limit, or has invalid bytes or a merge conflict.
    pub fn is_damaged(&self) -> bool {
        self.damage.is_some()
    }

    pub(super) fn add_document(&mut self, document: Document) {
        if !document.root.is_null() {
            self.documents.push(document);
        }
    }

    pub(super) fn add_error(&mut self, error: ParseError) {
        self.broken_documents += 1;
        self.damage = self.damage.or(error.damage);
        // One merge conflict may break several documents.
        let error = BuildErrorKind::Syntax.with(error.finding);
        if !self.problems.contains(&error) {
            self.problems.push(error);
        }
    }

    pub(super) fn is_hopeless(&self, budget: &Budget) -> bool {
        self.broken_documents >= MAX_BROKEN_DOCUMENTS || budget.is_spent()
    }

    /// Adds JSON values, whose ranges [`json::values`] gave.
    pub(super) fn add_json(&mut self, file: &File, values: &[Range<usize>], budget: &mut Budget) {
        for range in values {
            let scanner = Scanner::new(&file.text, range.clone(), Flavor::Json, false);
            match Parser::new(file, scanner, budget).document() {
                Ok(Some(document)) => self.add_document(document),
                Ok(None) => {}
                Err(error) => self.add_error(*error),
            }
            if self.is_hopeless(budget) {
                break;
            }
        }
    }
}

impl From<Node> for Parsed {
    fn from(root: Node) -> Parsed {
        Parsed { documents: vec![Document { root, ambiguities: Ambiguities::default() }], ..Parsed::default() }
    }
}

/// Accepts standard YAML, JSON, and whatever a Kubernetes tool accepts. [`super::Tool::parse`] gives one tool's verdict.
pub fn parse(file: &File) -> Parsed {
    let mut parsed = Parsed::default();
    if let Some(error) = BuildError::of_withheld(file) {
        return Parsed { problems: vec![error], damage: Some(Damage::InvalidEncoding), ..parsed };
    }
    if let Some(at) = file.invalid_at {
        let finding = Finding::error(file.span(at..at + '\u{FFFD}'.len_utf8()), "this file is not valid UTF-8")
            .key("invalid-utf8", &[])
            .help("save it as UTF-8");
        parsed.add_error(ParseError { finding, damage: Some(Damage::InvalidEncoding) });
        return parsed;
    }
    match quick::read(file, &mut parsed.documents) {
        Some(offset) => read_rest(file, offset, parsed),
        None => parsed,
    }
}

/// Adds the documents from `offset` on.
pub(super) fn read_rest(file: &File, mut offset: usize, mut parsed: Parsed) -> Parsed {
    let mut budget = Budget::default();
    let text = &file.text;
    loop {
        let Err(error) = read_stream(file, offset, &mut budget, &mut parsed) else { return parsed };
        let is_json = parsed.problems.is_empty() && !budget.is_spent() && text.trim_start().starts_with(['{', '[']);
        if let Some((values, None)) = is_json.then(|| json::values(text)) {
            parsed = Parsed { has_departed: true, ..Parsed::default() };
            parsed.add_json(file, &values, &mut Budget::default());
            return parsed;
        }
        let from = text.floor_char_boundary((error.finding.span.start as usize).saturating_sub(1).max(offset));
        parsed.add_error(*error);
        match text[from..].find("\n---") {
            Some(distance) if !parsed.is_hopeless(&budget) => offset = from + distance + 1,
            _ => return parsed,
        }
    }
}

/// Adds documents up to the first fault.
fn read_stream(file: &File, offset: usize, budget: &mut Budget, parsed: &mut Parsed) -> ParseResult<()> {
    let text = &file.text;
    // The documents before the one that holds a control character are still read.
    let control_character = check_characters(file, offset..text.len()).err();
    let end = control_character.as_ref().map_or(text.len(), |error| {
        let before = text.get(offset..error.finding.span.start as usize);
        offset + before.and_then(|before| before.rfind("\n---")).map_or(0, |at| at + 1)
    });
    let mut parser = Parser::new(file, Scanner::new(text, offset..end, Flavor::Lenient, false), budget);
    while let Some(document) = parser.document()? {
        parsed.add_document(document);
    }
    parsed.has_departed |= parser.has_departed();
    control_character.map_or(Ok(()), Err)
}

/// Refuses the characters that YAML does not allow, even in a comment (`readerc.go` of go.yaml.in/yaml).
pub(super) fn check_characters(file: &File, range: Range<usize>) -> ParseResult<()> {
    match file.text[range.clone()].find(is_control) {
        Some(at) => Err(SyntaxError::at(Syntax::ControlCharacter, range.start + at).explain(file)),
        None => Ok(()),
    }
}

/// The text of a string as a file, whose spans can be traced to the string's lines.
pub fn embedded_file(files: &Files, string: &Node) -> Arc<File> {
    let quoting = string.as_scalar().map_or(Quoting::Plain, |scalar| scalar.quoting);
    files.derive(string.text(), Derivation::Scalar(string.span, quoting))
}

/// Parses the YAML inside a string, as [`parse`] does.
pub fn parse_embedded(files: &Files, string: &Node) -> Parsed {
    parse(&embedded_file(files, string))
}

/// Whether YAML refuses this character anywhere in a file.
fn is_control(c: char) -> bool {
    (c.is_control() && !matches!(c, '\t' | '\n' | '\r' | '\u{85}')) || matches!(c, '\u{FFFE}' | '\u{FFFF}')
}
