//! Makes the edits of a report's fixes, in memory.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::finding::{Edit, Safety};
use crate::lint::{self, Report};
use crate::source::{File, Files};

/// What one round of fixes makes of a file.
pub struct Edited {
    /// In the file's own encoding.
    pub bytes: Vec<u8>,
    pub fixes: usize,
}

/// A file, its edits by their offsets, and how many fixes those make.
type Accepted<'a> = (Arc<File>, BTreeMap<u32, &'a Edit>, usize);

/// A fix that touches an earlier one waits for the next round, when its finding may be gone.
pub fn round(files: &Files, report: &Report, most: Safety) -> BTreeMap<PathBuf, Edited> {
    let mut accepted: BTreeMap<PathBuf, Accepted> = BTreeMap::new();
    let mut new_keys = FxHashSet::default();
    let fixes = report.findings.iter().filter_map(|reported| reported.finding.fix.as_ref());
    for fix in fixes.filter(|fix| fix.safety <= most) {
        let edits: Vec<(Arc<File>, &Edit)> = fix.edits.iter().filter_map(|it| Some((files.of(it.span)?, it))).collect();
        let is_free = |(file, edit): &(Arc<File>, &Edit)| {
            let before = accepted.get(&file.path).and_then(|(_, all, _)| all.range(..=edit.span.end).next_back());
            before.is_none_or(|(_, before)| before.span.end < edit.span.start)
        };
        // Two slips for one key must not both become that key.
        let mut is_only_one = |(file, edit): &(Arc<File>, &Edit)| {
            let map = lint::map_around(file, edit.span).filter(|_| edit.word.is_some());
            map.is_none_or(|(map, column)| new_keys.insert((file.id, map.start, column, edit.text.clone())))
        };
        if edits.iter().all(is_free) && edits.iter().all(&mut is_only_one) {
            for (index, (file, edit)) in edits.into_iter().enumerate() {
                let (_, all, count) = accepted.entry(file.path.clone()).or_insert((file, BTreeMap::new(), 0));
                all.insert(edit.span.start, edit);
                *count += usize::from(index == 0);
            }
        }
    }
    let edited = accepted.into_iter().map(|(path, (file, edits, fixes))| {
        (path, Edited { bytes: file.encode(&apply(&file.text, edits.into_values())), fixes })
    });
    edited.collect()
}

/// `edits` are in order. A new line ends as the line that is edited does.
fn apply<'a>(text: &str, edits: impl Iterator<Item = &'a Edit>) -> String {
    let (mut result, mut done) = (String::with_capacity(text.len()), 0);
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
