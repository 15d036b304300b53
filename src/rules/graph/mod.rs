//! Rules about the order in which things are deployed.

pub mod unknown_dependency;
