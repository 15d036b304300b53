//! What Kubernetes itself knows: kinds, scopes, merge keys, selectors, quantities, and where pods are.

pub mod format;
pub mod image;
pub mod kinds;
pub mod merge_keys;
pub mod pod_security;
pub mod pods;
pub mod quantity;
pub mod schema;
pub mod selector;
pub mod unrendered;

pub use crate::base::placeholder::{self, is_literal_name, is_placeholder, is_variable};

use crate::base::yaml::Node;

/// "apps" and "v1" for "apps/v1". The core group is "".
pub fn split_api_version(api_version: &str) -> (&str, &str) {
    crate::base::text::split_at_byte(api_version, b'/').unwrap_or(("", api_version))
}

pub fn group(object: &Node) -> &str {
    split_api_version(object["apiVersion"].text()).0
}
