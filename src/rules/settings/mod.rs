//! Rules about the values that charts, modules and scripts are given.

mod contract;
mod invalid_value;
mod missing_key;
mod undefined_variable;
mod unread_value;

use crate::rules::Rule;

pub const RULES: &[Rule] =
    &[contract::RULE, invalid_value::RULE, missing_key::RULE, undefined_variable::RULE, unread_value::RULE];
