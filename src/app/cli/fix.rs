//! `seaworthy lint --fix`: fixes and lints in memory until nothing is left to fix, and only then writes.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use codespan_reporting::term::termcolor::WriteColor;

use super::project::Opened;
use super::{Console, Failure};
use crate::analysis::Analysis;
use crate::app::report::edits::{self, Side};
use crate::app::report::one_line;
use crate::base::diagnostic::Safety;
use crate::base::source::{File, Files};
use crate::lint::Report;
use crate::lint::fix::{self, Candidate, Effects, Harm};
use crate::project::Project;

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
struct Change {
    old: Arc<File>,
    old_masked: String,
    new: Arc<File>,
    new_masked: String,
    fixes: usize,
}

#[derive(Default)]
pub struct Changes {
    files: BTreeMap<PathBuf, Change>,
    /// The fixes that were tried and are not made, by their file and title.
    refused: BTreeMap<(PathBuf, String), Harm>,
}

/// Tries fixes on the project in memory.
struct Trial<'a> {
    open: &'a mut dyn FnMut() -> Result<Opened, Failure>,
    changes: Changes,
}

/// `open` gives the project afresh, and `check` what a lint of it reports.
pub fn plan(
    arguments: &Arguments,
    mut open: impl FnMut() -> Result<Opened, Failure>,
    check: impl Fn(&Analysis) -> Report,
) -> Result<Changes, Failure> {
    let most = if arguments.unsafe_fixes { Safety::Unsafe } else { Safety::Safe };
    let mut trial = Trial { open: &mut open, changes: Changes::default() };
    let mut edited = BTreeMap::new();
    for round in 0..=MAX_ROUNDS {
        let Opened { workspace, config, options } = trial.open_with(&edited)?;
        let project = Project::load(&workspace, &config, &options);
        let analysis = Analysis::new(&project);
        let secrets = analysis.secrets();
        for (path, change) in &mut trial.changes.files {
            if let Ok(new) = workspace.files.read(path) {
                change.new_masked = secrets.mask(&new);
                change.new = new;
            }
        }
        let mut candidates = fix::candidates(&workspace.files, &check(&analysis), most);
        candidates.retain(|candidate| !trial.changes.refused.contains_key(&key_of(candidate)));
        if candidates.is_empty() || round == MAX_ROUNDS {
            break;
        }
        let accepted = trial.select(&edited, Effects::of(&analysis), &candidates)?;
        for candidate in &accepted {
            for (position, (old, _)) in candidate.edits.iter().enumerate() {
                let change = trial.changes.files.entry(old.path.clone()).or_insert_with(|| {
                    let old_masked = secrets.mask(old);
                    Change { old: old.clone(), new: old.clone(), new_masked: old_masked.clone(), old_masked, fixes: 0 }
                });
                change.fixes += usize::from(position == 0);
            }
        }
        if accepted.is_empty() {
            break;
        }
        edited.extend(fix::edited_files(accepted));
    }
    trial.changes.files.retain(|_, change| change.old.bytes() != change.new.bytes());
    Ok(trial.changes)
}

fn key_of(candidate: &Candidate) -> (PathBuf, String) {
    (candidate.edits[0].0.path.clone(), candidate.title.clone())
}

impl Trial<'_> {
    fn open_with(&mut self, edited: &BTreeMap<PathBuf, Vec<u8>>) -> Result<Opened, Failure> {
        let opened = (self.open)()?;
        for (path, bytes) in edited {
            opened.workspace.files.set_overlay(path, bytes.clone());
        }
        Ok(opened)
    }

    /// The candidates that do no harm to the project with the files `edited`, whose effects are `before`.
    /// All are tried at once, and a batch that does harm is tried again in halves.
    fn select<'c>(
        &mut self,
        edited: &BTreeMap<PathBuf, Vec<u8>>,
        mut before: Effects,
        candidates: &'c [Candidate],
    ) -> Result<Vec<&'c Candidate>, Failure> {
        let mut accepted: Vec<&Candidate> = Vec::new();
        let mut batches = vec![candidates];
        while let Some(batch) = batches.pop() {
            let mut tried = edited.clone();
            tried.extend(fix::edited_files(accepted.iter().copied().chain(batch)));
            let Opened { workspace, config, options } = self.open_with(&tried)?;
            let after = Effects::of(&Analysis::new(&Project::load(&workspace, &config, &options)));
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
    /// "3 fixes in 2 files".
    pub fn summary(&self) -> String {
        let fixes: usize = self.files.values().map(|change| change.fixes).sum();
        if fixes == 0 {
            return "no fixes".to_owned();
        }
        format!(
            "{fixes} fix{} in {}",
            if fixes == 1 { "" } else { "es" },
            crate::base::wording::count(self.files.len(), "file")
        )
    }

    pub fn tell_refused(&self, files: &Files, console: &mut Console) {
        for ((path, title), harm) in &self.refused {
            console.tell(&one_line(&format!("Left to you in {}, since {harm}: {title}.", files.display(path))));
        }
    }

    pub fn show(&self, out: &mut dyn WriteColor, files: &Files) -> std::io::Result<()> {
        self.files.iter().try_for_each(|(path, change)| {
            let old = Side { text: &change.old.text, masked: change.old_masked.clone() };
            let new = Side { text: &change.new.text, masked: change.new_masked.clone() };
            edits::write(out, &files.display(path), &old, &new)
        })
    }

    /// A file that cannot be written does not stop the others. Its findings are then reported again.
    pub fn write(&mut self, files: &Files, console: &mut Console) {
        self.files.retain(|path, Change { old, new, .. }| {
            let written = std::fs::read(path).and_then(|now| match now == old.bytes() {
                true => crate::app::write::replace(files.root(), path, new.bytes()),
                false => Err(std::io::Error::other("it has changed since it was read")),
            });
            let Err(error) = written else { return true };
            let _ = writeln!(console.err, "warning: cannot fix {}: {error}", one_line(&files.display(path)));
            false
        });
    }
}
