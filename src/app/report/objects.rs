//! Rendered objects as a stream of YAML documents.

use std::io::{self, Write};

use super::Place;
use crate::base::source::{Files, Span};
use crate::base::yaml::{self, Layout, Node};

/// `with_origins` ends each line with a comment that says where its field was last set.
pub fn write<'a>(
    out: &mut dyn Write,
    files: &Files,
    objects: impl Iterator<Item = &'a Node>,
    with_origins: bool,
) -> io::Result<()> {
    for (index, object) in objects.enumerate() {
        let text = if with_origins { annotated(files, object) } else { yaml::emit(object, Layout::Standard) };
        write!(out, "{}{text}", if index > 0 { "---\n" } else { "" })?;
    }
    Ok(())
}

fn annotated(files: &Files, object: &Node) -> String {
    let mut marks: Vec<(usize, Span)> = Vec::new();
    // This layout never folds a value, so a comment cannot land inside one.
    let text = yaml::emit_traced(object, Layout::Pretty, &mut |offset, span| marks.push((offset, span)));

    let mut annotated = String::new();
    let mut end = 0;
    let mut marks = marks.into_iter().peekable();
    for line in text.split_inclusive('\n') {
        end += line.len();
        // The value comes after its key, and may have been set later.
        let origin = std::iter::from_fn(|| marks.next_if(|(offset, _)| *offset < end))
            .map(|(_, span)| files.origin(span))
            .filter(|origin| !origin.span.is_none())
            .last();
        match origin {
            Some(origin) => {
                let template = origin
                    .template
                    .map(|template| format!(", through {}", file_and_line(files, template)))
                    .unwrap_or_default();
                annotated.push_str(&format!(
                    "{}  # {}{template}\n",
                    line.trim_end_matches('\n'),
                    file_and_line(files, origin.span)
                ));
            }
            None => annotated.push_str(line),
        }
    }
    annotated
}

fn file_and_line(files: &Files, span: Span) -> String {
    let Place { file, line, .. } = Place::of(files, span);
    format!("{}:{line}", super::printable(&file).replace('\n', "?"))
}
