//! Traces a fix to the text that a person wrote, and drops it if that text is not the project's to edit.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::base::diagnostic::{Edit, Fix};
use crate::base::source::{File, FileId, Files, Span};
use crate::project::Project;

/// The same fix with plain edits of the project's files. `editable` remembers the verdict on each file.
pub fn trace(project: &Project, fix: Fix, editable: &mut FxHashMap<FileId, bool>) -> Option<Fix> {
    let files = &project.workspace.files;
    let traced = |edit: &Edit| {
        let span = match &edit.word {
            Some(word) => word_as_written(files, edit.span, word)?,
            None => files.verbatim(edit.span)?,
        };
        let file = files.of(span)?;
        // SOPS signs the plain parts of a file too.
        let is_editable = || project.owns(&file.path) && file.can_be_saved() && !file.text.contains("ENC[AES256_GCM");
        let is_taken = edit.word.is_some() && has_sibling(&file, span, &edit.text);
        (*editable.entry(file.id).or_insert_with(is_editable) && !is_taken).then(|| Edit { span, ..edit.clone() })
    };
    let edits: Vec<Edit> = fix.edits.iter().map(traced).collect::<Option<_>>()?;
    (!edits.is_empty()).then_some(Fix { edits, ..fix })
}

fn word_as_written(files: &Files, span: Span, word: &str) -> Option<Span> {
    let narrow = |span: Span| {
        let file = files.of(span)?;
        let text = file.slice(span);
        let is_part = |c: char| c.is_alphanumeric() || "_-".contains(c);
        let is_whole = |at: &usize| !text[..*at].ends_with(is_part) && !text[at + word.len()..].starts_with(is_part);
        let mut found = text.match_indices(word).map(|(at, _)| at).filter(is_whole);
        let start = span.start as usize + found.next().filter(|_| found.next().is_none() && !word.is_empty())?;
        Some(file.span(start..start + word.len()))
    };
    let span = narrow(span)?;
    files.verbatim(span).or_else(|| {
        // A template has printed a value, which is the word or ends in it.
        let origin = Some(files.origin(span)).filter(|origin| origin.template.is_some() && !origin.is_release)?;
        let value = files.of(origin.span)?.slice(origin.span).trim_matches(['"', '\'']).to_owned();
        narrow(origin.span).filter(|_| value == word)
    })
}

/// Whether the key at `span` would get the name of another key of its map.
fn has_sibling(file: &File, span: Span, name: &str) -> bool {
    let starts_with_key = |text: &str| {
        let rest = text.trim_start_matches([' ', '-', '"', '\'']).strip_prefix(name);
        rest.is_some_and(|rest| rest.trim_start_matches([' ', '"', '\'']).starts_with(':'))
    };
    let Some((map, column)) = map_around(file, span) else { return false };
    let line = &file.text[file.line_at(span.start as usize)];
    (line.contains('{') && line.split(['{', ',']).any(starts_with_key))
        || file.text[map].lines().any(|line| key_column(line) == column && starts_with_key(line))
}

/// The lines of the map that has a key at `span`, and the column of its keys. It goes by indentation,
/// which also works in a template and inside a string. None if no key stands there.
pub fn map_around(file: &File, span: Span) -> Option<(Range<usize>, usize)> {
    let text = &file.text;
    text.get(span.end as usize..)?.trim_start_matches([' ', '"', '\'']).strip_prefix(':')?;
    let own = file.line_at(span.start as usize);
    let column = key_column(&text[own.clone()]);
    let is_inside = |line: &&str| {
        let body = line.trim_start();
        body.is_empty()
            || body.starts_with(['#', '{'])
            || (line.len() - body.len() >= column && !line.starts_with("---"))
    };
    let starts_item = |line: &str| key_column(line) == column && line.trim_start().starts_with("- ");
    let mut start = own.start;
    for line in text[..own.start].split_inclusive('\n').rev().take_while(|_| !starts_item(&text[own.clone()])) {
        start -= if is_inside(&line) || starts_item(line) { line.len() } else { 0 };
        if !is_inside(&line) {
            break;
        }
    }
    let below = text[own.start..].split_inclusive('\n').skip(1).take_while(is_inside);
    Some((start..text.floor_char_boundary(own.end + below.map(str::len).sum::<usize>()), column))
}

fn key_column(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '-']).len()
}
