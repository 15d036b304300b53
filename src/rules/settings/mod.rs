//! Rules about the values that charts, modules and scripts are given.

mod broken_branch;
mod contract;
mod duplicate_variable;
mod invalid_value;
mod missing_key;
mod undeclared_value;
mod undefined_variable;
mod unread_default;
mod unread_value;
mod versioned_selector;

use crate::rules::Rule;

pub const RULES: &[Rule] = &[
    broken_branch::RULE,
    contract::RULE,
    duplicate_variable::RULE,
    invalid_value::RULE,
    missing_key::RULE,
    undeclared_value::RULE,
    undefined_variable::RULE,
    unread_default::RULE,
    unread_value::RULE,
    versioned_selector::RULE,
];
