//! Prints a lint's report in the format that was asked for.

use std::fs::File;
use std::io::{self, Write};
use std::time::Duration;

use super::{Arguments, FailOn, Format};
use crate::analysis::Analysis;
use crate::app::console::Console;
use crate::app::open::paths;
use crate::app::report::{self, Repository, Secrets, github, json, junit, sarif, text};
use crate::lint::Report;

pub fn print(
    arguments: &Arguments,
    analysis: &Analysis,
    report: &Report,
    time: Duration,
    console: &mut Console,
) -> io::Result<()> {
    let files = &analysis.project.workspace.files;
    let repository = || Repository { files, root: paths::repository_root(files.root()) };
    match arguments.format {
        Format::Json => json::write(&mut console.out, files, report),
        Format::Sarif => sarif::write(&mut console.out, &repository(), report),
        Format::Junit => junit::write(&mut console.out, &repository(), report),
        Format::Github => print_for_github(&repository(), report, console),
        Format::Text => {
            // Only an excerpt can show a secret, so a clean project is spared the tracing.
            let no_secrets = Secrets::default();
            let secrets = if report.findings.is_empty() { &no_secrets } else { analysis.secrets() };
            let style = text::Style {
                is_quiet: console.is_quiet,
                lists_unchecked: arguments.unchecked,
                fails_on_unchecked: arguments.fail_on.contains(&FailOn::Unchecked),
                groups_repeats: !arguments.no_group,
            };
            text::Printer::new(files, secrets).report(&mut console.out, report, style, time)
        }
    }
}

fn print_for_github(repository: &Repository, report: &Report, console: &mut Console) -> io::Result<()> {
    if let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty()) {
        let summary = github::summary(repository, report);
        let file = File::options().create(true).append(true).open(path);
        if let Err(error) = file.and_then(|mut file| file.write_all(summary.as_bytes())) {
            console.warn(&format!("cannot write the job summary: {error}"))?;
        }
    }
    github::annotations(&mut console.out, repository, report)?;
    if !console.is_quiet {
        writeln!(console.out, "{}", report::totals(report))?;
    }
    Ok(())
}
