//! Chooses among the fixes of a report, and makes their edits in memory.

mod effects;
mod readers;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::FxHashSet;

pub use effects::{Effects, Harm};
pub use readers::withdraw_from_shared_files;

use crate::base::diagnostic::{Edit, Safety};
use crate::base::source::{File, FileId, Files};
use crate::lint::{self, Report};

/// A fix with the files that it edits, so that it outlives the project that it was found in.
pub struct Candidate {
    pub title: String,
    pub safety: Safety,
    /// There is at least one.
    pub edits: Vec<(Arc<File>, Edit)>,
}

/// The fixes of a report that can be made together. A fix that touches an earlier one waits for the next round,
/// when its finding may be gone.
pub fn candidates(files: &Files, report: &Report, most: Safety) -> Vec<Candidate> {
    let mut candidates = Vec::new();
    let mut claimed = Claimed::default();
    let fixes = report.findings.iter().filter_map(|reported| reported.finding.fix.as_ref());
    for fix in fixes.filter(|fix| fix.safety <= most) {
        let edits: Vec<(Arc<File>, Edit)> =
            fix.edits.iter().filter_map(|edit| Some((files.of(edit.span)?, edit.clone()))).collect();
        if !edits.is_empty()
            && edits.iter().all(|(file, edit)| claimed.is_free(file, edit))
            && edits.iter().all(|(file, edit)| claimed.claim_new_key(file, edit))
        {
            for (file, edit) in &edits {
                claimed.ranges.entry(file.path.clone()).or_default().insert(edit.span.start, edit.span.end);
            }
            candidates.push(Candidate { title: fix.title.clone(), safety: fix.safety, edits });
        }
    }
    candidates
}

/// What the fixes that have been chosen so far will change.
#[derive(Default)]
struct Claimed {
    /// The start and the end of each edit, by file.
    ranges: BTreeMap<PathBuf, BTreeMap<u32, u32>>,
    /// The new name of each renamed key, after the file, offset and column of its map.
    new_keys: FxHashSet<(FileId, usize, usize, String)>,
}

impl Claimed {
    fn is_free(&self, file: &File, edit: &Edit) -> bool {
        let before = self.ranges.get(&file.path).and_then(|ranges| ranges.range(..=edit.span.end).next_back());
        before.is_none_or(|(_, &end)| end < edit.span.start)
    }

    /// False if the edit gives a key the name that another key of its map will get, as two typos of one key would.
    fn claim_new_key(&mut self, file: &File, edit: &Edit) -> bool {
        let map = lint::map_around(file, edit.span).filter(|_| edit.word.is_some());
        map.is_none_or(|(map, column)| self.new_keys.insert((file.id, map.start, column, edit.text.clone())))
    }
}

/// What these fixes make of each file that they edit, in the file's own encoding.
pub fn edited_files<'a>(fixes: impl IntoIterator<Item = &'a Candidate>) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut by_file: BTreeMap<&PathBuf, (&File, BTreeMap<u32, &Edit>)> = BTreeMap::new();
    for (file, edit) in fixes.into_iter().flat_map(|fix| &fix.edits) {
        by_file.entry(&file.path).or_insert((file, BTreeMap::new())).1.insert(edit.span.start, edit);
    }
    by_file
        .into_values()
        .map(|(file, edits)| (file.path.clone(), file.encode(&apply(&file.text, edits.into_values()))))
        .collect()
}

/// `edits` are in order. A new line ends as the line that is edited does.
fn apply<'a>(text: &str, edits: impl Iterator<Item = &'a Edit>) -> String {
    let mut result = String::with_capacity(text.len());
    let mut done = 0;
    for Edit { span, text: new, .. } in edits {
        let start = (span.start as usize).max(done);
        let line_break = text[start..].find('\n').map(|at| start + at).or_else(|| text.rfind('\n'));
        let is_crlf = line_break.is_some_and(|at| text[..at].ends_with('\r'));
        result.push_str(&text[done..start]);
        result.push_str(&new.replace('\n', if is_crlf { "\r\n" } else { "\n" }));
        done = (span.end as usize).max(start);
    }
    result + &text[done..]
}
