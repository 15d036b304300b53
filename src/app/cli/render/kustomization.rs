//! `seaworthy render` for a kustomization: what `kustomize build` prints.

use std::path::Path;
use std::sync::Arc;

use super::{Arguments, errors_of};
use crate::app::console::{CommandError, Console, Status};
use crate::app::report::objects;
use crate::app::threads;
use crate::base::config::Config;
use crate::base::diagnostic::{BuildErrorKind, Finding, Severity};
use crate::base::source::Span;
use crate::base::workspace::Workspace;
use crate::deploy::{Applied, Unit};
use crate::project::{Options, Project, Target, TargetKind};
use crate::render::helm::{Helm, Release};
use crate::render::kustomize::Kustomize;

#[derive(clap::Args)]
#[group(id = "kustomize")]
pub struct Flags {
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

pub fn run(
    workspace: &Arc<Workspace>,
    directory: &Path,
    arguments: &Arguments,
    console: &mut Console,
) -> Result<Status, CommandError> {
    let flags = &arguments.kustomize;
    let options = arguments.project.options()?;
    let helm = Arc::new(Helm::new(workspace, options.chart_directories, options.helm_binary));
    let chart_defaults = Release {
        kube_version: flags.helm_kube_version.clone(),
        api_versions: flags.helm_api_versions.clone(),
        ..Release::default()
    };
    let mut applied = Applied::default();
    applied.add_build(Kustomize::new(helm, workspace, chart_defaults).build(directory, Span::NONE), None);

    let mut refusals = refusals(&applied.unit, flags);
    if refusals.is_empty() && !has_fatal_patch(&applied.unit) {
        let nodes = applied.objects.iter().map(|object| &object.node);
        objects::write(&mut console.out, &workspace.files, nodes, arguments.origins)?;
        return Ok(Status::Clean);
    }
    refusals.extend(threads::pool(1)?.install(|| patch_errors(workspace, directory, applied)));
    refusals.dedup();
    console.print_findings(&workspace.files, &refusals)?;
    Ok(Status::Errors)
}

/// What kustomize would stop at with these flags, apart from patches.
fn refusals(unit: &Unit, flags: &Flags) -> Vec<Finding> {
    let mut refusals = Vec::new();
    for error in &unit.problems {
        if error.fault != BuildErrorKind::Restricted || flags.load_restrictor == Restrictor::RootOnly {
            refusals.push(Finding { severity: Severity::Error, ..(*error.finding).clone() });
        }
    }
    if !flags.enable_helm {
        for &entry in unit.builds.iter().flat_map(|facts| &facts.chart_entries) {
            refusals.push(Finding::error(entry, "`helmCharts` needs --enable-helm"));
        }
    }
    for item in &unit.unchecked {
        refusals.push(Finding::error(item.span, format!("{}: {}", item.what, item.reason)).help(item.remedy));
    }
    refusals
}

fn has_fatal_patch(unit: &Unit) -> bool {
    unit.builds.iter().flat_map(|facts| &facts.edits).any(|edit| edit.is_fatal())
}

/// The rules know how to explain a patch that fails, so they get a project of this one build.
fn patch_errors(workspace: &Arc<Workspace>, directory: &Path, mut applied: Applied) -> Vec<Finding> {
    let config = Arc::new(Config::default());
    let mut project = Project::without_targets(workspace, &config, &Options::default());
    applied.unit.problems.clear();
    project.targets.push(Target::of(&config, TargetKind::Kustomization, String::new(), directory, applied));
    errors_of(&project, |rule| rule.starts_with("patch/"))
}
