//! Rules about the order in which things are deployed, and about the docs that describe it.

mod broken_stack;
mod cycle;
mod edges;
mod missing_dependency;
mod missing_node;
mod module_call;
mod stale_constraint;
mod stale_edge;
mod stale_interface;
mod stale_label;
mod stale_lock;
mod stale_node;
#[cfg(test)]
mod tests;
mod unknown_dependency;
mod unknown_health_check;

use crate::rules::Rule;

pub const RULES: &[Rule] = &[
    broken_stack::RULE,
    cycle::RULE,
    missing_dependency::RULE,
    missing_node::RULE,
    module_call::RULE,
    stale_constraint::RULE,
    stale_edge::RULE,
    stale_interface::RULE,
    stale_label::RULE,
    stale_lock::RULE,
    stale_node::RULE,
    unknown_dependency::RULE,
    unknown_health_check::RULE,
];
