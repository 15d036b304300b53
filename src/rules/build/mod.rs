//! Rules about what stops a build.

mod applied_twice;
mod cycle;
mod duplicate_object;
mod helm_not_enabled;
mod ignored_text;
mod invalid;
mod invalid_yaml;
mod load_restrictor;
mod lockdown;
mod missing_decryption;
mod missing_file;
mod missing_version;
mod not_included;
mod own_file;
mod stale_pin;
mod stalled;
mod template_error;
#[cfg(test)]
mod tests;

use crate::rules::Rule;

pub const RULES: &[Rule] = &[
    applied_twice::RULE,
    cycle::RULE,
    duplicate_object::RULE,
    helm_not_enabled::RULE,
    ignored_text::RULE,
    invalid::RULE,
    invalid_yaml::RULE,
    load_restrictor::RULE,
    lockdown::RULE,
    missing_decryption::RULE,
    missing_file::RULE,
    missing_version::RULE,
    not_included::RULE,
    own_file::RULE,
    stale_pin::RULE,
    stalled::RULE,
    template_error::RULE,
];
