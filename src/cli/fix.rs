//! `seaworthy lint --fix`: fixes and lints in memory until nothing is left to fix, and only then writes.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use codespan_reporting::term::termcolor::WriteColor;

use super::project::Opened;
use super::{Console, Failure};
use crate::finding::Safety;
use crate::fix;
use crate::lint::Report;
use crate::report::edits::{self, Side};
use crate::report::{Secrets, one_line};
use crate::source::{File, Files};
use crate::targets::Project;

/// One fix can uncover the next, but not many times over.
const MAX_ROUNDS: usize = 10;

#[derive(clap::Args)]
#[group(id = "fixing")]
#[command(next_help_heading = "Fixing")]
pub struct Arguments {
    /// Make the edits that have one right answer, and lint the result
    #[arg(long = "fix")]
    pub is_wanted: bool,
    /// Also make those that widen rights or rest on a guess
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
pub struct Changes(BTreeMap<PathBuf, Change>);

/// `open` gives the project afresh, and `check` what a lint of it reports.
pub fn plan(
    arguments: &Arguments,
    mut open: impl FnMut() -> Result<Opened, Failure>,
    check: impl Fn(&Project) -> Report,
) -> Result<Changes, Failure> {
    let most = if arguments.unsafe_fixes { Safety::Unsafe } else { Safety::Safe };
    let (mut changes, mut proposed) =
        (Changes::default(), BTreeMap::<PathBuf, (Arc<File>, String, fix::Edited)>::new());
    let (mut broken_before, mut left_alone) = (BTreeMap::new(), BTreeSet::new());
    for round in 0.. {
        let Opened { workspace, config, options } = open()?;
        proposed.iter().for_each(|(path, (.., edited))| workspace.files.pretend(path, edited.bytes.clone()));
        changes.0.iter().for_each(|(path, change)| workspace.files.pretend(path, change.new.bytes().to_vec()));
        let (project, files) = (Project::load(&workspace, &config, &options), &workspace.files);
        let broken = syntax_errors(&project);
        let harmed: Vec<PathBuf> =
            proposed.keys().filter(|it| broken.get(*it) > broken_before.get(*it)).cloned().collect();
        if !harmed.is_empty() {
            proposed.retain(|path, _| !harmed.contains(path));
            left_alone.extend(harmed);
            continue;
        }
        let secrets = Secrets::of(&project);
        for (path, (old, old_masked, edited)) in std::mem::take(&mut proposed) {
            let Ok(new) = files.read(&path) else { continue };
            let earlier = changes.0.remove(&path).map(|it| (it.old, it.old_masked, it.fixes));
            let (old, old_masked, fixes) = earlier.unwrap_or((old, old_masked, 0));
            changes.0.insert(
                path,
                Change { old, old_masked, new_masked: secrets.mask(&new), new, fixes: fixes + edited.fixes },
            );
        }
        for (path, edited) in fix::round(files, &check(&project), most) {
            if let Some(old) = files.read(&path).ok().filter(|_| !left_alone.contains(&path)) {
                proposed.insert(path, (old.clone(), secrets.mask(&old), edited));
            }
        }
        broken_before = broken;
        if proposed.is_empty() || round >= MAX_ROUNDS {
            break;
        }
    }
    changes.0.retain(|_, change| change.old.bytes() != change.new.bytes());
    Ok(changes)
}

/// How many places of each file cannot be parsed. No fix may add to them.
fn syntax_errors(project: &Project) -> BTreeMap<PathBuf, usize> {
    let mut counts = BTreeMap::new();
    let report = crate::lint::lint_with(project, |rule| rule == "build/invalid-yaml");
    for file in report.findings.iter().filter_map(|reported| project.workspace.files.of(reported.finding.span)) {
        *counts.entry(file.path.clone()).or_default() += 1;
    }
    counts
}

impl Changes {
    /// "3 fixes in 2 files".
    pub fn summary(&self) -> String {
        let fixes: usize = self.0.values().map(|change| change.fixes).sum();
        if fixes == 0 {
            return "no fixes".to_owned();
        }
        format!("{fixes} fix{} in {}", if fixes == 1 { "" } else { "es" }, crate::words::count(self.0.len(), "file"))
    }

    pub fn show(&self, out: &mut dyn WriteColor, files: &Files) -> std::io::Result<()> {
        self.0.iter().try_for_each(|(path, change)| {
            let old = Side { text: &change.old.text, masked: change.old_masked.clone() };
            let new = Side { text: &change.new.text, masked: change.new_masked.clone() };
            edits::write(out, &files.display(path), &old, &new)
        })
    }

    /// A file that cannot be written does not stop the others. Its findings are then reported again.
    pub fn write(&mut self, files: &Files, console: &mut Console) {
        self.0.retain(|path, Change { old, new, .. }| {
            let written = std::fs::read(path).and_then(|now| match now == old.bytes() {
                true => crate::write::replace(files.root(), path, new.bytes()),
                false => Err(std::io::Error::other("it has changed since it was read")),
            });
            let Err(error) = written else { return true };
            let _ = writeln!(console.err, "warning: cannot fix {}: {error}", one_line(&files.display(path)));
            false
        });
    }
}
