//! Opens the project that the command line means, as a [`Host`].

pub mod paths;
pub mod revision;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::app::console::{CommandError, Console};
use crate::app::helm_binary::HelmBinary;
use crate::base::config::Config;
use crate::base::diagnostic::{Finding, Severity};
use crate::base::lock::{Fetched, Lock};
use crate::base::source::{Files, Store};
use crate::base::typo;
use crate::base::workspace::Workspace;
use crate::project::{Change, Downloads, Host, Inputs, Options, Project};

// The flags of every command that loads a whole project.
#[derive(clap::Args, Clone, Default)]
pub struct Flags {
    /// Also search this directory for charts, as directories or .tgz, by name and version
    #[arg(long, value_name = "DIR")]
    pub charts: Vec<PathBuf>,
    /// Keep what is fetched in this directory, in place of the cache
    #[arg(long, value_name = "DIR")]
    pub vendor: Option<PathBuf>,
    /// Render charts with this helm program, for one exact Helm version
    #[arg(long, value_name = "PATH")]
    pub helm_binary: Option<PathBuf>,
}

impl Flags {
    pub fn options(&self) -> Result<Options, CommandError> {
        let chart_directories = self.charts.iter().map(|directory| paths::existing(directory));
        Ok(Options {
            list_tracked: Some(|root| super::git::Git::at(root).tracked_despite_ignore()),
            chart_directories: chart_directories.collect::<Result<_, _>>()?,
            helm_binary: self.helm_binary.clone().map(|program| Arc::new(HelmBinary { program }) as _),
            ..Options::default()
        })
    }

    pub fn download_directory(&self, files: &Files, config: &Config) -> Result<Option<PathBuf>, CommandError> {
        paths::download_directory(files.root(), config, self.vendor.as_deref())
    }
}

/// The project around `start`, or around the working directory, with what its lock pins.
pub fn host(start: Option<&Path>, flags: &Flags, console: &mut Console) -> Result<Host, CommandError> {
    host_with(start, flags, flags.options()?, console)
}

pub fn host_with(
    start: Option<&Path>,
    flags: &Flags,
    options: Options,
    console: &mut Console,
) -> Result<Host, CommandError> {
    let mut host = host_without_lock(start, options, console)?;
    match Lock::load(host.files()) {
        Ok(None) => {}
        Ok(Some(lock)) => {
            if let Some(directory) = flags.download_directory(host.files(), host.config())? {
                host.apply(Change::Downloads(Downloads { lock, directory }))?;
            }
        }
        // What a broken lock pins is unchecked, and the rest can still be done.
        Err(finding) => console.print_findings(host.files(), [&Finding { severity: Severity::Warning, ..*finding }])?,
    }
    Ok(host)
}

/// Like [`host`], with nothing that was fetched.
pub fn host_without_lock(start: Option<&Path>, options: Options, console: &mut Console) -> Result<Host, CommandError> {
    let root = paths::project_root(start)?;
    let store = confined_store(&root, &options);
    let host = Host::new(Inputs::new(root, store, options, None))?;
    check_config(host.files(), host.config()).map_err(|finding| console.refuse(host.files(), &finding))?;
    Ok(host)
}

/// The project at `root` as an editor has it, with the error in its lock if that is broken.
pub fn host_with_buffers(
    root: &Path,
    buffers: BTreeMap<PathBuf, Vec<u8>>,
    flags: &Flags,
) -> Result<(Host, Option<Finding>), CommandError> {
    let options = flags.options()?;
    let store = confined_store(root, &options);
    let mut host = Host::new(Inputs::new(root.into(), store, options, None).with_buffers(buffers))?;
    if let Err(finding) = check_config(host.files(), host.config()) {
        return Err(host.refuse(finding).into());
    }
    let lock = match Lock::load(host.files()) {
        Ok(lock) => lock,
        Err(finding) => return Ok((host, Some(Finding { severity: Severity::Warning, ..*finding }))),
    };
    if let Some((lock, directory)) = lock.zip(flags.download_directory(host.files(), host.config())?) {
        host.apply(Change::Downloads(Downloads { lock, directory }))?;
    }
    Ok((host, None))
}

fn confined_store(root: &Path, options: &Options) -> Store {
    let mut readable = vec![root.to_path_buf()];
    readable.extend(options.chart_directories.iter().cloned());
    Store::Confined(readable)
}

/// Refuses a config that names a rule or a directory which does not exist.
fn check_config(files: &Files, config: &Config) -> Result<(), Box<Finding>> {
    crate::lint::check_rule_names(files, config)?;
    config.check_schema_directories(files)?;
    config.chart_directories(files)?;
    Ok(())
}

/// The files and the config of the project around `start`, for commands that work with a broken config too.
pub fn leniently(start: Option<&Path>) -> Result<(Files, Config), CommandError> {
    let root = paths::project_root(start)?;
    let files = Files::new(root.clone(), Store::Confined(vec![root]));
    let config = Config::load(&files).unwrap_or_default();
    Ok((files, config))
}

/// The whole disk, with what has been fetched for the project around `start`.
pub fn whole_disk(start: &Path, flags: &Flags) -> Result<Arc<Workspace>, CommandError> {
    let (project_files, config) = leniently(Some(start))?;
    let mut workspace = Workspace::new(Files::new(paths::working_directory()?, Store::Disk));
    if let Ok(Some(lock)) = Lock::load(&project_files)
        && let Some(directory) = flags.download_directory(&project_files, &config)?
    {
        workspace.fetched = Fetched::open(&mut workspace.files, &lock, &directory);
    }
    Ok(Arc::new(workspace))
}

/// The error for a target that the command line names and the project does not have.
pub fn no_such_target(name: &str, project: &Project) -> CommandError {
    let hint = typo::did_you_mean(name, project.targets.iter().map(|target| target.name.as_str()));
    let hint = hint.as_deref().unwrap_or("`seaworthy targets` lists them");
    CommandError::Message(format!("there is no target `{name}`; {hint}"))
}
