//! Turns the engine's syntax errors into findings that point at the cause and say what to do.

use super::engine::SyntaxError;
use super::parse::DAMAGED;
use crate::finding::Finding;
use crate::source::File;

/// `offset` is where in the file the engine's input starts.
pub(super) fn explain(file: &File, offset: usize, error: &SyntaxError) -> Finding {
    let text = &file.text;
    let is_marker = |&(at, _): &(usize, &str)| at == 0 || text[..at].ends_with('\n');
    if let Some((at, marker)) = text.match_indices("<<<<<<< ").find(is_marker) {
        let finding =
            Finding::error(file.span(at..at + marker.trim_end().len()), "this file has merge-conflict markers");
        return finding.help("resolve the conflict").cause(DAMAGED);
    }
    let point = |at: usize| {
        let start = text.floor_char_boundary(offset + at);
        file.span(start..text.ceil_char_boundary(start + 1))
    };
    let context = error.context.as_ref().map(|(context, offset)| (context.as_str(), point(*offset)));
    // These are noticed far from their cause, which is where the construct began.
    let unclosed =
        ["could not find expected ':'", "found unexpected end of stream", "found unexpected document indicator"];
    let span =
        context.filter(|_| unclosed.contains(&error.problem.as_str())).map_or(point(error.offset), |(_, span)| span);
    let mut finding = Finding::error(span, format!("invalid YAML: {}", error.problem));
    if let Some((context, start)) = context.filter(|(_, start)| *start != span) {
        finding = finding.label(start, context);
    }
    let line = text.lines().nth(file.position(span.start as usize).line - 1).unwrap_or("");
    finding.maybe_help(advice(&error.problem, line).map(str::to_owned))
}

pub(super) const QUOTE_TEMPLATE: &str =
    "`{{ }}` is a template, which nothing renders here; quote the value if it is meant as text";

fn advice(problem: &str, line: &str) -> Option<&'static str> {
    Some(if line[..line.len() - line.trim_start().len()].contains('\t') {
        "indent with spaces, not tabs"
    } else if line.contains("{{") {
        QUOTE_TEMPLATE
    } else if problem.starts_with("mapping values are not allowed") {
        "check the indentation of this line and the one above, and quote a value that holds `: `"
    } else if problem.contains("expected ':'") {
        "a key needs a colon and a space after it"
    } else if problem.contains("expected key") || problem.contains("expected '-'") {
        "indent this line like the others in its block"
    } else if problem.contains("expected ',' or") {
        "a comma or a closing bracket is missing"
    } else if problem.contains("unexpected end of stream") || problem.contains("unexpected document indicator") {
        "close the quote"
    } else if problem.contains("cannot start any token") || problem.contains("expected alphabetic") {
        "quote a value that starts with this character"
    } else if problem.contains("escape character") {
        "double the backslash, or use single quotes"
    } else {
        return None;
    })
}
