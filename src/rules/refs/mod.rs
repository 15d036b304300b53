//! Names and selectors that lead nowhere.

mod annotation_values;
mod cluster_ip;
mod endpoint_ports;
mod forbidden_by_project;
mod in_values;
mod listening;
mod lookup;
mod middlewares;
mod missing;
mod missing_claim;
mod missing_config_map;
mod missing_crd;
mod missing_image_policy;
mod missing_namespace;
mod missing_object;
mod missing_port;
mod missing_project;
mod missing_secret;
mod missing_service;
mod missing_service_account;
mod missing_source;
mod misspelt_name;
mod moved_sealed_secret;
mod near_miss;
mod node_port;
mod optional;
mod pod_labels;
mod policy_ports;
mod port_numbers;
mod probes;
mod pull_secrets;
mod served_ports;
mod spellings;
mod stray_application;
#[cfg(test)]
mod tests;
mod two_producers;
mod unbound_claim;
mod unknown_host;
mod unmatched_selector;
mod volume_mode;

use crate::rules::Rule;

pub const RULES: &[Rule] = &[
    cluster_ip::RULE,
    forbidden_by_project::RULE,
    missing_claim::RULE,
    missing_config_map::RULE,
    missing_crd::RULE,
    missing_image_policy::RULE,
    missing_namespace::RULE,
    missing_object::RULE,
    missing_port::RULE,
    missing_project::RULE,
    missing_secret::RULE,
    missing_service::RULE,
    missing_service_account::RULE,
    missing_source::RULE,
    misspelt_name::RULE,
    moved_sealed_secret::RULE,
    node_port::RULE,
    two_producers::RULE,
    unbound_claim::RULE,
    unknown_host::RULE,
    unmatched_selector::RULE,
    volume_mode::RULE,
];
