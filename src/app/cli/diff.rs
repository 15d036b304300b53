//! `seaworthy diff`.

use std::io::Write;
use std::path::PathBuf;

use super::project::{self, Opened};
use super::{Console, Failure, Status, revision, unless_closed};
use crate::analysis::Analysis;
use crate::app::report::diff::{self as report, Against};
use crate::project::{Project, Target};

#[derive(clap::Args)]
pub struct Arguments {
    /// The git revision to compare the work tree with; `REV...` is where HEAD forked from REV
    #[arg(value_name = "REV")]
    revision: String,
    /// A file or directory of the project, if that is not the one around the working directory
    path: Option<PathBuf>,
    #[arg(long, default_value = "text")]
    format: Format,
    /// Show only this target
    #[arg(long, value_name = "NAME")]
    target: Vec<String>,
    /// Cut nothing short, even if Markdown then fits no comment
    #[arg(long)]
    full: bool,
    /// What else gives exit status 1, besides a target that no longer builds
    #[arg(long, value_name = "WHAT", value_delimiter = ',')]
    fail_on: Vec<FailOn>,
    #[command(flatten)]
    project: project::Flags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FailOn {
    Change,
    Rights,
    Hazard,
    Unchecked,
}

pub fn run(arguments: &Arguments, console: &mut Console) -> Result<Status, Failure> {
    let start = arguments.path.as_deref().map(project::existing).transpose()?;
    let Opened { workspace, config, options } = project::open(start.as_deref(), &arguments.project, console)?;
    let earlier = revision::open(&workspace.files, &arguments.revision, &arguments.project, console)?;
    let (old, new) = rayon::join(|| earlier.load(&workspace.files), || Project::load(&workspace, &config, &options));
    let old = old?;
    if let Some(name) = arguments.target.iter().find(|name| old.target(name).or(new.target(name)).is_none()) {
        return Err(project::no_target(name, &new));
    }
    let named: Vec<&Target> =
        arguments.target.iter().flat_map(|it| [old.target(it), new.target(it)]).flatten().collect();
    let is_wanted = |target: &Target| named.is_empty() || named.iter().any(|it| std::ptr::eq(*it, target));
    let diff = crate::analysis::diff::diff(&Analysis::new(&old), &Analysis::new(&new), is_wanted);

    let out = &mut console.out;
    let against = Against { revision: &arguments.revision, commit: &earlier.commit };
    unless_closed(match arguments.format {
        Format::Text => report::text::write(out, &against, &diff, arguments.full),
        Format::Json => report::json(out, &against, &diff),
        Format::Markdown => out.write_all(report::markdown::text(&against, &diff, arguments.full).as_bytes()),
    })?;
    let summary = &diff.summary;
    let count = |what: &FailOn| match what {
        FailOn::Change => summary.added + summary.removed + summary.changed,
        FailOn::Rights => summary.gained + summary.lost,
        FailOn::Hazard => summary.hazards,
        FailOn::Unchecked => summary.unchecked,
    };
    let fails = diff.is_broken() || arguments.fail_on.iter().any(|what| count(what) > 0);
    Ok(if fails { Status::Faults } else { Status::Clean })
}
