//! What `can-i` and `can-reach` share: yes, no or unknown, for one target or several.

use std::io::Write;

use crate::app::console::{CommandError, Console, Status, unless_closed};
use crate::app::report::printable;
use crate::base::source::{Place, Span};
use crate::project::{Project, Target, TargetKind};

/// From the best to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reply {
    Yes,
    Unknown,
    No,
}

pub struct Answers {
    pub worst: Reply,
    pub lines: Vec<String>,
}

impl Reply {
    pub fn word(self) -> &'static str {
        match self {
            Reply::Yes => "yes",
            Reply::Unknown => "unknown",
            Reply::No => "no",
        }
    }
}

impl Answers {
    /// Each cluster stands alone. Other targets are parts, and one may allow what another does not.
    /// `heading` gives what follows the name of a target.
    pub fn of_each(
        targets: &[&Target],
        answer: impl Fn(&Target) -> Answers,
        heading: impl Fn(Reply) -> &'static str,
    ) -> Answers {
        let mut lines = Vec::new();
        let mut worst_of_clusters = None;
        let mut best = Reply::No;
        for target in targets {
            let answers = answer(target);
            lines.push(format!("target {}: {}", target.name, heading(answers.worst)));
            lines.extend(answers.lines);
            best = best.min(answers.worst);
            if target.kind == TargetKind::Cluster {
                worst_of_clusters = worst_of_clusters.max(Some(answers.worst));
            }
        }
        Answers { worst: worst_of_clusters.unwrap_or(best), lines }
    }

    pub fn print(&self, console: &mut Console) -> Result<Status, CommandError> {
        if !console.is_quiet {
            for line in &self.lines {
                unless_closed(writeln!(console.out, "{}", printable(line.trim_end())))?;
            }
        }
        Ok(Status::errors_if(self.worst != Reply::Yes))
    }
}

/// " (file:line)", or nothing for what nobody wrote.
pub fn place_of(project: &Project, span: Span) -> String {
    let files = &project.workspace.files;
    let span = files.origin(span).span;
    if span.is_none() {
        return String::new();
    }
    let Place { file, line, .. } = Place::of(files, span);
    format!(" ({file}:{line})")
}
