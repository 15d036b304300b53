//! Tells the findings that a change brings from those that were there, for `lint --since`.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::base::source::{File, Files, path};
use crate::base::workspace::Workspace;
use crate::lint::{Fingerprint, Report};

/// What a lint of an earlier revision found.
pub struct Before {
    pub workspace: Arc<Workspace>,
    pub report: Report,
    pub targets: BTreeSet<String>,
}

impl Before {
    /// The findings that excuse one of `now`, as they would be told today. This also leaves in `now` only the
    /// targets that a fault has spread to, and the unchecked inputs that the change has touched.
    pub fn known(&self, files: &Files, now: &mut Report) -> Vec<Fingerprint> {
        let old_files = &self.workspace.files;
        let then = &self.report;
        let mut known = then.fingerprints(old_files);
        let current = now.fingerprints(files);
        let mut by_rule: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
        for (index, it) in then.findings.iter().enumerate() {
            by_rule.entry(it.rule).or_default().push(index);
        }
        let unchanged: BTreeSet<&Fingerprint> = current.iter().collect();

        let mut is_spent = vec![false; known.len()];
        for (reported, print) in now.findings.iter_mut().zip(&current) {
            let alike = || by_rule.get(reported.rule).into_iter().flatten().copied();
            let here = alike().filter(|&it| known[it].file == print.file && known[it].context == print.context);
            let (same, reworded): (Vec<usize>, Vec<usize>) = here.partition(|&it| known[it].message == print.message);
            let earlier = if same.is_empty() { reworded } else { same };
            let targets: BTreeSet<&String> = earlier.iter().flat_map(|&it| &then.findings[it].targets).collect();
            let reached: BTreeSet<String> =
                reported.targets.iter().filter(|it| !targets.contains(it)).cloned().collect();
            // A target that only has a new name does not count.
            let has_spread = reached.iter().any(|name| self.targets.contains(name))
                || (!reached.is_empty() && reported.targets.len() > targets.len());
            if !targets.is_empty() && has_spread {
                // One fault is reported once, but it is news to a target that it did not break before.
                earlier.into_iter().for_each(|it| is_spent[it] = true);
                reported.targets = reached;
            } else if earlier.is_empty() {
                let has_moved = |&it: &usize| {
                    let is_nearby = !then.findings[it].targets.is_disjoint(&reported.targets);
                    !unchanged.contains(&known[it]) && has_moved(&known[it], print, is_nearby, old_files, files)
                };
                if let Some(moved) = alike().find(has_moved) {
                    known[moved] = print.clone();
                }
            }
        }
        let mut is_spent = is_spent.into_iter();
        known.retain(|_| is_spent.next() == Some(false));

        let unchecked: BTreeSet<_> = then.unchecked.iter().map(|item| (&item.what, &item.reason)).collect();
        let is_edited = |file: &File| !old_files.read(&file.path).is_ok_and(|old| old.text == file.text);
        now.unchecked.retain(|item| {
            !unchecked.contains(&(&item.what, &item.reason)) || files.of(item.span).is_some_and(|it| is_edited(&it))
        });
        known
    }
}

/// Whether its object went to another file of its target, or its file has a new name, which the message may repeat.
fn has_moved(then: &Fingerprint, now: &Fingerprint, is_nearby: bool, old: &Files, new: &Files) -> bool {
    let has = |files: &Files, name: &str| files.is_file(&path::join(files.root(), name));
    let renamed = || {
        let parts = then.file.rsplit('/').zip(now.file.rsplit('/'));
        parts.fold(then.message.replace(&then.file, &now.file), |text, (old, new)| text.replace(old, new))
    };
    let is_renamed = || !has(new, &then.file) && !has(old, &now.file);
    then.file != now.file
        && match then.message == now.message {
            true => is_nearby || is_renamed(),
            false => then.context == now.context && is_renamed() && renamed() == now.message,
        }
}
