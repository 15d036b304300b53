//! Finds the project, its repository and its cache on the real disk.

use std::path::{Path, PathBuf};

use crate::app::console::CommandError;
use crate::base::config::{self, Config};
use crate::base::lock;
use crate::base::source::{ReadError, path};

/// The real path of something that the user named.
pub fn existing(path: &Path) -> Result<PathBuf, CommandError> {
    path.canonicalize().map_err(|error| CommandError::Message(format!("{} {}", path.display(), ReadError::from(error))))
}

pub fn working_directory() -> Result<PathBuf, CommandError> {
    existing(Path::new("."))
}

/// The nearest directory with a config or `.git`, upward from `start` or the working directory.
pub fn project_root(start: Option<&Path>) -> Result<PathBuf, CommandError> {
    let working_directory = working_directory()?;
    let start = start.map(existing).transpose()?.unwrap_or_else(|| working_directory.clone());
    let start = if start.is_dir() { &start } else { path::parent(&start) };
    Ok(match marked_root(start) {
        Some(root) => root.to_path_buf(),
        None if start.starts_with(&working_directory) => working_directory,
        None => start.to_path_buf(),
    })
}

/// The nearest directory with a config or `.git`, upward from the directory `start`.
pub fn marked_root(start: &Path) -> Option<&Path> {
    start.ancestors().find(|directory| directory.join(config::FILE_NAME).exists() || directory.join(".git").exists())
}

/// The top of the git repository that holds the project, or else the project's root.
pub fn repository_root(root: &Path) -> &Path {
    root.ancestors().find(|directory| directory.join(".git").exists()).unwrap_or(root)
}

/// The vendor directory, or else the cache. It need not exist. None if the platform has no place for a cache.
pub fn download_directory(
    root: &Path,
    config: &Config,
    vendor_flag: Option<&Path>,
) -> Result<Option<PathBuf>, CommandError> {
    let Some(vendor) = config.vendor.as_ref().filter(|_| vendor_flag.is_none()) else {
        let named = vendor_flag.map(Path::to_path_buf).or_else(lock::default_cache);
        let working_directory = working_directory()?;
        return Ok(named.map(|directory| path::join(&working_directory, directory)));
    };
    let directory = path::join(root, &vendor.value);
    if !lies_in(root, &directory) {
        return Err(CommandError::Message(format!(
            "the vendor directory {} of {} lies outside the project; name it with --vendor",
            vendor.value,
            config::FILE_NAME
        )));
    }
    Ok(Some(directory))
}

/// Whether a path, which need not exist, may be written. The repository is not trusted, so no link on the way
/// may lead out of it.
pub fn lies_in(root: &Path, path: &Path) -> bool {
    let nearest_existing = path.ancestors().find(|part| part.symlink_metadata().is_ok());
    let real = nearest_existing.and_then(|part| part.canonicalize().ok());
    real.is_some_and(|real| real.starts_with(root) && !real.starts_with(root.join(".git")))
}
