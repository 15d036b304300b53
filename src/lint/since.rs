//! Tells the findings that a change brings from those that were there, for `lint --since`.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::{Fingerprint, Report, Reported};
use crate::base::source::{File, Files, path};
use crate::project::Project;

/// What a lint of an earlier revision found.
pub struct Before {
    pub project: Project,
    pub report: Report,
}

impl Before {
    /// The fingerprints of the earlier findings, as they would be today.
    ///
    /// This also narrows `now`: a finding that has spread keeps only its new targets, and only the
    /// unchecked inputs that the change has touched stay.
    pub fn known(&self, files: &Files, now: &mut Report) -> Vec<Fingerprint> {
        let old_files = &self.project.workspace.files;
        let old_findings = &self.report.findings;
        let mut known = self.report.fingerprints(old_files);
        let current = now.fingerprints(files);
        let unchanged: BTreeSet<&Fingerprint> = current.iter().collect();
        let mut by_rule: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
        for (index, reported) in old_findings.iter().enumerate() {
            by_rule.entry(&reported.rule).or_default().push(index);
        }

        let mut has_spread = vec![false; known.len()];
        for (reported, fingerprint) in now.findings.iter_mut().zip(&current) {
            let of_rule = by_rule.get(reported.rule.as_str()).map_or(&[][..], Vec::as_slice);
            let earlier = at_same_place(&known, of_rule, fingerprint);
            if earlier.is_empty() {
                let moved = of_rule.iter().copied().find(|&index| {
                    let shares_target = !old_findings[index].targets.is_disjoint(&reported.targets);
                    !unchanged.contains(&known[index])
                        && has_moved(&known[index], fingerprint, shares_target, old_files, files)
                });
                if let Some(index) = moved {
                    known[index] = fingerprint.clone();
                }
            } else if let Some(new_targets) = self.newly_broken_targets(&earlier, reported) {
                // One fault is reported once, but it is news to a target that it did not break before.
                for index in earlier {
                    has_spread[index] = true;
                }
                reported.targets = new_targets;
            }
        }
        self.keep_touched_unchecked(files, now);
        known.into_iter().zip(has_spread).filter(|(_, has_spread)| !has_spread).map(|(known, _)| known).collect()
    }

    /// The targets that `reported` has spread to, if any. `earlier` are the indices of its earlier findings.
    fn newly_broken_targets(&self, earlier: &[usize], reported: &Reported) -> Option<BTreeSet<String>> {
        let old: BTreeSet<&String> = earlier.iter().flat_map(|&index| &self.report.findings[index].targets).collect();
        let new: BTreeSet<String> = reported.targets.iter().filter(|name| !old.contains(name)).cloned().collect();
        // A target that only has a new name does not count.
        let has_spread = new.iter().any(|name| self.project.targets.iter().any(|target| target.name == *name))
            || (!new.is_empty() && reported.targets.len() > old.len());
        (has_spread && !old.is_empty()).then_some(new)
    }

    fn keep_touched_unchecked(&self, files: &Files, now: &mut Report) {
        let old: BTreeSet<_> = self.report.unchecked.iter().map(|item| (&item.what, &item.reason)).collect();

        now.unchecked.retain(|item| {
            !old.contains(&(&item.what, &item.reason)) || files.of(item.span).is_some_and(|file| self.is_edited(&file))
        });
    }

    fn is_edited(&self, file: &File) -> bool {
        !self.project.workspace.files.read(&file.path).is_ok_and(|old| old.text == file.text)
    }
}

/// The `candidates` among `known` that are at the same line as `now`. Those with its subject and key are preferred.
fn at_same_place(known: &[Fingerprint], candidates: &[usize], now: &Fingerprint) -> Vec<usize> {
    let here = candidates
        .iter()
        .copied()
        .filter(|&index| known[index].file == now.file && known[index].context == now.context);
    let (same, others): (Vec<usize>, Vec<usize>) = here.partition(|&index| is_same_fault(&known[index], now));
    if same.is_empty() { others } else { same }
}

fn is_same_fault(then: &Fingerprint, now: &Fingerprint) -> bool {
    then.subject == now.subject && then.key == now.key
}

/// Whether the finding's object went to another file of its target, or its file has a new name.
fn has_moved(then: &Fingerprint, now: &Fingerprint, shares_target: bool, old: &Files, new: &Files) -> bool {
    if then.file == now.file {
        return false;
    }
    if is_same_fault(then, now) {
        return shares_target || is_renamed(&then.file, &now.file, old, new);
    }
    then.context == now.context
        && is_renamed(&then.file, &now.file, old, new)
        && is_same_fault(&with_new_path(then, &now.file), now)
}

/// Whether each of the two paths exists only in its own revision.
fn is_renamed(old_path: &str, new_path: &str, old: &Files, new: &Files) -> bool {
    !new.is_file(&path::join(new.root(), old_path)) && !old.is_file(&path::join(old.root(), new_path))
}

/// A subject or key may repeat the path of its file, or a part of it.
fn with_new_path(then: &Fingerprint, new_path: &str) -> Fingerprint {
    let subject = then.subject.as_ref().map(|subject| replace_path(subject, &then.file, new_path));
    let key = match then.key.split_once(' ') {
        Some((code, names)) => format!("{code} {}", replace_path(names, &then.file, new_path)),
        None => then.key.clone(),
    };
    Fingerprint { subject, key, ..then.clone() }
}

fn replace_path(text: &str, old_path: &str, new_path: &str) -> String {
    let mut text = text.replace(old_path, new_path);
    for (old, new) in old_path.rsplit('/').zip(new_path.rsplit('/')) {
        text = text.replace(old, new);
    }
    text
}
