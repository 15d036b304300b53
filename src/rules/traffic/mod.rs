//! What deploys cleanly, and then gets no requests, no scrapes or no metrics.

mod dropped;
mod duplicate_path;
mod idle_autoscaler;
mod ignored_policy;
mod invalid_listener;
mod invalid_pool;
mod missing_grant;
mod missing_request;
mod missing_subset;
mod node_resolver;
mod unassigned_address;
mod unattached_route;
mod unissued_certificate;
mod unknown_class;
mod unmatched_peer;
mod unselected_monitor;
mod webhook_certificate;
mod wrong_port;

use crate::rules::Rule;

pub const RULES: &[Rule] = &[
    dropped::RULE,
    duplicate_path::RULE,
    idle_autoscaler::RULE,
    ignored_policy::RULE,
    invalid_listener::RULE,
    invalid_pool::RULE,
    missing_grant::RULE,
    missing_request::RULE,
    missing_subset::RULE,
    node_resolver::RULE,
    unassigned_address::RULE,
    unattached_route::RULE,
    unissued_certificate::RULE,
    unknown_class::RULE,
    unmatched_peer::RULE,
    unselected_monitor::RULE,
    webhook_certificate::RULE,
    wrong_port::RULE,
];
