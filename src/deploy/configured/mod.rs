//! The config's `releases`: installations that the repository does not show.

use std::collections::BTreeMap;

use super::applied::Applied;
use super::deployer::{Deployer, Procedure, Repository};
use super::engines::Engines;
use super::installation::{self, Installation};
use crate::base::config::{self, ReleaseEntry};
use crate::base::source::path;
use crate::kube::unrendered::UnrenderedSource;
use crate::render::helm::{self, Release};
use crate::render::kustomize::missing;

pub struct Configured;

impl Deployer for Configured {
    fn procedures(&self, repository: &Repository) -> Vec<Procedure> {
        let engines = repository.engines;
        let root = engines.workspace.files.root();
        let mut by_target: BTreeMap<String, Installation> = BTreeMap::new();
        for entry in &engines.config.releases {
            let chart = path::join(root, &entry.chart.value);
            let release_name = entry.name.as_deref().unwrap_or(path::name(&chart));
            let name = entry.target.clone().unwrap_or_else(|| format!("{}:{release_name}", entry.chart.value));
            let unit = render(engines, entry, release_name);
            let new = Installation { name: name.clone(), path: chart, span: entry.chart.span, units: Vec::new() };
            by_target.entry(name).or_insert(new).units.push(unit);
        }
        let mut procedure = Procedure::new("the config", root.join(config::FILE_NAME), Vec::new());
        procedure.installations = by_target.into_values().collect();
        vec![procedure]
    }
}

fn render(engines: &Engines, entry: &ReleaseEntry, name: &str) -> Applied {
    let files = &engines.workspace.files;
    let site = entry.chart.span;
    let mut applied = installation::release_unit(name, site);
    let mut release = installation::new_release(engines, name, entry.namespace.as_deref().unwrap_or("default"), site);
    read_values(engines, entry, &mut release, &mut applied);
    let chart = match files.locate(&path::join(files.root(), &entry.chart.value)) {
        Ok((real, _)) => engines.helm.load(&real, site),
        Err(error) => Err(missing::problem(files, files.root(), &entry.chart.value, site, &error)),
    };
    match chart {
        Ok(chart) => installation::install(engines, &chart, &release, &mut applied),
        Err(problem) => applied.fail(problem, UnrenderedSource::broken()),
    }
    applied
}

fn read_values(engines: &Engines, entry: &ReleaseEntry, release: &mut Release, applied: &mut Applied) {
    let files = &engines.workspace.files;
    for written in entry.values.iter() {
        let values = match files.read(&path::join(files.root(), &written.value)) {
            Ok(file) => {
                applied.unit.files.push(file.path.clone());
                helm::read_values(&engines.workspace, &file)
            }
            Err(error) => Err(missing::problem(files, files.root(), &written.value, written.span, &error)),
        };
        match values {
            Ok(values) => release.values = helm::merge_values(&release.values, &values),
            Err(problem) => {
                applied.unit.problems.push(problem);
                release.partial_values = true;
            }
        }
    }
}
