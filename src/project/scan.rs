//! Walks the project in parallel, and sorts its files into kustomizations, charts and manifests.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::base::config::Config;
use crate::base::diagnostic::BuildError;
use crate::base::source::path;
use crate::base::workspace::Workspace;
use crate::deploy;
use crate::render::kustomize::KUSTOMIZATION_FILES;
use crate::render::manifest::{self, Content};

/// What is in the project, apart from what `.gitignore` and `exclude` hide. Every list is sorted.
#[derive(Debug, Default)]
pub struct Scan {
    /// Without those in archives, which only the other lists have.
    pub files: Vec<PathBuf>,
    /// Those of `files` whose names show that they hold commands.
    pub scripts: Vec<PathBuf>,
    /// Directories with a kustomization file.
    pub kustomizations: Vec<PathBuf>,
    /// Directories with a `Chart.yaml`, without subcharts.
    pub charts: Vec<PathBuf>,
    /// Files outside charts that hold Kubernetes objects, or look as if they are meant to.
    pub manifests: Vec<(PathBuf, Content)>,
    /// Directories that could not be read.
    pub problems: Vec<BuildError>,
}

impl Scan {
    /// Those in `directory`, at any depth.
    pub fn manifests_within(&self, directory: &Path) -> &[(PathBuf, Content)] {
        path::all_within_by(directory, &self.manifests, |(file, _)| file.as_path())
    }

    pub fn has_chart(&self, directory: &Path) -> bool {
        self.charts.binary_search_by(|chart| chart.as_path().cmp(directory)).is_ok()
    }
}

/// Finds the kustomizations, charts and manifests among `files`. `chart_directories` hold other people's charts, and
/// are left out.
pub fn sort(workspace: &Workspace, config: &Config, files: &[PathBuf], chart_directories: &[PathBuf]) -> Scan {
    let directories_with = |names: &[&str]| {
        let mut directories: Vec<PathBuf> = files
            .iter()
            .filter(|file| names.contains(&path::name(file)))
            .map(|file| path::parent(file).into())
            .collect();
        directories.sort();
        directories.dedup();
        directories
    };
    let mut charts = directories_with(&["Chart.yaml"]);
    let mut kustomizations = directories_with(&KUSTOMIZATION_FILES);
    // A chart may share its directory with other things, even the whole project. These parts are its own.
    let owned: FxHashSet<PathBuf> = charts
        .iter()
        .flat_map(|chart| ["templates", "charts", "crds", "files", "ci", "tests"].map(|part| chart.join(part)))
        .collect();
    let is_in_chart = |path: &Path| !owned.is_empty() && path.ancestors().any(|directory| owned.contains(directory));
    charts
        .retain(|chart| !is_in_chart(chart) && !chart_directories.iter().any(|directory| chart.starts_with(directory)));
    kustomizations.retain(|directory| !is_in_chart(directory));

    let schema_directories = config.schema_directories(&workspace.files);
    let is_schema =
        |file: &Path| manifest::is_json_schema(file) && schema_directories.iter().any(|it| file.starts_with(it));
    let candidates = files.par_iter().filter(|file| {
        manifest::has_manifest_extension(file)
            && !is_schema(file)
            && !KUSTOMIZATION_FILES.contains(&path::name(file))
            && !is_in_chart(file)
    });
    let manifests = candidates
        .filter_map(|file| Some((file.clone(), manifest::classify_with(workspace, file, deploy::starts_a_cluster)?)))
        .collect();
    Scan { kustomizations, charts, manifests, ..Scan::default() }
}
