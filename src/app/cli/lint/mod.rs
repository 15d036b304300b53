//! `seaworthy lint`.

mod fix;
mod print;
mod selection;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::coverage::NoTargets;
use crate::analysis::coverage::Coverage;
use crate::analysis::{Analysis, HEAD_START};
use crate::app::console::{self, CommandError, Console, Status, unless_closed};
use crate::app::open::{self, paths};
use crate::app::{report, threads, write};
use crate::base::diagnostic::Severity;
use crate::base::source::Files;
use crate::base::{crash, wording};
use crate::lint::{Fingerprint, Report, baseline};
use crate::project::{Change, Host, Options};
use selection::Selection;

#[derive(clap::Args)]
pub struct Arguments {
    /// Report only what touches these files or directories; `-` reads rendered YAML from standard input
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Report only what shows in this target; may be given several times
    #[arg(long = "target", value_name = "NAME", conflicts_with = "write_baseline")]
    targets: Vec<String>,
    /// How to print the findings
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
    /// Show every finding on its own, also those with one cause and those of a large result
    #[arg(long)]
    no_group: bool,
    /// Report only what is new since this git revision; `REV...` is where HEAD forked from REV
    #[arg(long, value_name = "REV", conflicts_with = "write_baseline")]
    since: Option<String>,
    /// Print how long each stage and the slowest rules took, to standard error
    #[arg(long)]
    timings: bool,
    /// Record today's findings and unchecked inputs in seaworthy.baseline, so that later runs report only new ones
    #[arg(long, conflicts_with_all = ["paths", "format", "is_wanted", "no_baseline"])]
    write_baseline: bool,
    /// Also report what seaworthy.baseline holds
    #[arg(long)]
    no_baseline: bool,
    #[command(flatten)]
    project: open::Flags,
    #[command(flatten)]
    on_demand: super::fetch::on_demand::Flags,
    #[command(flatten)]
    fix: fix::Arguments,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Sarif,
    Github,
    Junit,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum FailOn {
    Error,
    Warning,
    Unchecked,
}

impl Arguments {
    fn reads_standard_input(&self) -> bool {
        self.paths.iter().any(|path| path == Path::new("-"))
    }

    /// The real paths of the files and directories that are named.
    fn real_paths(&self) -> Result<Vec<PathBuf>, CommandError> {
        if !self.reads_standard_input() {
            return self.paths.iter().map(|path| paths::existing(path)).collect();
        }
        if self.fix.is_wanted || self.paths.iter().any(|path| path != Path::new("-")) {
            return Err(CommandError::Message("`-` cannot be combined with other paths or with --fix".to_owned()));
        }
        if self.since.is_some() {
            return Err(CommandError::Message("`-` cannot be combined with --since".to_owned()));
        }
        Ok(Vec::new())
    }

    /// In a dry run of `--fix`, the diff of the edits takes the place of the text report.
    fn shows_only_edits(&self) -> bool {
        self.fix.dry_run && self.format == Format::Text
    }

    fn fails(&self, report: &Report) -> bool {
        report.count(Severity::Error) > 0
            || (self.fail_on.contains(&FailOn::Warning) && report.count(Severity::Warning) > 0)
            || (self.fail_on.contains(&FailOn::Unchecked) && !report.unchecked.is_empty())
    }
}

pub fn run(arguments: &Arguments, console: &mut Console) -> Result<Status, CommandError> {
    let started = Instant::now();
    let paths = arguments.real_paths()?;
    let options = Options { named: paths.clone(), head_start: Some(HEAD_START), ..arguments.project.options()? };
    let mut host = open::host_with(paths.first().map(PathBuf::as_path), &arguments.project, options, console)?;
    if arguments.reads_standard_input() {
        host.apply(Change::StandardInput(Some(console::read_standard_input()?)))?;
    }
    let selection = Selection::new(&mut host, arguments, paths, console)?;
    if arguments.fix.is_wanted {
        if !arguments.targets.is_empty() {
            selection.targets(&host.project())?;
        }
        make_fixes(&mut host, arguments, &selection, console)?;
    }
    let project = host.project();
    let status = lint_and_print(&selection.analyse(&project), arguments, &selection, started, console);
    threads::drop_in_background((project, host, selection));
    status
}

fn make_fixes(
    host: &mut Host,
    arguments: &Arguments,
    selection: &Selection,
    console: &mut Console,
) -> Result<(), CommandError> {
    let mut changes = fix::plan(host.clone(), &arguments.fix, selection)?;
    changes.tell_refused(host.files(), console);
    if arguments.fix.dry_run {
        // A program that reads the output must find only its own format there.
        let stream = if arguments.shows_only_edits() { &mut console.out } else { &mut console.err };
        unless_closed(changes.show(stream, host.files()))?;
        unless_closed(console.out.flush())?;
        console.tell(&format!("Would make {}.", changes.summary()));
    } else {
        changes.write(host.files(), console);
        console.tell(&format!("Made {}.", changes.summary()));
        host.apply(Change::Disk)?;
    }
    Ok(())
}

fn lint_and_print(
    analysis: &Analysis,
    arguments: &Arguments,
    selection: &Selection,
    started: Instant,
    console: &mut Console,
) -> Result<Status, CommandError> {
    let workspace = &analysis.project.workspace;
    let targets = selection.targets(analysis.project)?;
    let mut report = selection.lint(analysis);
    // A validation that panics is reported by the rules already.
    report.coverage = crash::catch(|| Coverage::of(analysis, &targets));
    let no_targets = NoTargets::of(analysis.project, &selection.paths);
    if let Some(no_targets) = &no_targets {
        report.unchecked.extend(no_targets.reasons.iter().cloned());
    }
    let nothing_checked = no_targets.filter(|no_targets| !no_targets.has_other_input);

    let mut shows_report = !arguments.shows_only_edits();
    if arguments.write_baseline && nothing_checked.is_none() {
        write_baseline(&workspace.files, &mut report, console)?;
        shows_report = !report.findings.is_empty();
    }
    if !arguments.no_group {
        report.group();
    }
    if shows_report {
        let time = started.elapsed();
        unless_closed(
            workspace.timings.measure("print", || print::print(arguments, analysis, &report, time, console)),
        )?;
    }
    if arguments.timings {
        report::timings::write(&mut console.err, &workspace.timings, started.elapsed())?;
    }

    if let Some(no_targets) = nothing_checked
        && (arguments.write_baseline || report.count(Severity::Error) == 0)
    {
        unless_closed(console.out.flush())?;
        return Err(no_targets.failure());
    }
    Ok(Status::errors_if(arguments.fails(&report)))
}

/// Leaves in the report what a baseline cannot hold.
fn write_baseline(files: &Files, report: &mut Report, console: &mut Console) -> Result<(), CommandError> {
    let accepted: Vec<_> = report.findings.extract_if(.., |reported| reported.can_be_suppressed()).collect();
    let mut accepted = Fingerprint::of_each(files, &accepted);
    let name = baseline::FILE_NAME;
    let mut count = wording::count(accepted.len(), "finding");
    if !report.unchecked.is_empty() {
        count += &format!(" and {}", wording::count(report.unchecked.len(), "unchecked input"));
    }
    accepted.extend(report.unchecked.drain(..).map(|item| Fingerprint::of_unchecked(files, &item)));
    write::replace(files.root(), &files.root().join(name), baseline::text(accepted).as_bytes())
        .map_err(|error| CommandError::Message(format!("cannot write {name}: {error}")))?;
    if !console.is_quiet {
        let message = format!("Wrote {name} with {count}. Commit it: `lint` now reports only new ones.");
        unless_closed(writeln!(console.out, "{message}"))?;
    }
    Ok(())
}
