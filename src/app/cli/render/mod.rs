//! `seaworthy render`.

mod chart;
mod kustomization;

use std::path::{Path, PathBuf};

use crate::analysis::Analysis;
use crate::app::console::{CommandError, Console, Status};
use crate::app::open::{self, paths};
use crate::app::report::objects;
use crate::app::threads;
use crate::base::diagnostic::{Finding, Severity};
use crate::lint;
use crate::project::{Options, Project};
use crate::render::kustomize::Kustomization;

#[derive(clap::Args)]
pub struct Arguments {
    /// A directory with a kustomization, or a chart as a directory or .tgz; with --target, a path in the project
    #[arg(required_unless_present = "target")]
    path: Option<PathBuf>,
    /// Print a whole target, as `seaworthy targets` names it
    #[arg(long, value_name = "NAME", conflicts_with = "chart")]
    target: Option<String>,
    /// Say in a comment on each line where its field was last set
    #[arg(long)]
    origins: bool,
    #[command(flatten)]
    project: open::Flags,
    #[command(flatten, next_help_heading = "Kustomizations")]
    kustomize: kustomization::Flags,
    #[command(flatten, next_help_heading = "Charts")]
    chart: Option<chart::Flags>,
}

pub fn run(arguments: &Arguments, console: &mut Console) -> Result<Status, CommandError> {
    let path = paths::existing(arguments.path.as_deref().unwrap_or(Path::new(".")))?;
    if let Some(name) = &arguments.target {
        return threads::pool(1)?.install(|| print_target(name, &path, arguments, console));
    }
    let workspace = open::whole_disk(&path, &arguments.project)?;
    let is_chart = path.is_file() || path.join("Chart.yaml").is_file();
    let is_meant_as_chart = is_chart && arguments.chart.is_some();
    if !is_meant_as_chart && !Kustomization::files_in(&workspace, &path).is_empty() {
        kustomization::run(&workspace, &path, arguments, console)
    } else if is_chart {
        chart::run(&workspace, &path, arguments, console)
    } else {
        let shown = workspace.files.display(&path);
        Err(CommandError::Message(format!("{shown} has no kustomization.yaml and no Chart.yaml")))
    }
}

/// Prints all that could be rendered, and says on standard error what could not.
fn print_target(
    name: &str,
    start: &Path,
    arguments: &Arguments,
    console: &mut Console,
) -> Result<Status, CommandError> {
    let options = Options { blanks_undefined: true, ..arguments.project.options()? };
    let host = open::host_with(Some(start), &arguments.project, options, console)?;
    let mut project = host.project();
    let Some(found) = project.target(name).map(|target| target.name.clone()) else {
        return Err(open::no_such_target(name, &project));
    };
    project.targets.retain(|target| target.name == found);
    let target = &project.targets[0];

    let nodes = target.index.objects().iter().map(|object| &object.node);
    objects::write(&mut console.out, host.files(), nodes, arguments.origins)?;
    for item in target.units.iter().flat_map(|unit| &unit.unchecked) {
        console.warn(&format!("not rendered: {}: {}", item.what, item.reason))?;
    }
    let errors = errors_of(&project, is_about_rendering);
    console.print_findings(host.files(), &errors)?;
    Ok(Status::errors_if(!errors.is_empty()))
}

fn is_about_rendering(rule: &str) -> bool {
    rule.starts_with("patch/") || rule.starts_with("build/") || rule == "settings/invalid-value"
}

/// The errors of the rules whose names are wanted.
fn errors_of(project: &Project, is_wanted: fn(&str) -> bool) -> Vec<Finding> {
    let report = lint::lint_with(&Analysis::new(project), is_wanted);
    let findings = report.findings.into_iter().map(|reported| reported.finding);
    findings.filter(|finding| finding.severity == Severity::Error).collect()
}
