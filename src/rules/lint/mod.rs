//! Rules about the lint run itself.

mod crash;
mod invalid_ignore;
mod unused_ignore;

use crate::rules::Rule;

pub const RULES: &[Rule] = &[crash::RULE, invalid_ignore::RULE, unused_ignore::RULE];
