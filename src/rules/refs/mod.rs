//! Names and selectors that lead nowhere.

pub mod cluster_ip;
pub mod missing;
pub mod missing_namespace;
pub mod missing_port;
mod near_miss;
mod selection;
pub mod unknown_host;
pub mod unmatched_selector;

use crate::base::diagnostic::{Finding, Severity};
use crate::project::samples::is_sample;
use crate::project::{Project, Target, TargetKind};
use crate::rules::Output;

/// Loose examples and test data are fragments on purpose, so what they lack is only a note.
fn add_lack(project: &Project, target: &Target, mut finding: Finding, output: &mut Output) {
    let files = &project.workspace.files;
    let place = match target.kind {
        TargetKind::Manifests => files.of(files.origin(finding.span).span).map(|file| file.path.clone()),
        TargetKind::Cluster | TargetKind::Destination => Some(target.path.clone()),
        _ => None,
    };
    if place.is_some_and(|place| is_sample(&files.display(&place))) {
        finding.severity = Severity::Note;
    }
    output.add(finding);
}
