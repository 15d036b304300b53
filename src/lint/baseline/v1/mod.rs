//! Reads version 1 of the baseline, whose entries hold a message in place of a subject and a key.
//!
//! The frozen [`table`] says how each fault was worded then. An entry accepts a finding if that
//! wording, filled in with the finding's subject and key, gives the entry's message. Today's message
//! plays no part, so it may be reworded.

mod pattern;
mod table;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Deserialize;

use crate::base::source::Files;
use crate::lint::Reported;
use crate::lint::fingerprint::{Identity, context_digest};
use crate::lint::matching::{self, Candidate, Matches, Pass};
use pattern::{Glob, Masks};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct WrittenEntry {
    rule: String,
    message: String,
    #[serde(default)]
    context: String,
}

pub struct Entry {
    file: String,
    rule: String,
    message: String,
    /// The digest of the lines as they are written. Version 2 masks secret values first.
    context: String,
    /// The specificity of the best row that fits the message. A less specific row does not count.
    specificity: usize,
}

impl Entry {
    fn new(file: String, WrittenEntry { rule, message, context }: WrittenEntry) -> Entry {
        let specificity = table::most_specific(&rule, &message).map_or(0, |row| row.pattern.specificity());
        Entry { file, rule, message, context, specificity }
    }

    /// Whether the message has `name` as whole words, and no mask.
    #[cfg(test)]
    pub fn names(&self, name: &str) -> bool {
        let [message, words] =
            [&self.message, name].map(|text| format!(" {} ", text.replace(['/', '`', ',', ':', '"'], " ")));
        !self.message.contains(pattern::MASK) && !name.is_empty() && message.contains(&words)
    }

    fn accepts(&self, wordings: &[Wording], masks: Masks) -> bool {
        wordings
            .iter()
            .any(|wording| wording.specificity >= self.specificity && wording.glob.matches(&self.message, masks))
    }
}

/// One way in which version 1 may have worded a finding.
struct Wording {
    glob: Glob,
    specificity: usize,
}

fn wordings(reported: &Reported) -> Vec<Wording> {
    // Version 1 masked other values than are masked today, so it may hold a name in either form.
    let mut identities = vec![Identity::of(&reported.finding)];
    if let Some(unmasked) = &reported.unmasked {
        identities.push(unmasked.clone());
    }
    let mut wordings = Vec::new();
    for identity in &identities {
        let Some(key) = &identity.key else { continue };
        for row in table::rows_of(&reported.rule).filter(|row| row.code == key.code) {
            if let Some(glob) = row.pattern.fill(identity) {
                wordings.push(Wording { glob, specificity: row.pattern.specificity() });
            }
        }
    }
    wordings
}

pub(super) fn migrate(by_file: BTreeMap<String, Vec<WrittenEntry>>) -> Vec<Entry> {
    let mut entries = Vec::new();
    for (file, written) in by_file {
        entries.extend(written.into_iter().map(|entry| Entry::new(file.clone(), entry)));
    }
    // A vague entry chooses last, so that it does not take the finding of an exact one.
    entries.sort_by_key(|entry| (entry.message.contains(pattern::MASK), Reverse(entry.specificity)));
    entries
}

pub(super) fn matches(files: &Files, entries: &[Entry], findings: &[Reported]) -> Matches {
    let known: Vec<Candidate<&str>> = entries
        .iter()
        .map(|entry| Candidate { file: &entry.file, context: &entry.context, identity: entry.rule.as_str() })
        .collect();
    let places: Vec<(String, String)> = findings.iter().map(|reported| file_and_context(files, reported)).collect();
    let current: Vec<Candidate<&str>> = findings
        .iter()
        .zip(&places)
        .map(|(reported, (file, context))| Candidate { file, context, identity: reported.rule.as_str() })
        .collect();
    let wordings: Vec<Vec<Wording>> = findings.iter().map(wordings).collect();
    matching::pair(files, &known, &current, findings, |pass, entry, finding| {
        // Once the line has changed, nothing shows that a mask still stands for the same name.
        let masks = if matches!(pass, Pass::LineEdited | Pass::Moved) { Masks::Literal } else { Masks::Wildcard };
        entries[entry].accepts(&wordings[finding], masks)
    })
}

fn file_and_context(files: &Files, reported: &Reported) -> (String, String) {
    let span = reported.finding.span;
    match files.of(span) {
        Some(file) => {
            let line = file.line_at(span.start as usize);
            (files.display(&file.path), context_digest(Some((&file.text, line.start))))
        }
        None => (".".to_owned(), context_digest(None)),
    }
}
