//! `seaworthy render` for a chart: what `helm template` prints.

use std::path::Path;

use super::{Console, Failure, project};
use crate::workspace::Workspace;
use crate::yaml::Node;

#[derive(clap::Args)]
#[group(id = "chart")]
pub struct Flags {}

/// The chart's objects, or None if Helm would fail and the reasons have been printed.
pub fn run(
    _workspace: &Workspace,
    path: &Path,
    _flags: &Flags,
    _project: &project::Flags,
    _console: &mut Console,
) -> Result<Option<Vec<Node>>, Failure> {
    Err(Failure::Message(format!("{} cannot be rendered", path.display())))
}
