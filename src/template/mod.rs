//! Go templates as Helm runs them, with Sprig's and Helm's functions.

pub mod glob;
pub mod version;
