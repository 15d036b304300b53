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
mod unknown_host;
mod unmatched_selector;

use crate::base::diagnostic::{Finding, Severity};
use crate::base::directories::is_sample;
use crate::project::{Project, Target, TargetKind};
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

/// Examples and test data are incomplete on purpose, so what they lack is only a note.
fn soften_in_samples(project: &Project, target: &Target, mut finding: Finding) -> Finding {
    let files = &project.workspace.files;
    let path = match target.kind {
        TargetKind::Manifests => files.of(files.origin(finding.span).span).map(|file| file.path.clone()),
        TargetKind::Cluster | TargetKind::Destination => Some(target.path.clone()),
        _ => None,
    };
    if path.is_some_and(|path| is_sample(&files.display(&path))) {
        finding.severity = Severity::Note;
    }
    finding
}
