//! Parsers and evaluators of the languages that a repository holds besides YAML. Nothing here knows a target.

pub mod cel;
pub mod go;
pub mod hcl;
pub mod jmespath;
pub mod markdown;
pub mod rego;
pub mod shell;
pub mod template;
