//! The only code that prints, writes, connects or starts a program.

pub mod cli;
mod console;
pub mod fetch;
pub mod git;
mod helm_binary;
mod memory;
mod open;
mod program;
pub mod report;
pub mod server;
mod threads;
pub mod write;
