//! Objects that the API server refuses.

pub mod duplicate_key;
pub mod unknown_kind;
