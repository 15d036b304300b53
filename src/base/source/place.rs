//! A span as users see it: a file, a line and a column.

use serde::Serialize;

use super::{Files, Span};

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
