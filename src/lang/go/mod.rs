//! Go's own dialects of everyday formats, which every Kubernetes tool inherits.
//!
//! Citations name files of Go 1.26, with which Helm 4.2.0 is built.

pub mod bytes;
pub mod duration;
pub mod gitignore;
pub mod glob;
mod layout;
pub mod literal;
pub mod regex;
pub mod semver;
pub mod time;
pub mod url;
