//! Pairs the findings that are known, from the baseline or an earlier revision, with those of today.
//!
//! Each known finding accepts one of today, so a second fault like it is new.

use std::collections::VecDeque;
use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::{Fingerprint, Reported};
use crate::base::source::{Files, path};

/// A finding on either side. Two can be paired only if their `identity` is equal.
pub struct Candidate<'a, I> {
    pub file: &'a str,
    pub context: &'a str,
    pub identity: I,
}

/// What has happened to a finding since it became known. The passes run in this order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pass {
    /// At most, its line has moved.
    Unchanged,
    LineEdited,
    FileRenamed,
    /// It points at another file, and has a label in the known one.
    Moved,
}

impl<'a, I> Candidate<'a, I> {
    /// The parts that must be equal in this pass.
    fn compared_in(&self, pass: Pass) -> (&I, Option<&'a str>, Option<&'a str>) {
        let file = (pass != Pass::FileRenamed).then_some(self.file);
        let context = matches!(pass, Pass::Unchanged | Pass::FileRenamed).then_some(self.context);
        (&self.identity, file, context)
    }
}

pub struct Matches {
    /// For each of today's findings, whether a known one accepts it.
    pub is_known: Vec<bool>,
    /// How many known findings are gone.
    pub unmatched: usize,
}

/// `current` are the fingerprints of `findings`.
pub fn by_fingerprint(files: &Files, known: &[Fingerprint], current: &[Fingerprint], findings: &[Reported]) -> Matches {
    fn candidate(fingerprint: &Fingerprint) -> Candidate<'_, impl Hash + Eq> {
        let Fingerprint { file, rule, subject, key, context } = fingerprint;
        Candidate { file, context, identity: (rule, subject, key) }
    }
    let known: Vec<_> = known.iter().map(candidate).collect();
    let current: Vec<_> = current.iter().map(candidate).collect();
    pair(files, &known, &current, findings, |_, _, _| true)
}

/// `accepts` can refuse a pair. It is given their indices in `known` and in `current`, which stands for `findings`.
pub fn pair<I: Hash + Eq>(
    files: &Files,
    known: &[Candidate<I>],
    current: &[Candidate<I>],
    findings: &[Reported],
    accepts: impl Fn(Pass, usize, usize) -> bool,
) -> Matches {
    let mut is_known = vec![false; current.len()];
    let mut unmatched: Vec<usize> = (0..known.len()).collect();
    let labelled_files: Vec<Vec<String>> = findings.iter().map(|reported| labelled_files(files, reported)).collect();
    for pass in [Pass::Unchanged, Pass::LineEdited, Pass::FileRenamed, Pass::Moved] {
        let mut waiting: FxHashMap<_, VecDeque<usize>> = FxHashMap::default();
        for (index, finding) in current.iter().enumerate().filter(|(index, _)| !is_known[*index]) {
            if pass == Pass::Moved {
                for file in labelled_files[index].iter().filter(|file| *file != finding.file) {
                    waiting.entry((&finding.identity, Some(file.as_str()), None)).or_default().push_back(index);
                }
            } else {
                waiting.entry(finding.compared_in(pass)).or_default().push_back(index);
            }
        }
        for index in std::mem::take(&mut unmatched) {
            let entry = &known[index];
            let is_eligible = pass != Pass::FileRenamed || !files.is_file(&path::join(files.root(), entry.file));
            let partner = waiting.get_mut(&entry.compared_in(pass)).filter(|_| is_eligible).and_then(|queue| {
                let position = queue.iter().position(|&finding| !is_known[finding] && accepts(pass, index, finding))?;
                queue.remove(position)
            });
            match partner {
                Some(finding) => is_known[finding] = true,
                None => unmatched.push(index),
            }
        }
    }
    Matches { is_known, unmatched: unmatched.len() }
}

fn labelled_files(files: &Files, reported: &Reported) -> Vec<String> {
    reported.finding.labels.iter().filter_map(|label| Some(files.display(&files.of(label.span)?.path))).collect()
}
