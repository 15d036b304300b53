//! Leaves out the unchecked inputs that the config's `ignore` or the baseline accepts.
//!
//! An unchecked input is known by its `what`, and its file tells apart two that share that. Its reason may change.

use std::collections::BTreeMap;

use super::{Fingerprint, Report};
use crate::base::config::{Config, Ignore};
use crate::base::diagnostic::Unchecked;
use crate::base::source::Files;

/// What an entry of the baseline has for a rule, if it stands for an unchecked input.
const IN_PLACE_OF_A_RULE: &str = "unchecked";

impl Fingerprint {
    pub fn of_unchecked(files: &Files, item: &Unchecked) -> Fingerprint {
        let rule = IN_PLACE_OF_A_RULE.to_owned();
        Fingerprint { file: file_of(files, item), rule, subject: None, key: item.what.clone(), context: String::new() }
    }

    pub(super) fn is_of_unchecked(&self) -> bool {
        self.rule == IN_PLACE_OF_A_RULE
    }
}

impl Report {
    pub(super) fn accept_ignored(&mut self, files: &Files, config: &Config) {
        let count = self.unchecked.len();
        self.unchecked.retain(|item| !config.ignore.iter().any(|entry| accepts(&entry.value, files, item)));
        self.left_out.accepted += count - self.unchecked.len();
    }

    /// Each entry accepts one input: one in its own file, or else one that has moved to another.
    pub(super) fn accept_known(&mut self, files: &Files, entries: &[Fingerprint]) {
        let mut files_by_what: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for entry in entries.iter().filter(|entry| entry.is_of_unchecked()) {
            files_by_what.entry(&entry.key).or_default().push(&entry.file);
        }
        let count = self.unchecked.len();
        for may_have_moved in [false, true] {
            self.unchecked.retain(|item| {
                let Some(known) = files_by_what.get_mut(item.what.as_str()) else { return true };
                let file = file_of(files, item);
                let position = known.iter().position(|other| may_have_moved || *other == file);
                position.map(|position| known.swap_remove(position)).is_none()
            });
        }
        self.left_out.accepted += count - self.unchecked.len();
    }
}

fn file_of(files: &Files, item: &Unchecked) -> String {
    files.of(item.span).map_or(".".to_owned(), |file| files.display(&file.path))
}

fn accepts(entry: &Ignore, files: &Files, item: &Unchecked) -> bool {
    entry.rule.is_empty()
        && entry.object.is_empty()
        && entry.unchecked.iter().any(|pattern| pattern.matches(&item.what))
        && (entry.path.is_empty() || entry.path.iter().any(|pattern| pattern.covers(&file_of(files, item))))
}
