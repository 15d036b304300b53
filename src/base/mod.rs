//! Files, spans, YAML, diagnostics, the config and the lock. Nothing here knows Kubernetes.

pub mod checkout;
pub mod config;
pub mod crash;
pub mod diagnostic;
pub mod lock;
pub mod memo;
pub mod source;
pub mod timings;
pub mod typo;
pub mod walk;
pub mod wording;
pub mod workspace;
pub mod yaml;
