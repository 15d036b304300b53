//! `seaworthy lint`.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::project::{self, Opened};
use super::{Console, Failure, Format, Status, unless_closed};
use crate::finding::Severity;
use crate::report::{Secrets, json, text};
use crate::targets::Project;

#[derive(clap::Args)]
pub struct Arguments {
    /// Report only what touches these files or folders; `-` reads rendered YAML from standard input
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[arg(long, default_value = "text")]
    format: Format,
    /// What else gives exit status 1, besides errors
    #[arg(long, value_name = "WHAT", value_delimiter = ',')]
    fail_on: Vec<FailOn>,
    /// Show advice too
    #[arg(long)]
    notes: bool,
    /// List every input that could not be checked
    #[arg(long)]
    unchecked: bool,
    #[command(flatten)]
    project: project::Flags,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum FailOn {
    Error,
    Warning,
    Unchecked,
}

pub fn run(arguments: &Arguments, console: &mut Console) -> Result<Status, Failure> {
    let started = Instant::now();
    let (dashes, named): (Vec<&PathBuf>, Vec<&PathBuf>) =
        arguments.paths.iter().partition(|path| *path == Path::new("-"));
    if !dashes.is_empty() && !named.is_empty() {
        return Err(Failure::Message("`-` cannot be combined with other paths".to_owned()));
    }
    let paths = named.into_iter().map(|path| project::existing(path)).collect::<Result<Vec<_>, _>>()?;
    let Opened { workspace, config, mut options } =
        project::open(paths.first().map(PathBuf::as_path), &arguments.project, console)?;
    let files = &workspace.files;
    if let Some(outside) = paths.iter().find(|path| !path.starts_with(files.root())) {
        return Err(Failure::Message(format!(
            "{} is not in the project at {}",
            outside.display(),
            files.root().display()
        )));
    }
    if !dashes.is_empty() {
        let mut bytes = Vec::new();
        std::io::stdin()
            .read_to_end(&mut bytes)
            .map_err(|error| Failure::Message(format!("cannot read standard input: {error}")))?;
        options.input = Some(files.add("<stdin>".into(), bytes));
    }

    let project = Project::load(&workspace, &config, &options);
    let mut report = crate::lint::lint(&project);
    if !paths.is_empty() {
        report.keep_touching(&project, &paths);
    }
    report.findings.retain(|reported| arguments.notes || reported.finding.severity > Severity::Note);
    unless_closed(match arguments.format {
        Format::Json => json::write(&mut console.out, files, &report),
        Format::Text => {
            let secrets = if report.findings.is_empty() { Secrets::default() } else { Secrets::of(&project) };
            text::Printer::new(files, &secrets).report(
                &mut console.out,
                &report,
                arguments.unchecked,
                started.elapsed(),
            )
        }
    })?;
    let fails = report.count(Severity::Error) > 0
        || (arguments.fail_on.contains(&FailOn::Warning) && report.count(Severity::Warning) > 0)
        || (arguments.fail_on.contains(&FailOn::Unchecked) && !report.unchecked.is_empty());
    Ok(if fails { Status::Faults } else { Status::Clean })
}
