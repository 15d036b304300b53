//! seaworthy is an offline linter and policy checker for Kubernetes configuration.
//!
//! The command line is the interface. This library offers only [`run`], for programs that embed it.

mod finding;
mod helm;
mod memo;
mod source;
mod template;
#[cfg(test)]
mod testing;
mod words;
mod workspace;
mod yaml;

/// Runs the command line, with the program's name as the first argument.
pub fn run(_arguments: impl IntoIterator<Item = std::ffi::OsString>) -> std::process::ExitCode {
    std::process::ExitCode::from(2)
}
