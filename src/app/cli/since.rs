//! `lint --since REV`.

use super::project::{Flags, Opened};
use super::{Console, Failure, revision};
use crate::analysis::Analysis;
use crate::lint::lint;
use crate::lint::since::Before;

/// Lints the project as it was at `revision`.
pub fn lint_before(now: &Opened, revision: &str, flags: &Flags, console: &mut Console) -> Result<Before, Failure> {
    if now.options.input.is_some() {
        return Err(Failure::Message("`-` cannot be combined with --since".to_owned()));
    }
    let earlier = revision::open(&now.workspace.files, revision, flags, console)?;
    let project = earlier.load(&now.workspace.files)?;
    let report = lint(&Analysis::new(&project));
    let targets = project.targets.iter().map(|target| target.name.clone()).collect();
    Ok(Before { workspace: project.workspace.clone(), report, targets })
}
