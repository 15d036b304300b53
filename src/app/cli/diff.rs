//! `seaworthy diff`.

use std::io::Write;
use std::path::PathBuf;

use crate::analysis::{Analysis, diff};
use crate::app::console::{CommandError, Console, Status, unless_closed};
use crate::app::open::{self, revision};
use crate::app::report::diff::{self as report, Against};
use crate::project::Target;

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
    project: open::Flags,
    #[command(flatten)]
    on_demand: super::fetch::on_demand::Flags,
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

pub fn run(arguments: &Arguments, console: &mut Console) -> Result<Status, CommandError> {
    let mut host = open::host(arguments.path.as_deref(), &arguments.project, console)?;
    let mut earlier = revision::open(&host, &arguments.revision, &arguments.project, console)?;
    arguments.on_demand.complete(&mut host, Some(&mut earlier.host), &arguments.project, console)?;
    let (old, new) = rayon::join(|| earlier.project(&host), || host.project());
    let old = old?;

    let mut named: Vec<&Target> = Vec::new();
    for name in &arguments.target {
        let sides = [old.target(name), new.target(name)];
        if sides.iter().all(Option::is_none) {
            return Err(open::no_such_target(name, &new));
        }
        named.extend(sides.into_iter().flatten());
    }
    let is_wanted = |target: &Target| named.is_empty() || named.iter().any(|named| std::ptr::eq(*named, target));
    let diff = diff::diff(&Analysis::new(&old), &Analysis::new(&new), is_wanted);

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
    Ok(Status::errors_if(fails))
}
