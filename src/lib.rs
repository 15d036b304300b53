//! seaworthy is an offline linter and policy checker for Kubernetes configuration.
//!
//! The command line is the interface. This library offers only [`run`], for programs that embed it.

// A module imports only from those above it here. `tests/layers.rs` checks that.
mod base;

mod kube;

mod lang;

mod render;

mod model;

mod deploy;

mod project;

mod analysis;

mod rules;

mod lint;

mod app;

#[cfg(any(test, fuzzing))]
mod testing;

#[cfg(fuzzing)]
pub use testing::fuzzing::fuzz;

/// Runs the command line, with the program's name as the first argument.
pub fn run(arguments: impl IntoIterator<Item = std::ffi::OsString>) -> std::process::ExitCode {
    app::cli::run(arguments)
}
