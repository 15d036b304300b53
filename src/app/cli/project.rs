//! Finds the project's root, and opens it with its config.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Console, Failure};
use crate::base::config::{self, Config};
use crate::base::diagnostic::{Finding, Severity};
use crate::base::lock::{self, Fetched, Lock};
use crate::base::source::{Files, ReadError, Store, path};
use crate::base::typo;
use crate::base::workspace::Workspace;
use crate::model::policy::Policies;
use crate::project::{Options, Project};
use crate::rules::{self, Rule};

/// The flags of every command that loads a whole project.
#[derive(clap::Args, Default)]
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

pub struct Opened {
    pub workspace: Arc<Workspace>,
    pub config: Arc<Config>,
    pub options: Options,
}

impl Opened {
    /// Makes what `lock` pins available, before any project is loaded.
    pub fn use_lock(&mut self, lock: &Lock, cache: &Path) {
        let workspace = Arc::get_mut(&mut self.workspace).expect("no project shares the workspace yet");
        workspace.fetched = Fetched::open(&mut workspace.files, lock, cache);
    }
}

/// The real path of something that the user named.
pub fn existing(path: &Path) -> Result<PathBuf, Failure> {
    path.canonicalize().map_err(|error| Failure::Message(format!("{} {}", path.display(), ReadError::from(error))))
}

/// `start` is the real path of the first argument, if there is one.
pub fn open(start: Option<&Path>, flags: &Flags, console: &mut Console) -> Result<Opened, Failure> {
    let mut opened = open_without_lock(start, flags, console)?;
    let workspace = &opened.workspace;
    match Lock::load(&workspace.files) {
        Ok(None) => {}
        Ok(Some(lock)) => {
            if let Some(cache) = cache_directory(&workspace.files, &opened.config, flags)? {
                opened.use_lock(&lock, &cache);
            }
        }
        // What it pins is then unchecked, and the rest can still be done.
        Err(finding) => console.complain(&workspace.files, [&Finding { severity: Severity::Warning, ..*finding }])?,
    }
    Ok(opened)
}

/// The whole disk, with what has been fetched for the project around `start`, if that can be read.
pub fn unconfined(start: &Path, flags: &Flags) -> Result<Arc<Workspace>, Failure> {
    let working_directory = existing(Path::new("."))?;
    let root = find_root(Some(start), &working_directory);
    let project = Files::new(root.clone(), Store::Confined(vec![root]));
    let mut workspace = Workspace::new(Files::new(working_directory, Store::Disk));
    if let Ok(Some(lock)) = Lock::load(&project)
        && let Some(cache) = cache_directory(&project, &Config::load(&project).unwrap_or_default(), flags)?
    {
        workspace.fetched = Fetched::open(&mut workspace.files, &lock, &cache);
    }
    Ok(Arc::new(workspace))
}

/// The vendor directory, or else the cache. It need not exist. None if the platform has no place for one.
pub fn cache_directory(files: &Files, config: &Config, flags: &Flags) -> Result<Option<PathBuf>, Failure> {
    let Some(vendor) = config.vendor.as_ref().filter(|_| flags.vendor.is_none()) else {
        let named = flags.vendor.clone().or_else(lock::default_cache);
        let working_directory = existing(Path::new("."))?;
        return Ok(named.map(|directory| path::join(&working_directory, directory)));
    };
    let directory = path::join(files.root(), &vendor.value);
    if !lies_in(files.root(), &directory) {
        let name = &vendor.value;
        let file = config::FILE_NAME;
        return Err(Failure::Message(format!(
            "the vendor folder {name} of {file} lies outside the project; name it with --vendor"
        )));
    }
    Ok(Some(directory))
}

/// Whether a path, which need not exist, may be written. The repository is not trusted, so no link on the way
/// may lead out of it.
pub fn lies_in(root: &Path, path: &Path) -> bool {
    let real = path.ancestors().find(|part| part.symlink_metadata().is_ok()).and_then(|part| part.canonicalize().ok());
    real.is_some_and(|real| real.starts_with(root) && !real.starts_with(root.join(".git")))
}

/// Nothing that was fetched is available in it.
pub fn open_without_lock(start: Option<&Path>, flags: &Flags, console: &mut Console) -> Result<Opened, Failure> {
    let root = find_root(start, &existing(Path::new("."))?);
    let mut chart_directories =
        flags.charts.iter().map(|directory| existing(directory)).collect::<Result<Vec<_>, _>>()?;
    let readable = std::iter::once(root.clone()).chain(chart_directories.clone()).collect();
    let files = Files::new(root, Store::Confined(readable));
    let loaded = Config::load(&files).and_then(|config| {
        crate::lint::check_rule_names(&files, &config)?;
        config.check_schema_directories(&files)?;
        chart_directories.extend(config.chart_directories(&files)?);
        Ok(config)
    });
    match loaded {
        Ok(config) => {
            let options = Options { chart_directories, helm_binary: flags.helm_binary.clone(), ..Options::default() };
            Ok(Opened { workspace: Arc::new(Workspace::new(files)), config: Arc::new(config), options })
        }
        Err(finding) => Err(console.refuse(&files, &finding)),
    }
}

/// The top of the git repository that holds the project, or else the project's root.
pub fn repository_root(root: &Path) -> &Path {
    root.ancestors().find(|directory| directory.join(".git").exists()).unwrap_or(root)
}

/// Every rule, with the policies of the project around the working directory. A broken config leaves only those out.
pub fn rules() -> Result<Vec<&'static Rule>, Failure> {
    let root = find_root(None, &existing(Path::new("."))?);
    let files = Files::new(root.clone(), Store::Confined(vec![root]));
    Ok(rules::with_policies(&Policies::catalog(&files, &Config::load(&files).unwrap_or_default())))
}

fn find_root(start: Option<&Path>, working_directory: &Path) -> PathBuf {
    let start = start.map_or(working_directory, |start| if start.is_dir() { start } else { path::parent(start) });
    let marked = start
        .ancestors()
        .find(|directory| [config::FILE_NAME, ".git"].iter().any(|mark| directory.join(mark).exists()));
    marked.unwrap_or(if start.starts_with(working_directory) { working_directory } else { start }).to_path_buf()
}

/// For a target named on the command line that the project does not have.
pub fn no_target(name: &str, project: &Project) -> Failure {
    let hint = typo::did_you_mean(name, project.targets.iter().map(|target| target.name.as_str()));
    let hint = hint.as_deref().unwrap_or("`seaworthy targets` lists them");
    Failure::Message(format!("there is no target `{name}`; {hint}"))
}
