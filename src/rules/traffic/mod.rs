//! What deploys cleanly, and then gets no requests, no scrapes or no metrics.

mod dropped;
mod ignored_policy;
mod invalid_listener;
mod missing_grant;
mod missing_request;
mod unattached_route;
mod unknown_class;
mod unmatched_peer;
mod unselected_monitor;
mod webhook_certificate;
mod wrong_port;

use crate::rules::Rule;

pub const RULES: &[Rule] = &[
    dropped::RULE,
    ignored_policy::RULE,
    invalid_listener::RULE,
    missing_grant::RULE,
    missing_request::RULE,
    unattached_route::RULE,
    unknown_class::RULE,
    unmatched_peer::RULE,
    unselected_monitor::RULE,
    webhook_certificate::RULE,
    wrong_port::RULE,
];
