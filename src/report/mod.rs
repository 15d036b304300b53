//! The output formats. Each writes what it is given, and judges nothing.

pub mod json;
pub mod objects;
mod redact;
pub mod text;

pub use redact::Secrets;

use serde::Serialize;

use crate::source::{Files, Span};

/// A span as users see it.
#[derive(Debug, Serialize)]
pub struct Place {
    pub file: String,
    pub line: usize,
    pub column: usize,
}

impl Place {
    /// What nobody wrote is put at the project's root.
    pub fn of(files: &Files, span: Span) -> Place {
        let Some(file) = files.of(span) else { return Place { file: ".".to_owned(), line: 1, column: 1 } };
        let position = file.position(span.start as usize);
        Place { file: files.display(&file.path), line: position.line, column: position.column }
    }
}

/// Text from a repository must not steer the terminal. Each byte keeps its place.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '\r' if chars.peek() == Some(&'\n') => shown.push(c),
            '\n' | '\t' => shown.push(c),
            _ if c.is_control() => shown.extend(std::iter::repeat_n('?', c.len_utf8())),
            _ => shown.push(c),
        }
    }
    shown
}
