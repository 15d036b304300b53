//! Contains a panic, so that a bug in one target or rule neither hides the rest nor lets it pass.

use std::io::Write;
use std::panic::{self, AssertUnwindSafe};

use crate::base::diagnostic::{BuildError, BuildErrorKind, Finding};
use crate::base::source::Span;

pub const ASK: &str = "this is a bug in seaworthy: please report it, with the line on standard error that says where";

/// None if `work` panics. What it shares with others is immutable or a cache that is filled in one step.
pub fn catch<T>(work: impl FnOnce() -> T) -> Option<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).ok()
}

/// The error for a panic in rendering the target at `path`.
pub fn while_rendering(span: Span, path: &str) -> BuildError {
    BuildErrorKind::Crash.with(crashed(span, &format!("rendering {path}")).key("crash-rendering", &[path]))
}

/// The error for a panic in a rule.
pub fn while_running(rule: &str) -> BuildError {
    BuildErrorKind::Crash.with(crashed(Span::NONE, &format!("running {rule}")).key("crash-running", &[rule]))
}

/// `task` reads on from "while".
pub fn problem(span: Span, task: &str) -> BuildError {
    match task.split_once(' ') {
        Some(("running", rule)) => while_running(rule),
        _ => while_rendering(span, task.trim_start_matches("rendering ")),
    }
}

fn crashed(span: Span, task: &str) -> Finding {
    Finding::error(span, format!("seaworthy crashed while {task}, so that is not checked")).help(ASK)
}

/// Says where a panic happened and not its message, which may quote a Secret.
pub fn print_only_places() {
    panic::set_hook(Box::new(|panic| {
        let place = panic.location().map_or(String::new(), |place| format!(" at {place}"));
        let _ = writeln!(std::io::stderr(), "seaworthy {} panicked{place}", env!("CARGO_PKG_VERSION"));
    }));
}
