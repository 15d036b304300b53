//! Traces a fix to the text that a person wrote, and drops it if that text is not the project's to edit.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::base::diagnostic::{Edit, Fix};
use crate::base::source::{File, FileId, Files, Span};
use crate::project::Project;

/// A program has written a longer line. Its keys are not renamed, since their siblings are found by reading it.
const MAX_LINE: usize = 10_000;

/// The same fix with plain edits of the project's files. `editable` remembers the verdict on each file.
pub fn trace(project: &Project, fix: Fix, editable: &mut FxHashMap<FileId, bool>) -> Option<Fix> {
    let edits: Vec<Edit> = fix.edits.iter().map(|edit| trace_edit(project, edit, editable)).collect::<Option<_>>()?;
    (!edits.is_empty()).then_some(Fix { edits, ..fix })
}

fn trace_edit(project: &Project, edit: &Edit, editable: &mut FxHashMap<FileId, bool>) -> Option<Edit> {
    let files = &project.workspace.files;
    let span = match &edit.word {
        Some(word) => word_as_written(files, edit.span, word)?,
        None => files.verbatim(edit.span)?,
    };
    let file = files.of(span)?;
    let is_editable = *editable.entry(file.id).or_insert_with(|| is_editable(project, &file));
    let is_taken = edit.word.is_some() && may_have_sibling(&file, span, &edit.text);
    (is_editable && !is_taken).then(|| Edit { span, ..edit.clone() })
}

fn is_editable(project: &Project, file: &File) -> bool {
    // SOPS signs the plain parts of a file too.
    project.owns(&file.path) && file.can_be_saved() && !file.text.contains("ENC[AES256_GCM")
}

fn word_as_written(files: &Files, span: Span, word: &str) -> Option<Span> {
    let span = only_occurrence(files, span, word)?;
    files.verbatim(span).or_else(|| {
        // A template has printed a value, which is the word or ends in it.
        let origin = Some(files.origin(span)).filter(|origin| origin.template.is_some() && !origin.is_release)?;
        let is_whole_value = files.of(origin.span)?.slice(origin.span).trim_matches(['"', '\'']) == word;
        only_occurrence(files, origin.span, word).filter(|_| is_whole_value)
    })
}

/// Where `word` stands in `span` as a whole word, if it does so exactly once.
fn only_occurrence(files: &Files, span: Span, word: &str) -> Option<Span> {
    let file = files.of(span)?;
    let text = file.slice(span);
    let mut offsets = text.match_indices(word).map(|(offset, _)| offset).filter(|&offset| {
        !text[..offset].ends_with(is_in_word) && !text[offset + word.len()..].starts_with(is_in_word)
    });
    let start = span.start as usize + offsets.next()?;
    (offsets.next().is_none() && !word.is_empty()).then(|| file.span(start..start + word.len()))
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || "_-".contains(character)
}

/// Whether the key at `span` might get the name of another key of its map.
fn may_have_sibling(file: &File, span: Span, name: &str) -> bool {
    let line = &file.text[file.line_at(span.start as usize)];
    if line.len() > MAX_LINE {
        return is_key(file, span);
    }
    let Some((map, column)) = map_around(file, span) else { return false };
    (line.contains('{') && line.split(['{', ',']).any(|entry| starts_with_key(entry, name)))
        || file.text[map].lines().any(|line| key_column(line) == column && starts_with_key(line, name))
}

fn is_key(file: &File, span: Span) -> bool {
    file.text.get(span.end as usize..).is_some_and(|rest| rest.trim_start_matches([' ', '"', '\'']).starts_with(':'))
}

fn starts_with_key(text: &str, key: &str) -> bool {
    let rest = text.trim_start_matches([' ', '-', '"', '\'']).strip_prefix(key);
    rest.is_some_and(|rest| rest.trim_start_matches([' ', '"', '\'']).starts_with(':'))
}

/// The lines of the map that has a key at `span`, and the column of its keys. It goes by indentation,
/// which also works in a template and inside a string. None if no key stands there.
pub fn map_around(file: &File, span: Span) -> Option<(Range<usize>, usize)> {
    let text = &file.text;
    if !is_key(file, span) {
        return None;
    }
    let own = file.line_at(span.start as usize);
    let column = key_column(&text[own.clone()]);
    let mut start = own.start;
    if !starts_item(&text[own.clone()], column) {
        for line in text[..own.start].split_inclusive('\n').rev() {
            let is_inside = is_inside_map(line, column);
            if is_inside || starts_item(line, column) {
                start -= line.len();
            }
            if !is_inside {
                break;
            }
        }
    }
    let below = text[own.start..].split_inclusive('\n').skip(1).take_while(|line| is_inside_map(line, column));
    Some((start..text.floor_char_boundary(own.end + below.map(str::len).sum::<usize>()), column))
}

/// Whether the line can be a part of a map whose keys stand in `column`. Comments and template actions can.
fn is_inside_map(line: &str, column: usize) -> bool {
    let body = line.trim_start();
    body.is_empty() || body.starts_with(['#', '{']) || (line.len() - body.len() >= column && !line.starts_with("---"))
}

/// Whether the line starts a list item whose keys stand in `column`.
fn starts_item(line: &str, column: usize) -> bool {
    key_column(line) == column && line.trim_start().starts_with("- ")
}

fn key_column(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '-']).len()
}
