//! What rules and commands share about a project, computed once.

pub mod contract;
pub mod diff;
pub mod graph;
pub mod requests;
pub mod secrets;
pub mod snapshot;
