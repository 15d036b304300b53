//! Finds the project's root, and opens it with its config.

use std::path::{Path, PathBuf};

use super::{Console, Failure};
use crate::config::{self, Config};
use crate::source::{Files, ReadError, Store, path};
use crate::targets::Options;
use crate::workspace::Workspace;

/// The flags of every command that loads a whole project.
#[derive(clap::Args, Default)]
pub struct Flags {
    /// Also search this folder for charts, as folders or .tgz, by name and version
    #[arg(long, value_name = "DIR")]
    pub charts: Vec<PathBuf>,
    /// Render charts with this helm program, for one exact Helm version
    #[arg(long, value_name = "PATH")]
    pub helm_binary: Option<PathBuf>,
}

pub struct Opened {
    pub workspace: Workspace,
    pub config: Config,
    pub options: Options,
}

/// The real path of something that the user named.
pub fn existing(path: &Path) -> Result<PathBuf, Failure> {
    path.canonicalize().map_err(|error| Failure::Message(format!("{} {}", path.display(), ReadError::from(error))))
}

/// `start` is the real path of the first argument, if there is one.
pub fn open(start: Option<&Path>, flags: &Flags, console: &mut Console) -> Result<Opened, Failure> {
    let root = find_root(start, &existing(Path::new("."))?);
    let mut chart_folders = flags.charts.iter().map(|folder| existing(folder)).collect::<Result<Vec<_>, _>>()?;
    let readable = std::iter::once(root.clone()).chain(chart_folders.clone()).collect();
    let files = Files::new(root, Store::Confined(readable));
    let loaded = Config::load(&files).and_then(|config| {
        crate::lint::check_rule_names(&config)?;
        chart_folders.extend(config.chart_folders(&files)?);
        Ok(config)
    });
    match loaded {
        Ok(config) => {
            let options = Options { chart_folders, helm_binary: flags.helm_binary.clone(), ..Options::default() };
            Ok(Opened { workspace: Workspace::new(files), config, options })
        }
        Err(finding) => {
            console.complain(&files, [&*finding])?;
            Err(Failure::Shown)
        }
    }
}

fn find_root(start: Option<&Path>, working_folder: &Path) -> PathBuf {
    let start = start.map_or(working_folder, |start| if start.is_dir() { start } else { path::parent(start) });
    let marked =
        start.ancestors().find(|folder| [config::FILE_NAME, ".git"].iter().any(|mark| folder.join(mark).exists()));
    marked.unwrap_or(if start.starts_with(working_folder) { working_folder } else { start }).to_path_buf()
}
