//! Rules about the values that charts, modules and scripts are given.

pub mod contract;
pub mod missing_key;
pub mod undefined_variable;
pub mod unread_value;
