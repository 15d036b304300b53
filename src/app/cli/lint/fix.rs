//! `seaworthy lint --fix`: fixes and lints in memory until nothing is left to fix, and only then writes.

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use codespan_reporting::term::termcolor::WriteColor;

use super::selection::Selection;
use crate::analysis::Analysis;
use crate::app::console::{CommandError, Console};
use crate::app::report::edits::{self, Side};
use crate::app::report::one_line;
use crate::base::diagnostic::Safety;
use crate::base::source::{File, Files};
use crate::base::wording;
use crate::lint::fix::{self, Candidate, Effects, Harm};
use crate::project::{Change, Host};

/// One fix can uncover the next, but not many times over.
const MAX_ROUNDS: usize = 10;

#[derive(clap::Args)]
#[group(id = "fixing")]
#[command(next_help_heading = "Fixing")]
pub struct Arguments {
    /// Make the edits that have one right answer, and lint the result
    #[arg(long = "fix")]
    pub is_wanted: bool,
    /// Also make those that rest on a guess
    #[arg(long, requires = "is_wanted")]
    unsafe_fixes: bool,
    /// Print the edits as a diff, and write nothing
    #[arg(long, requires = "is_wanted")]
    pub dry_run: bool,
}

/// A file as it is on disk, and as it should be.
struct FileChange {
    old: Arc<File>,
    old_masked: String,
    new: Arc<File>,
    new_masked: String,
    fixes: usize,
}

#[derive(Default)]
pub struct Changes {
    files: BTreeMap<PathBuf, FileChange>,
    /// The fixes that were tried and are not made, by their file and title.
    refused: BTreeMap<(PathBuf, String), Harm>,
}

/// Tries fixes on the project in memory.
struct Trial {
    host: Host,
    changes: Changes,
}

/// Makes the fixes in the buffers of `host`, round after round.
pub fn plan(host: Host, arguments: &Arguments, selection: &Selection) -> Result<Changes, CommandError> {
    let riskiest = if arguments.unsafe_fixes { Safety::Unsafe } else { Safety::Safe };
    let mut trial = Trial { host, changes: Changes::default() };
    let mut edited = BTreeMap::new();
    for round in 0..=MAX_ROUNDS {
        trial.host.apply(Change::Buffers(edited.clone()))?;
        let project = trial.host.project();
        let analysis = selection.analyse(&project);
        trial.changes.read_new_texts(&analysis);
        let mut candidates = fix::candidates(&project.workspace.files, &selection.lint(&analysis), riskiest);
        candidates.retain(|candidate| !trial.changes.refused.contains_key(&key_of(candidate)));
        if candidates.is_empty() || round == MAX_ROUNDS {
            break;
        }
        let accepted = trial.select(&edited, Effects::of(&analysis), &candidates)?;
        if accepted.is_empty() {
            break;
        }
        for candidate in &accepted {
            trial.changes.record(candidate, &analysis);
        }
        edited.extend(fix::edited_files(accepted));
    }
    trial.changes.files.retain(|_, change| change.old.bytes() != change.new.bytes());
    Ok(trial.changes)
}

fn key_of(candidate: &Candidate) -> (PathBuf, String) {
    let (file, _) = &candidate.edits[0];
    (file.path.clone(), candidate.title.clone())
}

impl Trial {
    /// The candidates that do no harm to the project with the files `edited`, whose effects are `before`.
    /// All are tried at once, and a batch that does harm is tried again in halves.
    fn select<'c>(
        &mut self,
        edited: &BTreeMap<PathBuf, Vec<u8>>,
        mut before: Effects,
        candidates: &'c [Candidate],
    ) -> Result<Vec<&'c Candidate>, CommandError> {
        let mut accepted: Vec<&Candidate> = Vec::new();
        let mut batches = vec![candidates];
        while let Some(batch) = batches.pop() {
            let mut tried = edited.clone();
            tried.extend(fix::edited_files(accepted.iter().copied().chain(batch)));
            self.host.apply(Change::Buffers(tried))?;
            let after = Effects::of(&Analysis::new(&self.host.project()));
            match (after.harm(&before, batch), batch) {
                (None, _) => {
                    accepted.extend(batch);
                    before = after;
                }
                (Some(harm), [only]) => {
                    self.changes.refused.insert(key_of(only), harm);
                }
                (Some(_), _) => {
                    let (first, second) = batch.split_at(batch.len() / 2);
                    batches.extend([second, first]);
                }
            }
        }
        Ok(accepted)
    }
}

impl Changes {
    /// Notes the files that a fix edits, as they were before any fix. The fix counts for the first of them.
    fn record(&mut self, candidate: &Candidate, analysis: &Analysis) {
        for (position, (old, _)) in candidate.edits.iter().enumerate() {
            let change = self.files.entry(old.path.clone()).or_insert_with(|| {
                let old_masked = analysis.secrets().mask(old);
                FileChange { old: old.clone(), new: old.clone(), new_masked: old_masked.clone(), old_masked, fixes: 0 }
            });
            if position == 0 {
                change.fixes += 1;
            }
        }
    }

    fn read_new_texts(&mut self, analysis: &Analysis) {
        for (path, change) in &mut self.files {
            if let Ok(new) = analysis.project.workspace.files.read(path) {
                change.new_masked = analysis.secrets().mask(&new);
                change.new = new;
            }
        }
    }

    /// "3 fixes in 2 files".
    pub fn summary(&self) -> String {
        let fixes: usize = self.files.values().map(|change| change.fixes).sum();
        let files = wording::count(self.files.len(), "file");
        match fixes {
            0 => "no fixes".to_owned(),
            1 => format!("1 fix in {files}"),
            _ => format!("{fixes} fixes in {files}"),
        }
    }

    pub fn tell_refused(&self, files: &Files, console: &mut Console) {
        for ((path, title), harm) in &self.refused {
            console.tell(&one_line(&format!("Left to you in {}, since {harm}: {title}.", files.display(path))));
        }
    }

    pub fn show(&self, out: &mut dyn WriteColor, files: &Files) -> io::Result<()> {
        for (path, change) in &self.files {
            let old = Side { text: &change.old.text, masked: change.old_masked.clone() };
            let new = Side { text: &change.new.text, masked: change.new_masked.clone() };
            edits::write(out, &files.display(path), &old, &new)?;
        }
        Ok(())
    }

    /// A file that cannot be written does not stop the others. Its findings are then reported again.
    pub fn write(&mut self, files: &Files, console: &mut Console) {
        for (path, change) in std::mem::take(&mut self.files) {
            match change.write(files) {
                Ok(()) => _ = self.files.insert(path, change),
                Err(error) => _ = console.warn(&format!("cannot fix {}: {error}", one_line(&files.display(&path)))),
            }
        }
    }
}

impl FileChange {
    fn write(&self, files: &Files) -> io::Result<()> {
        if std::fs::read(&self.old.path)? != self.old.bytes() {
            return Err(io::Error::other("it has changed since it was read"));
        }
        crate::app::write::replace(files.root(), &self.old.path, self.new.bytes())
    }
}
