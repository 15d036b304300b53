//! The only code that prints, writes, connects or starts a program.

pub mod cli;
pub mod fetch;
pub mod git;
pub mod report;
pub mod write;
