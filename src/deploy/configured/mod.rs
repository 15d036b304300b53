//! The config's `releases`: installations that the repository does not show.

use std::collections::BTreeMap;

use super::applied::Applied;
use super::deployer::{Deployer, Procedure, Repository};
use super::direct_release::{ChartSource, DirectRelease};
use super::engines::Engines;
use super::installation::Installation;
use crate::base::config::{self, ReleaseEntry};
use crate::base::source::path;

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
            let new = Installation {
                name: name.clone(),
                path: chart,
                span: entry.chart.span,
                is_applied: true,
                units: Vec::new(),
            };
            by_target.entry(name).or_insert(new).units.push(unit);
        }
        let mut procedure = Procedure::new("the config", root.join(config::FILE_NAME), Vec::new());
        procedure.installations = by_target.into_values().collect();
        procedure.unchecked = super::sources::missing_checkouts(engines);
        vec![procedure]
    }
}

fn render(engines: &Engines, entry: &ReleaseEntry, name: &str) -> Applied {
    let root = engines.workspace.files.root();
    let mut release =
        DirectRelease::new(engines, name, entry.namespace.as_deref().unwrap_or("default"), entry.chart.span);
    for written in entry.values.iter() {
        release.add_values_path(root, &written.value, written.span);
    }
    release.install(&ChartSource::Local { base: root.to_owned(), written: entry.chart.value.to_string() })
}
