//! skaffold: the releases, kustomizations and manifests of each configuration, and of each of its profiles.

mod profile;
mod release;
#[cfg(test)]
mod tests;

use std::path::Path;

use rayon::prelude::*;

use super::applied::Applied;
use super::deployer::{Deployer, Mention, Procedure, Repository, Role};
use super::engines::Engines;
use super::installation::Installation;
use crate::base::diagnostic::BuildError;
use crate::base::source::{Files, Span, path};
use crate::base::yaml::{Node, Spanned};
use crate::base::{directories, walk};
use crate::render::kustomize::missing;

/// The fields of today's schema, and those of `skaffold/v1` and `v2`.
const RELEASE_FIELDS: [&str; 2] = ["manifests.helm.releases.*", "deploy.helm.releases.*"];
const PATH_FIELDS: [&str; 5] = [
    "manifests.rawYaml.*",
    "manifests.kustomize.paths.*",
    "deploy.kubectl.manifests.*",
    "deploy.kustomize.paths.*",
    "deploy.kustomize.path",
];

pub struct Skaffold;

impl Deployer for Skaffold {
    fn procedures(&self, repository: &Repository) -> Vec<Procedure> {
        let files = &repository.engines.workspace.files;
        let wanted = repository.files.par_iter().filter(|file| {
            let name = path::name(file);
            name.starts_with("skaffold")
                && (name.ends_with(".yaml") || name.ends_with(".yml"))
                && !directories::is_sample(&files.display(file))
        });
        wanted.filter_map(|file| read(repository.engines, file)).collect()
    }
}

/// One way to run a configuration: as it is, or with one profile.
struct Run {
    name: String,
    config: Node,
    span: Span,
    problems: Vec<BuildError>,
    is_applied: bool,
}

fn read(engines: &Engines, path: &Path) -> Option<Procedure> {
    let files = &engines.workspace.files;
    let file = files.read(path).ok().filter(|file| file.text.contains("skaffold/v"))?;
    let parsed = engines.workspace.parse(&file);
    let mut procedure = Procedure::new("skaffold config", path.into(), Vec::new());
    let shown = files.display(path);
    let mut runs = Vec::new();
    if !parsed.problems.is_empty() {
        let problems = parsed.problems.clone();
        runs.push(Run {
            name: shown.clone(),
            config: Node::default(),
            span: file.span(0..0),
            problems,
            is_applied: true,
        });
    }
    for document in &parsed.documents {
        runs.extend(runs_of(&shown, &document.data(), &mut procedure));
    }
    let mut rendered: Vec<Vec<Node>> = Vec::new();
    for mut run in runs {
        for written in PATH_FIELDS.iter().flat_map(|field| run.config.all(field)) {
            match locate(files, path::parent(path), written) {
                Ok(found) => procedure.mentions.extend(found),
                Err(problem) => run.problems.push(problem),
            }
        }
        // Most profiles change only how images are built.
        let mut units = Vec::new();
        let releases = releases_of(&run.config);
        if !rendered.contains(&releases) {
            units.extend(
                releases.iter().filter_map(|it| release::install(engines, path::parent(path), it, &mut procedure)),
            );
            rendered.push(releases);
        }
        if !run.problems.is_empty() {
            let mut failed = Applied::default();
            failed.unit.label = Some(Spanned { value: format!("skaffold config {}", run.name), span: run.span });
            failed.unit.problems = run.problems;
            units.push(failed);
        }
        if !units.is_empty() {
            let Run { name, span, is_applied, .. } = run;
            procedure.installations.push(Installation {
                name,
                path: path::parent(path).into(),
                span,
                is_applied,
                units,
            });
        }
    }
    Some(procedure)
}

fn releases_of(config: &Node) -> Vec<Node> {
    RELEASE_FIELDS.iter().flat_map(|field| config.all(field)).cloned().collect()
}

fn runs_of(file_name: &str, config: &Node, procedure: &mut Procedure) -> Vec<Run> {
    let mut runs = Vec::new();
    for written in config["profiles"].items() {
        let (merged, problems) = profile::apply(config, written, &mut procedure.unchecked);
        let name = format!("{file_name}:{}", written["name"].text());
        runs.push(Run { name, config: merged, span: written.span_of("name"), problems, is_applied: true });
    }
    // If profiles add to the releases, it may be that nobody runs the configuration without one.
    let is_applied = runs.iter().all(|run| releases_of(&run.config) == releases_of(config));
    let span = config.span_of("apiVersion");
    runs.insert(0, Run { name: file_name.to_owned(), config: config.clone(), span, problems: Vec::new(), is_applied });
    runs
}

/// What a path of manifests names. Nothing for one that is remote, or that a hook may write.
fn locate(files: &Files, directory: &Path, written: &Node) -> Result<Vec<Mention>, BuildError> {
    let text = written.text();
    let mention = |path| Mention { path, role: Role::Applied, span: written.span };
    if text.contains([':', '{', '?']) || text.starts_with("github.com/") {
        return Ok(Vec::new());
    }
    let place = path::join(directory, text);
    if let Some((start, end)) = path::name(&place).split_once('*') {
        let entries = files.list(path::parent(&place)).unwrap_or_default().into_iter().map(|entry| entry.path);
        let fitting = entries.filter(|file| path::name(file).starts_with(start) && path::name(file).ends_with(end));
        return Ok(fitting.map(mention).collect());
    }
    match files.locate(&place) {
        Ok((real, _)) => Ok(vec![mention(real)]),
        Err(_) if text.contains('*') || !place.starts_with(files.root()) || walk::is_ignored(files, &place) => {
            Ok(Vec::new())
        }
        Err(error) => Err(missing::problem(files, directory, text, written.span, &error)),
    }
}
