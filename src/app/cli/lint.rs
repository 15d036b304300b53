//! `seaworthy lint`.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::coverage::NoTargets;
use super::project::{self, Opened};
use super::{Console, Failure, Status, fix, unless_closed};
use crate::analysis::Analysis;
use crate::app::report::{self, Repository, Secrets, github, json, junit, sarif, text};
use crate::base::diagnostic::Severity;
use crate::base::source::Files;
use crate::base::wording;
use crate::lint::{Fingerprint, Report, baseline};
use crate::project::Project;

#[derive(clap::Args)]
pub struct Arguments {
    /// Report only what touches these files or directories; `-` reads rendered YAML from standard input
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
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
    /// Show every finding with its excerpt, also in a large result
    #[arg(long)]
    no_group: bool,
    /// Report only what is new since this git revision; `REV...` is where HEAD forked from REV
    #[arg(long, value_name = "REV", conflicts_with = "write_baseline")]
    since: Option<String>,
    /// Print how long each stage and the slowest rules took, to standard error
    #[arg(long)]
    timings: bool,
    /// Record today's findings in seaworthy.baseline, so that later runs report only new ones
    #[arg(long, conflicts_with_all = ["paths", "format", "is_wanted", "no_baseline"])]
    write_baseline: bool,
    /// Also report what seaworthy.baseline holds
    #[arg(long)]
    no_baseline: bool,
    #[command(flatten)]
    project: project::Flags,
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

/// Which of a project's findings are reported.
struct Selection {
    paths: Vec<PathBuf>,
    with_notes: bool,
    baseline: Vec<Fingerprint>,
    before: Option<crate::lint::since::Before>,
}

impl Selection {
    fn lint(&self, analysis: &Analysis) -> Report {
        let project = analysis.project;
        let mut report = crate::lint::lint(analysis);
        let earlier = self.before.as_ref().map_or(Vec::new(), |it| it.known(&project.workspace.files, &mut report));
        report.keep_new(&project.workspace.files, &self.baseline, &earlier);
        if !self.paths.is_empty() {
            report.keep_touching(project, &self.paths);
        }
        report.findings.retain(|reported| self.with_notes || reported.finding.severity > Severity::Note);
        crate::lint::fix::withdraw_from_shared_files(project, &mut report);
        report
    }
}

pub fn run(arguments: &Arguments, console: &mut Console) -> Result<Status, Failure> {
    let started = Instant::now();
    let (dashes, named): (Vec<&PathBuf>, Vec<&PathBuf>) =
        arguments.paths.iter().partition(|path| *path == Path::new("-"));
    let reads_input = !dashes.is_empty();
    if reads_input && (!named.is_empty() || arguments.fix.is_wanted) {
        return Err(Failure::Message("`-` cannot be combined with other paths or with --fix".to_owned()));
    }
    let paths = named.into_iter().map(|path| project::existing(path)).collect::<Result<Vec<_>, _>>()?;
    let start = paths.first().cloned();
    let open = |console: &mut Console| project::open(start.as_deref(), &arguments.project, console);
    let mut opened = open(console)?;
    let files = &opened.workspace.files;
    if let Some(outside) = paths.iter().find(|path| !path.starts_with(files.root())) {
        let outside = outside.display();
        let root = files.root().display();
        return Err(Failure::Message(format!("{outside} is not in the project at {root}")));
    }
    let mut selection = Selection { paths, with_notes: arguments.notes, baseline: Vec::new(), before: None };
    if reads_input {
        let mut bytes = Vec::new();
        let read = io::stdin().read_to_end(&mut bytes);
        read.map_err(|error| Failure::Message(format!("cannot read standard input: {error}")))?;
        opened.options.input = Some(files.add("<stdin>".into(), bytes));
    } else if !arguments.write_baseline && !arguments.no_baseline {
        selection.baseline = baseline::load(files).map_err(|finding| console.refuse(files, &finding))?;
    }
    if let Some(revision) = &arguments.since {
        selection.before = Some(super::since::lint_before(&opened, revision, &arguments.project, console)?);
    }

    let mut shows_findings = true;
    if arguments.fix.is_wanted {
        let mut changes = fix::plan(&arguments.fix, || open(console), |analysis| selection.lint(analysis))?;
        changes.tell_refused(files, console);
        if arguments.fix.dry_run {
            // A program that reads the output must find only its own format there.
            shows_findings = arguments.format != Format::Text;
            unless_closed(changes.show(if shows_findings { &mut console.err } else { &mut console.out }, files))?;
            unless_closed(console.out.flush())?;
            console.tell(&format!("Would make {}.", changes.summary()));
        } else {
            changes.write(files, console);
            console.tell(&format!("Made {}.", changes.summary()));
            opened = open(console)?;
        }
    }
    let Opened { workspace, config, options } = &opened;
    let mut project = Project::load(workspace, config, options);
    let analysis = Analysis::new(&project);
    let mut report = selection.lint(&analysis);
    let no_targets = NoTargets::of(&project, &selection.paths);
    report.unchecked.extend(no_targets.iter().flat_map(|it| it.reasons.clone()));
    let nothing_checked = no_targets.filter(|it| !it.has_other_input);
    if arguments.write_baseline && nothing_checked.is_none() {
        write_baseline(&workspace.files, &mut report, console)?;
        shows_findings = !report.findings.is_empty();
    }
    if shows_findings {
        let time = started.elapsed();
        unless_closed(workspace.timings.measure("print", || print(arguments, &analysis, &report, time, console)))?;
    }
    if arguments.timings {
        report::timings::write(&mut console.err, &workspace.timings, started.elapsed())?;
    }
    if let Some(no_targets) = nothing_checked.filter(|_| arguments.write_baseline || report.count(Severity::Error) == 0)
    {
        unless_closed(console.out.flush())?;
        return Err(no_targets.failure());
    }
    let fails = report.count(Severity::Error) > 0
        || (arguments.fail_on.contains(&FailOn::Warning) && report.count(Severity::Warning) > 0)
        || (arguments.fail_on.contains(&FailOn::Unchecked) && !report.unchecked.is_empty());
    drop(analysis);
    super::discard(std::mem::take(&mut project.targets));
    drop(project);
    super::discard(opened);
    Ok(if fails { Status::Faults } else { Status::Clean })
}

/// Leaves in the report what a baseline cannot hold.
fn write_baseline(files: &Files, report: &mut Report, console: &mut Console) -> Result<(), Failure> {
    let accepted = report.findings.extract_if(.., |reported| reported.can_be_suppressed());
    let accepted: Vec<Fingerprint> = accepted.map(|reported| Fingerprint::of(files, &reported)).collect();
    let name = baseline::FILE_NAME;
    let count = wording::count(accepted.len(), "finding");
    crate::app::write::replace(files.root(), &files.root().join(name), baseline::text(accepted).as_bytes())
        .map_err(|error| Failure::Message(format!("cannot write {name}: {error}")))?;
    if !console.is_quiet {
        unless_closed(writeln!(
            console.out,
            "Wrote {name} with {count}. Commit it: `lint` now reports only new ones."
        ))?;
    }
    Ok(())
}

fn print(
    arguments: &Arguments,
    analysis: &Analysis,
    report: &Report,
    time: Duration,
    console: &mut Console,
) -> io::Result<()> {
    let files = &analysis.project.workspace.files;
    let out = &mut console.out;
    let repository = || Repository { files, root: project::repository_root(files.root()) };
    match arguments.format {
        Format::Json => json::write(out, files, report),
        Format::Sarif => sarif::write(out, &repository(), report),
        Format::Junit => junit::write(out, &repository(), report),
        Format::Github => {
            if let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty()) {
                let file = std::fs::File::options().create(true).append(true).open(path);
                let written =
                    file.and_then(|mut file| file.write_all(github::summary(&repository(), report).as_bytes()));
                if let Err(error) = written {
                    writeln!(console.err, "warning: cannot write the job summary: {error}")?;
                }
            }
            github::annotations(out, &repository(), report)?;
            if console.is_quiet { Ok(()) } else { writeln!(out, "{}", report::totals(report)) }
        }
        Format::Text => {
            let none = Secrets::default();
            let secrets = if report.findings.is_empty() { &none } else { analysis.secrets() };
            let style = text::Style {
                is_quiet: console.is_quiet,
                lists_unchecked: arguments.unchecked,
                fails_on_unchecked: arguments.fail_on.contains(&FailOn::Unchecked),
                groups_repeats: !arguments.no_group,
            };
            text::Printer::new(files, secrets).report(out, report, style, time)
        }
    }
}
