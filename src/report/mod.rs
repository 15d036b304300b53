//! The output formats. Each writes what it is given, and judges nothing.

pub mod graph;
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

#[cfg(test)]
mod tests {
    use super::Secrets;
    use crate::source::File;

    fn masked(text: &str) -> String {
        Secrets::default().mask(&File::detached(text))
    }

    #[test]
    fn values_are_hidden_in_scripts_generators_and_broken_secrets() {
        assert_eq!(masked("x --from-literal=k='a b' --token abc -n y"), "x --from-literal=k=** ** --token *** -n y");
        assert_eq!(
            masked("secretGenerator: [{name: n, literals: [k=abc]}]"),
            "secretGenerator: [{name: n, literals: [k=***]}]"
        );
        assert_eq!(masked("kind: Secret\ndata:\n  k: a: b\n"), "kind: Secret\ndata:\n  k: ** *\n");
    }
}
