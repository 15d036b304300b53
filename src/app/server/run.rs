//! One lint of a project as the editor has it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use crate::analysis::Analysis;
use crate::app::console::CommandError;
use crate::app::open;
use crate::base::crash;
use crate::base::diagnostic::{Finding, Severity};
use crate::lint::{self, Report, baseline};
use crate::project::{ConfigError, Project};

pub struct Snapshot {
    pub project: Project,
    pub report: Report,
    /// What is wrong with the lock or the baseline. The lint goes on without those.
    pub own_errors: Vec<Finding>,
}

pub enum Outcome {
    Done(Arc<Snapshot>),
    BadConfig(ConfigError),
    Failed(String),
    Cancelled,
}

/// `earlier` is the last lint of the same project.
pub fn run(
    root: &Path,
    buffers: BTreeMap<PathBuf, Vec<u8>>,
    earlier: Option<&Snapshot>,
    flags: &open::Flags,
    cancelled: &AtomicBool,
) -> Outcome {
    match crash::catch(|| lint_project(root, buffers, earlier, flags, cancelled)) {
        Some(Ok(Some(snapshot))) => Outcome::Done(Arc::new(snapshot)),
        Some(Ok(None)) => Outcome::Cancelled,
        Some(Err(CommandError::Config(error))) => Outcome::BadConfig(error),
        Some(Err(CommandError::Message(message))) => Outcome::Failed(message),
        Some(Err(CommandError::Shown | CommandError::Output(_))) | None => Outcome::Failed(crash::ASK.to_owned()),
    }
}

/// None if it was cancelled.
fn lint_project(
    root: &Path,
    buffers: BTreeMap<PathBuf, Vec<u8>>,
    earlier: Option<&Snapshot>,
    flags: &open::Flags,
    cancelled: &AtomicBool,
) -> Result<Option<Snapshot>, CommandError> {
    let (host, lock_error) = open::host_with_buffers(root, buffers, flags)?;
    if let Some(earlier) = earlier {
        host.inherit_from(&earlier.project);
    }
    let mut own_errors = Vec::from_iter(lock_error);
    let project = host.project();
    let files = &project.workspace.files;
    let analysis = Analysis::cancellable(&project, cancelled);
    let mut report = lint::lint(&analysis);
    if analysis.is_cancelled() {
        return Ok(None);
    }
    match baseline::load(files) {
        Ok(baseline) => report.keep_new(files, &baseline, &[]),
        Err(finding) => own_errors.push(*finding),
    }
    report.findings.retain(|reported| reported.finding.severity > Severity::Note);
    lint::fix::withdraw_from_shared_files(&project, &mut report);
    drop(analysis);
    Ok(Some(Snapshot { project, report, own_errors }))
}
