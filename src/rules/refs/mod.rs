//! Names and selectors that lead nowhere.

pub mod missing;
mod near_miss;
