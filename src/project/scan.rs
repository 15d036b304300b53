//! Walks the project in parallel, and sorts its files into kustomizations, charts and manifests.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::base::config::Config;
use crate::base::diagnostic::Problem;
use crate::base::source::path;
use crate::base::workspace::Workspace;
use crate::render::kustomize::KUSTOMIZATION_FILES;
use crate::render::manifest::{self, Content};

/// What is in the project, apart from what `.gitignore` and `exclude` hide. Every list is sorted.
#[derive(Debug, Default)]
pub struct Scan {
    pub files: Vec<PathBuf>,
    /// Folders with a kustomization file.
    pub kustomizations: Vec<PathBuf>,
    /// Folders with a `Chart.yaml`, without subcharts.
    pub charts: Vec<PathBuf>,
    /// Files outside charts that hold Kubernetes objects, or look as if they are meant to.
    pub manifests: Vec<(PathBuf, Content)>,
    /// Folders that could not be read.
    pub problems: Vec<Problem>,
}

/// Sorts what [`walk`] found. `chart_folders` hold other people's charts, and are left out.
pub fn scan(
    workspace: &Workspace,
    config: &Config,
    files: Vec<PathBuf>,
    problems: Vec<Problem>,
    chart_folders: &[PathBuf],
) -> Scan {
    let folders_with = |names: &[&str]| {
        let mut folders: Vec<PathBuf> = files
            .iter()
            .filter(|file| names.contains(&path::name(file)))
            .map(|file| path::parent(file).into())
            .collect();
        folders.sort();
        folders.dedup();
        folders
    };
    let (mut charts, mut kustomizations) = (folders_with(&["Chart.yaml"]), folders_with(&KUSTOMIZATION_FILES));
    // A chart may share its folder with other things, even the whole project. These parts are its own.
    let owned: FxHashSet<PathBuf> = charts
        .iter()
        .flat_map(|chart| ["templates", "charts", "crds", "files", "ci", "tests"].map(|part| chart.join(part)))
        .collect();
    let is_in_chart = |path: &Path| path.ancestors().any(|folder| owned.contains(folder));
    charts.retain(|chart| !is_in_chart(chart) && !chart_folders.iter().any(|folder| chart.starts_with(folder)));
    kustomizations.retain(|folder| !is_in_chart(folder));

    let schema_folders = config.schema_folders(&workspace.files);
    let is_schema =
        |file: &Path| manifest::is_json_schema(file) && schema_folders.iter().any(|it| file.starts_with(it));
    let candidates = files.par_iter().filter(|file| {
        manifest::has_manifest_extension(file)
            && !is_schema(file)
            && !KUSTOMIZATION_FILES.contains(&path::name(file))
            && !is_in_chart(file)
    });
    let manifests = candidates.filter_map(|file| Some((file.clone(), manifest::classify(workspace, file)?))).collect();
    Scan { files, kustomizations, charts, manifests, problems }
}
