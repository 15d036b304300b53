//! `seaworthy snapshot`.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::PathBuf;

use super::coverage::NoTargets;
use super::project::{self, Opened};
use super::{Console, Failure, Status, unless_closed};
use crate::analysis::Analysis;
use crate::analysis::diff;
use crate::analysis::snapshot::{FILE_NAME, Snapshot};
use crate::app::report::diff as report;
use crate::base::wording;
use crate::model::rbac::surface::Surface;
use crate::project::Project;

#[derive(clap::Args)]
pub struct Arguments {
    /// A file or directory of the project, if that is not the one around the working directory
    path: Option<PathBuf>,
    /// List what has moved, and write nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    project: project::Flags,
}

pub fn run(arguments: &Arguments, console: &mut Console) -> Result<Status, Failure> {
    let start = arguments.path.as_deref().map(project::existing).transpose()?;
    let Opened { workspace, config, options } = project::open(start.as_deref(), &arguments.project, console)?;
    let project = Project::load(&workspace, &config, &options);
    if let Some(no_targets) = NoTargets::of(&project, &[]) {
        return Err(no_targets.failure());
    }
    let now = Snapshot::of(&Analysis::new(&project));
    let path = workspace.files.root().join(FILE_NAME);
    let text = now.text();
    let is_current = workspace.files.read(&path).is_ok_and(|file| file.text.lines().eq(text.lines()));
    if !is_current && !arguments.dry_run {
        crate::app::write::replace(workspace.files.root(), &path, text.as_bytes())
            .map_err(|error| Failure::Message(format!("cannot write {FILE_NAME}: {error}")))?;
    }

    let then = Snapshot::load(&workspace.files).ok().flatten().filter(|_| !is_current);
    let then = then.or_else(|| (arguments.dry_run && !is_current).then(Snapshot::default));
    let incomplete: BTreeSet<&String> = now.targets.values().flat_map(|target| &target.incomplete).collect();
    if !incomplete.is_empty() {
        let warning =
            format!("warning: the rights of what cannot be rendered are left out: {}", wording::list(incomplete));
        writeln!(console.err, "{}\n  = help: `seaworthy lint` says why", crate::app::report::one_line(&warning))?;
    }
    let mut print = || {
        if let Some(then) = &then {
            let nothing = Surface::default();
            for name in then.targets.keys().chain(now.targets.keys()).collect::<BTreeSet<_>>() {
                let [old, new] = [then, &now].map(|side| side.targets.get(name).map_or(&nothing, |it| &it.surface));
                report::text::rights(&mut console.out, name, &diff::moved_rights(old, new, str::to_owned))?;
            }
        }
        let subjects = now.targets.values().map(|target| target.surface.subjects.len()).sum();
        let subjects = wording::count(subjects, "subject");
        let targets = wording::count(now.targets.len(), "target");
        match (is_current, arguments.dry_run) {
            (true, _) => writeln!(console.out, "{FILE_NAME} is up to date, with {subjects} in {targets}."),
            (_, true) => writeln!(console.out, "Would write {FILE_NAME}, with {subjects} in {targets}."),
            _ => writeln!(console.out, "Wrote {FILE_NAME}, with {subjects} in {targets}."),
        }
    };
    unless_closed(print())?;
    Ok(Status::Clean)
}
