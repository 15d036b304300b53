//! Owns all that can change during a run, and gives a [`Project`] for each state of it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::{Options, Project};
use crate::base::config::Config;
use crate::base::diagnostic::Finding;
use crate::base::lock::{Fetched, Lock, OnDemand};
use crate::base::source::{Files, Store};
use crate::base::workspace::Workspace;

/// The inputs of a project, its config, and the files that have been read and parsed so far.
///
/// A project that the host has given stays as it is when the host changes. A clone shares the files
/// that have been read, until one of the two changes.
#[derive(Clone)]
pub struct Host {
    inputs: Inputs,
    workspace: Arc<Workspace>,
    config: Arc<Config>,
    options: Options,
}

#[derive(Clone)]
pub struct Inputs {
    root: PathBuf,
    store: Store,
    options: Options,
    buffers: BTreeMap<PathBuf, Vec<u8>>,
    downloads: Option<Downloads>,
    on_demand: OnDemand,
    standard_input: Option<Arc<[u8]>>,
}

/// What a lock pins, and the cache or vendor directory that holds it.
#[derive(Clone)]
pub struct Downloads {
    pub lock: Lock,
    pub directory: PathBuf,
}

pub enum Change {
    /// Files on disk have been written.
    Disk,
    /// The unsaved content of files, by their real paths. It replaces all earlier buffers.
    Buffers(BTreeMap<PathBuf, Vec<u8>>),
    Downloads(Downloads),
    /// It replaces what `--fetch` has got so far.
    OnDemand(OnDemand),
    /// Rendered YAML to check in place of the project's own targets.
    StandardInput(Option<Vec<u8>>),
}

/// A config that cannot be used, with the files that its finding points into.
pub struct ConfigError {
    pub workspace: Arc<Workspace>,
    pub finding: Box<Finding>,
}

impl Inputs {
    /// `options` is what the command line adds to the config.
    pub fn new(root: PathBuf, store: Store, options: Options, downloads: Option<Downloads>) -> Inputs {
        Inputs {
            root,
            store,
            options,
            buffers: BTreeMap::new(),
            downloads,
            on_demand: OnDemand::default(),
            standard_input: None,
        }
    }

    /// See [`Change::Buffers`].
    pub fn with_buffers(self, buffers: BTreeMap<PathBuf, Vec<u8>>) -> Inputs {
        Inputs { buffers, ..self }
    }
}

impl Host {
    pub fn new(inputs: Inputs) -> Result<Host, ConfigError> {
        let mut files = Files::new(inputs.root.clone(), inputs.store.clone());
        for (path, bytes) in &inputs.buffers {
            files.set_overlay(path, bytes.clone());
        }
        let config = match Config::load(&files) {
            Ok(config) => config,
            Err(finding) => return Err(ConfigError { workspace: Arc::new(Workspace::new(files)), finding }),
        };

        for name in
            config.sources.values().flatten().filter_map(|directory| directory.strip_prefix("../")?.split('/').next())
        {
            files.admit_sibling(name);
        }

        let mut options = inputs.options.clone();
        // An earlier revision may name a chart directory that only a later one has.
        options.chart_directories.extend(config.chart_directories(&files).unwrap_or_default());
        if let Some(bytes) = &inputs.standard_input {
            options.input = Some(files.add("<stdin>".into(), bytes.to_vec()));
        }

        let mut fetched = match &inputs.downloads {
            Some(downloads) => Fetched::open(&mut files, &downloads.lock, &downloads.directory),
            None => Fetched::default(),
        };
        fetched.add_on_demand(&mut files, &inputs.on_demand);
        let mut workspace = Workspace::new(files);
        workspace.fetched = fetched;
        Ok(Host { inputs, workspace: Arc::new(workspace), config: Arc::new(config), options })
    }

    /// Every file is read again afterwards. If the config is then broken, the host stays as it was.
    pub fn apply(&mut self, change: Change) -> Result<(), ConfigError> {
        let mut inputs = self.inputs.clone();
        match change {
            Change::Disk => {}
            Change::Buffers(buffers) => inputs.buffers = buffers,
            Change::Downloads(downloads) => inputs.downloads = Some(downloads),
            Change::OnDemand(on_demand) => inputs.on_demand = on_demand,
            Change::StandardInput(bytes) => inputs.standard_input = bytes.map(Arc::from),
        }
        *self = Host::new(inputs)?;
        Ok(())
    }

    /// Takes over what `earlier` has parsed and is not bound to its files.
    pub fn inherit_from(&self, earlier: &Project) {
        self.workspace.inherit_trees(&earlier.workspace);
    }

    /// The error for a finding in one of seaworthy's own files.
    pub fn refuse(&self, finding: Box<Finding>) -> ConfigError {
        ConfigError { workspace: self.workspace.clone(), finding }
    }

    /// Finds and renders every target.
    pub fn project(&self) -> Project {
        Project::load(&self.workspace, &self.config, &self.options)
    }

    pub fn files(&self) -> &Files {
        &self.workspace.files
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    pub fn options(&self) -> &Options {
        &self.options
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::testing::ROOT;

    fn config_map(name: &str) -> Vec<u8> {
        format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}}}}}").into_bytes()
    }

    fn host() -> Host {
        let root = Path::new(ROOT);
        let files =
            [(root.join("m/a.yaml"), config_map("saved")), (root.join(".seaworthy.yaml"), b"version: 1".into())];
        let inputs = Inputs::new(root.into(), Store::Memory(files.into()), Options::default(), None);
        Host::new(inputs).ok().unwrap()
    }

    fn buffer(name: &str, bytes: Vec<u8>) -> Change {
        Change::Buffers([(Path::new(ROOT).join(name), bytes)].into())
    }

    fn name_in(project: &Project) -> &str {
        &project.targets[0].index.objects()[0].name
    }

    #[test]
    fn a_project_outlives_a_change_and_its_host() {
        let mut host = host();
        let before = host.project();
        assert!(host.apply(buffer("m/a.yaml", config_map("unsaved"))).is_ok());
        let after = host.project();
        drop(host);
        assert_eq!([name_in(&before), name_in(&after)], ["saved", "unsaved"]);
    }

    #[test]
    fn a_change_that_breaks_the_config_is_not_made() {
        let mut host = host();
        assert!(host.apply(buffer(".seaworthy.yaml", b"exlude: []".into())).is_err());
        assert!(host.apply(Change::Disk).is_ok());
        assert_eq!(name_in(&host.project()), "saved");
    }

    #[test]
    fn nothing_is_left_when_the_host_and_its_projects_are_gone() {
        let host = host();
        let project = host.project();
        let workspace = Arc::downgrade(&project.workspace);
        drop((host, project));
        assert!(workspace.upgrade().is_none());
    }
}
