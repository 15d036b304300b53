//! Names and selectors that lead nowhere.

mod cluster_ip;
mod missing;
mod missing_claim;
mod missing_config_map;
mod missing_namespace;
mod missing_object;
mod missing_port;
mod missing_project;
mod missing_secret;
mod missing_service;
mod missing_service_account;
mod missing_source;
mod near_miss;
mod selection;
mod unknown_host;
mod unmatched_selector;

use crate::base::diagnostic::{Finding, Severity};
use crate::project::samples::is_sample;
use crate::project::{Project, Target, TargetKind};
use crate::rules::Output;
use crate::rules::Rule;

pub const RULES: &[Rule] = &[
    cluster_ip::RULE,
    missing_claim::RULE,
    missing_config_map::RULE,
    missing_namespace::RULE,
    missing_object::RULE,
    missing_port::RULE,
    missing_project::RULE,
    missing_secret::RULE,
    missing_service::RULE,
    missing_service_account::RULE,
    missing_source::RULE,
    unknown_host::RULE,
    unmatched_selector::RULE,
];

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
