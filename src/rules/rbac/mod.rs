//! Rules about who may do what.

pub mod missing_verb;
mod shortfall;
