//! `lint --since REV`.

use super::project::Flags;
use super::{Console, Failure, revision};
use crate::diff;
use crate::lint::{Report, lint};
use crate::targets::Project;

/// Leaves in `report` what a lint of `revision` does not find.
pub fn keep_new(
    project: &Project,
    report: &mut Report,
    revision: &str,
    flags: &Flags,
    console: &mut Console,
) -> Result<(), Failure> {
    let files = &project.workspace.files;
    if project.targets.iter().any(|target| target.kind == crate::targets::TargetKind::Input) {
        return Err(Failure::Message("`-` cannot be combined with --since".to_owned()));
    }
    let earlier = revision::open(files, revision, flags, console)?;
    if !report.findings.is_empty() || !report.unchecked.is_empty() {
        let old = earlier.load(files)?;
        diff::keep_new(&old, &lint(&old), project, report);
    }
    Ok(())
}
