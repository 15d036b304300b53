//! `seaworthy render`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::project::{self, Opened};
use super::{Console, Failure, Status, render_chart};
use crate::analysis::Analysis;
use crate::app::report::objects;
use crate::base::config::Config;
use crate::base::diagnostic::{BuildErrorKind, Finding, Severity};
use crate::base::source::Span;
use crate::base::workspace::Workspace;
use crate::deploy::{Applied, Unit};
use crate::project::{Options, Project, Target, TargetKind};
use crate::render::helm::{Helm, Release};
use crate::render::kustomize::{Kustomization, Kustomize};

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
    project: project::Flags,
    #[command(flatten, next_help_heading = "Kustomizations")]
    kustomize: KustomizeFlags,
    #[command(flatten, next_help_heading = "Charts")]
    chart: Option<render_chart::Flags>,
}

#[derive(clap::Args)]
struct KustomizeFlags {
    /// Whether a kustomization may read files outside its directory
    #[arg(long, value_name = "WHICH", default_value = "LoadRestrictionsRootOnly", ignore_case = true)]
    load_restrictor: Restrictor,
    /// Render `helmCharts`
    #[arg(long)]
    enable_helm: bool,
    /// The version of Kubernetes for `helmCharts`
    #[arg(long, value_name = "VERSION")]
    helm_kube_version: Option<String>,
    /// More API versions for `helmCharts`
    #[arg(long, value_name = "VERSION")]
    helm_api_versions: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Restrictor {
    #[value(name = "LoadRestrictionsRootOnly", alias = "rootOnly")]
    RootOnly,
    #[value(name = "LoadRestrictionsNone", alias = "none")]
    None,
}

pub fn run(arguments: &Arguments, console: &mut Console) -> Result<Status, Failure> {
    let path = project::existing(arguments.path.as_deref().unwrap_or(Path::new(".")))?;
    if let Some(name) = &arguments.target {
        return target(name, &path, arguments, console);
    }
    let workspace = project::unconfined(&path, &arguments.project)?;
    let is_chart = path.is_file() || path.join("Chart.yaml").is_file();
    let is_meant_as_chart = is_chart && arguments.chart.is_some();
    let result = if !is_meant_as_chart && !Kustomization::files_in(&workspace, &path).is_empty() {
        kustomization(&workspace, &path, arguments, console)
    } else if is_chart {
        let flags = Default::default();
        let flags = arguments.chart.as_ref().unwrap_or(&flags);
        render_chart::run(&workspace, &path, flags, &arguments.project, arguments.origins, console)
    } else {
        Err(Failure::Message(format!("{} has no kustomization.yaml and no Chart.yaml", workspace.files.display(&path))))
    };
    super::discard(workspace);
    result
}

fn kustomization(
    workspace: &Arc<Workspace>,
    directory: &Path,
    arguments: &Arguments,
    console: &mut Console,
) -> Result<Status, Failure> {
    let flags = &arguments.kustomize;
    let chart_directories =
        arguments.project.charts.iter().map(|directory| project::existing(directory)).collect::<Result<_, _>>()?;
    let helm = Arc::new(Helm::new(workspace, chart_directories, arguments.project.helm_binary.clone()));
    let charts = Release {
        kube_version: flags.helm_kube_version.clone(),
        api_versions: flags.helm_api_versions.clone(),
        ..Release::default()
    };
    let mut applied = Applied::default();
    applied.add_build(Kustomize::new(helm, workspace, charts).build(directory, Span::NONE), "");

    let unit = &mut applied.unit;
    unit.problems
        .retain(|problem| problem.fault != BuildErrorKind::Restricted || flags.load_restrictor == Restrictor::RootOnly);
    let mut refusals: Vec<Finding> = unit
        .problems
        .iter()
        .map(|problem| Finding { severity: Severity::Error, ..(*problem.finding).clone() })
        .collect();
    let entries = unit.builds.iter().flat_map(|facts| &facts.chart_entries).filter(|_| !flags.enable_helm);
    refusals.extend(entries.map(|&entry| Finding::error(entry, "`helmCharts` needs --enable-helm")));
    refusals.extend(
        unit.unchecked
            .iter()
            .map(|item| Finding::error(item.span, format!("{}: {}", item.what, item.reason)).help(item.remedy)),
    );
    if !has_fatal_patch(unit) && refusals.is_empty() {
        objects::write(
            &mut console.out,
            &workspace.files,
            applied.objects.iter().map(|object| &object.node),
            arguments.origins,
        )?;
        return Ok(Status::Clean);
    }
    // The rules know how to explain a patch that fails.
    let config = Arc::new(Config::default());
    let mut project = Project::without_targets(workspace, &config, &Options::default());
    unit.problems.clear();
    project.targets.push(Target::of(&config, TargetKind::Kustomization, String::new(), directory, applied));
    refusals.extend(errors(&project, |rule| rule.starts_with("patch/")));
    refusals.dedup();
    console.complain(&workspace.files, &refusals)?;
    Ok(Status::Faults)
}

fn has_fatal_patch(unit: &Unit) -> bool {
    unit.builds.iter().flat_map(|facts| &facts.edits).any(|edit| edit.is_fatal())
}

fn errors(project: &Project, is_wanted: fn(&str) -> bool) -> Vec<Finding> {
    let findings = crate::lint::lint_with(&Analysis::new(project), is_wanted)
        .findings
        .into_iter()
        .map(|reported| reported.finding);
    findings.filter(|finding| finding.severity == Severity::Error).collect()
}

/// Prints all that could be rendered, and says on standard error what could not.
fn target(name: &str, start: &Path, arguments: &Arguments, console: &mut Console) -> Result<Status, Failure> {
    let Opened { workspace, config, options } = project::open(Some(start), &arguments.project, console)?;
    let mut project = Project::load(&workspace, &config, &Options { blanks_undefined: true, ..options });
    let Some(found) = project.target(name).map(|target| target.name.clone()) else {
        return Err(project::no_target(name, &project));
    };
    project.targets.retain(|target| target.name == found);
    let target = &project.targets[0];
    objects::write(
        &mut console.out,
        &workspace.files,
        target.index.objects().iter().map(|object| &object.node),
        arguments.origins,
    )?;
    for item in target.units.iter().flat_map(|unit| &unit.unchecked) {
        writeln!(
            console.err,
            "{}",
            crate::app::report::printable(&format!("warning: not rendered: {}: {}", item.what, item.reason))
        )?;
    }
    let errors = errors(&project, |rule| {
        rule.starts_with("patch/") || rule.starts_with("build/") || rule == "settings/invalid-value"
    });
    console.complain(&workspace.files, &errors)?;
    Ok(if errors.is_empty() { Status::Clean } else { Status::Faults })
}
