//! Finds the file that a path at the cursor names.

use std::path::{Path, PathBuf};

use super::Cursor;
use super::route::Step;
use crate::base::source::{EntryKind, Files, Span, path};

/// What stands for a directory, in this order. Without any, its first file does.
const INDEX_FILES: [&str; 4] = ["kustomization.yaml", "kustomization.yml", "Kustomization", "Chart.yaml"];

pub fn target_of(cursor: &Cursor) -> Option<Span> {
    let files = cursor.files();
    let (before, after) = cursor.word(|it| !it.is_whitespace() && !"\"'`,[](){}<>=:".contains(it));
    let word = [before, after].concat();
    if word.is_empty() || !(word.contains(['/', '.']) || is_in_field_for_paths(cursor)) {
        return None;
    }
    // Argo CD names another source as in `$values/prod.yaml`.
    let written = word.strip_prefix('$').and_then(|rest| rest.split_once('/')).map_or(&word[..], |(_, rest)| rest);
    let written = written.trim_start_matches('/');
    // A path starts beside its file, or at the root of a source, which is the project's root or a directory below it.
    let mut bases = cursor.file.path.ancestors().skip(1).take_while(|base| base.starts_with(files.root()));
    let found = applied_directory(cursor, written)
        .or_else(|| bases.find_map(|base| files.locate(&path::join(base, written)).ok()).map(|(real, _)| real))?;
    let file = if files.is_directory(&found) { index_file(files, &found)? } else { found };
    Some(files.read(&file).ok()?.span(0..0))
}

fn is_in_field_for_paths(cursor: &Cursor) -> bool {
    let Some((_, route)) = cursor.written().filter(|(_, route)| !route.ends_at_key) else { return false };
    let is_item = matches!(route.steps.last(), Some(Step::Item { .. }));
    is_item || matches!(route.last_key(), Some("path" | "chart"))
}

/// The directory that a unit applies, if the cursor is on the path in its declaration.
fn applied_directory(cursor: &Cursor, written: &str) -> Option<PathBuf> {
    let mut units = cursor.project().targets.iter().flat_map(|target| &target.units);
    units.find_map(|unit| {
        let mut is_declared_here = false;
        unit.declared_by
            .as_ref()?
            .spec()
            .walk(&mut |node| is_declared_here |= node.as_str().is_some() && cursor.is_on(node.span));
        let mut directories = unit.directories.iter().filter(|_| is_declared_here);
        directories.find(|directory| directory.ends_with(written.trim_start_matches("./"))).cloned()
    })
}

fn index_file(files: &Files, directory: &Path) -> Option<PathBuf> {
    let named = INDEX_FILES.iter().map(|name| directory.join(name)).find(|file| files.is_file(file));
    named.or_else(|| Some(files.list(directory).ok()?.into_iter().find(|entry| entry.kind == EntryKind::File)?.path))
}
