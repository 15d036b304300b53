//! seaworthy is an offline linter and policy checker for Kubernetes configuration.
//!
//! The command line is the interface. This library offers only [`run`], for programs that embed it.

mod admission;
mod cel;
mod cli;
mod commands;
mod config;
mod contract;
mod crash;
mod diff;
mod fetch;
mod finding;
mod fix;
#[cfg(any(test, fuzzing))]
mod fuzzing;
mod git;
mod gitops;
mod graph;
mod helm;
#[cfg(test)]
mod json_schemas;
mod kube;
mod kustomize;
mod lint;
mod lock;
mod markdown;
mod mask;
mod memo;
mod model;
mod patch;
mod policy;
mod report;
mod rules;
mod scan;
mod shell;
mod snapshot;
mod source;
mod targets;
mod template;
mod terraform;
#[cfg(any(test, fuzzing))]
mod testing;
mod timings;
mod validate;
mod words;
mod workspace;
mod write;
mod yaml;

#[cfg(fuzzing)]
pub use fuzzing::fuzz;

/// Runs the command line, with the program's name as the first argument.
pub fn run(arguments: impl IntoIterator<Item = std::ffi::OsString>) -> std::process::ExitCode {
    cli::run(arguments)
}
