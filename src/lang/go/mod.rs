//! Go's own dialects of everyday formats, which every Kubernetes tool inherits.

pub mod glob;
pub mod regex;
pub mod semver;
