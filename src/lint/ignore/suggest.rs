//! Writes the comment that suppresses a finding.

use super::comment;
use crate::base::diagnostic::Edit;
use crate::base::source::{File, Span, path};
use crate::base::workspace::Workspace;

/// The edit that puts the comment on a line of its own. None where no comment would cover `span`, or none is allowed.
pub fn suppression(workspace: &Workspace, rule: &str, span: Span) -> Option<Edit> {
    let file = workspace.files.of(span)?;
    let extension = file.path.extension().and_then(|extension| extension.to_str());
    // SOPS signs comments too.
    if matches!(extension, Some("json" | "md" | "markdown")) || file.text.contains("ENC[AES256_GCM") {
        return None;
    }
    let is_template = file.path.ancestors().any(|directory| {
        path::name(directory) == "templates" && workspace.files.is_file(&directory.with_file_name("Chart.yaml"))
    });
    let mut start = span.start as usize;
    if matches!(extension, Some("yaml" | "yml")) && !is_template {
        start = start_of_scalar(workspace, &file, span).unwrap_or(start);
    }
    let mut line = file.line_at(start);
    while file.text[..line.start].trim_end_matches(['\r', '\n']).ends_with('\\') {
        line = file.line_at(line.start - 1);
    }
    let text = &file.text[line.clone()];
    let indent = &text[..text.len() - text.trim_start().len()];
    let comment = match is_template {
        true => format!("{indent}{{{{- /* seaworthy: ignore[{rule}] */}}}}\n"),
        false => format!("{indent}# seaworthy: ignore[{rule}]\n"),
    };
    let edited = File::detached(&[&file.text[..line.start], &comment, &file.text[line.start..]].concat());
    let moved = span.start as usize + comment.len();
    let mut comments = comment::all(&edited).into_iter();
    let is_covered =
        comments.any(|it| it.span.start as usize == line.start + indent.len() && it.covers.range().contains(&moved));
    is_covered.then(|| Edit::new(file.span(line.start..line.start), comment))
}

/// A comment inside a scalar of several lines would become a part of its text.
fn start_of_scalar(workspace: &Workspace, file: &File, span: Span) -> Option<usize> {
    let mut start = None;
    for document in &workspace.parse(file).documents {
        document.root.walk(&mut |node| {
            if node.as_scalar().is_some() && node.span.range().contains(&(span.start as usize)) {
                start = Some(node.span.start as usize);
            }
        });
    }
    start
}
