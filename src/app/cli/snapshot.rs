//! `seaworthy snapshot`.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::PathBuf;

use super::coverage::NoTargets;
use crate::analysis::Analysis;
use crate::analysis::diff;
use crate::analysis::snapshot::{FILE_NAME, Snapshot};
use crate::app::console::{CommandError, Console, Status, unless_closed};
use crate::app::open;
use crate::app::report::diff as report;
use crate::base::wording;
use crate::model::rbac::surface::Surface;

#[derive(clap::Args)]
pub struct Arguments {
    /// A file or directory of the project, if that is not the one around the working directory
    path: Option<PathBuf>,
    /// List what has moved, and write nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    project: open::Flags,
}

pub fn run(arguments: &Arguments, console: &mut Console) -> Result<Status, CommandError> {
    let host = open::host(arguments.path.as_deref(), &arguments.project, console)?;
    let project = host.project();
    if let Some(no_targets) = NoTargets::of(&project, &[]) {
        return Err(no_targets.failure());
    }
    let files = host.files();
    let new = Snapshot::of(&Analysis::new(&project));
    let path = files.root().join(FILE_NAME);
    let text = new.text();
    let is_current = files.read(&path).is_ok_and(|file| file.text.lines().eq(text.lines()));
    let old = Snapshot::load(files).ok().flatten();
    if !is_current && !arguments.dry_run {
        crate::app::write::replace(files.root(), &path, text.as_bytes())
            .map_err(|error| CommandError::Message(format!("cannot write {FILE_NAME}: {error}")))?;
    }

    warn_of_incomplete_targets(&new, console)?;
    // A first snapshot moves no right, but a dry run shows what it would hold.
    let old = old.or_else(|| arguments.dry_run.then(Snapshot::default));
    if let Some(old) = old.filter(|_| !is_current) {
        unless_closed(print_moved_rights(&old, &new, console))?;
    }
    let subject_count = new.targets.values().map(|target| target.surface.subjects.len()).sum();
    let subjects = wording::count(subject_count, "subject");
    let targets = wording::count(new.targets.len(), "target");
    let outcome = match (is_current, arguments.dry_run) {
        (true, _) => format!("{FILE_NAME} is up to date"),
        (false, true) => format!("Would write {FILE_NAME}"),
        (false, false) => format!("Wrote {FILE_NAME}"),
    };
    unless_closed(writeln!(console.out, "{outcome}, with {subjects} in {targets}."))?;
    Ok(Status::Clean)
}

fn warn_of_incomplete_targets(snapshot: &Snapshot, console: &mut Console) -> io::Result<()> {
    let incomplete: BTreeSet<&String> = snapshot.targets.values().flat_map(|target| &target.incomplete).collect();
    if !incomplete.is_empty() {
        let names = crate::app::report::one_line(&wording::list(incomplete));
        console.warn(&format!("the rights of what cannot be rendered are left out: {names}"))?;
        writeln!(console.err, "  = help: `seaworthy lint` says why")?;
    }
    Ok(())
}

fn print_moved_rights(old: &Snapshot, new: &Snapshot, console: &mut Console) -> io::Result<()> {
    let no_rights = Surface::default();
    let names: BTreeSet<&String> = old.targets.keys().chain(new.targets.keys()).collect();
    for name in names {
        let before = old.targets.get(name).map_or(&no_rights, |target| &target.surface);
        let after = new.targets.get(name).map_or(&no_rights, |target| &target.surface);
        report::text::rights(&mut console.out, name, &diff::moved_rights(before, after, str::to_owned))?;
    }
    Ok(())
}
