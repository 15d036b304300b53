//! Files, spans, YAML, diagnostics, the config and the lock. Nothing here knows Kubernetes.

pub mod base64;
pub mod checkout;
pub mod config;
pub mod crash;
pub mod diagnostic;
pub mod directories;
pub mod git_config;
pub mod lock;
pub mod memo;
pub mod own_file;
pub mod placeholder;
pub mod source;
pub mod submodules;
pub mod table;
pub mod text;
pub mod timings;
pub mod typo;
pub mod walk;
pub mod wildcard;
pub mod wording;
pub mod workspace;
pub mod yaml;
