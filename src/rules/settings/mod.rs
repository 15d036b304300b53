//! Rules about the values that charts, modules and scripts are given.

pub mod unread_value;
