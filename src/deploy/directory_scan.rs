//! A directory whose files a deployer takes by their extensions, with no list that names them. A file that is
//! put there later is deployed too.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::source_ignore::SourceIgnore;
use crate::base::source::path;
use crate::base::workspace::Workspace;
use crate::lang::go::glob::{Glob, Syntax};
use crate::render::kustomize::Kustomization;
use crate::render::manifest;

/// Argo CD passes over a file that holds this text (`skipFileRenderingMarker` in
/// reposerver/repository/repository.go, 3.6).
pub const ARGO_SKIP_MARKER: &str = "+argocd:skip-file-rendering";

#[derive(Clone, Debug)]
pub enum DirectoryScan {
    /// The path of a Flux Kustomization that has no kustomization file.
    Flux { directory: PathBuf, source: Arc<SourceIgnore> },
    /// The directory source of an Argo CD Application.
    Argo { directory: PathBuf, recurse: bool, filter: ArgoFilter },
}

/// The `include` and `exclude` of a directory source.
#[derive(Clone, Debug)]
pub struct ArgoFilter {
    pub include: Option<String>,
    pub exclude: Option<String>,
}

impl ArgoFilter {
    /// `**` is no more than `*` here, so `**/*.yaml` takes no file at the top. A broken pattern matches nothing
    /// (`Match` in util/glob/glob.go, 3.6).
    pub fn takes(&self, relative: &str) -> bool {
        let matches = |pattern: &str| Glob::parse(pattern, Syntax::Flat).is_some_and(|glob| glob.matches(relative));
        self.include.as_deref().is_none_or(matches) && !self.exclude.as_deref().is_some_and(matches)
    }
}

impl DirectoryScan {
    pub fn directory(&self) -> &Path {
        match self {
            DirectoryScan::Flux { directory, .. } | DirectoryScan::Argo { directory, .. } => directory,
        }
    }

    /// Whether the deployer would open a file at this real path, which need not exist.
    pub fn reads(&self, workspace: &Workspace, file: &Path) -> bool {
        match self {
            // `scanManifests` in fluxcd/pkg kustomize/kustomize_generator.go, at e2cfd1a2.
            DirectoryScan::Flux { directory, source } => {
                let mut between = file.ancestors().skip(1).take_while(|parent| parent != directory);
                file.starts_with(directory)
                    && file.extension().is_some_and(|extension| extension == "yaml" || extension == "yml")
                    && between.all(|parent| Kustomization::files_in(workspace, parent).is_empty())
                    && !source.hides(&workspace.files, file)
            }
            // `getPotentiallyValidManifestFile` in reposerver/repository/repository.go, 3.6.
            DirectoryScan::Argo { directory, recurse, filter } => {
                (path::parent(file) == directory || (*recurse && file.starts_with(directory)))
                    && manifest::has_manifest_extension(file)
                    && filter.takes(&path::relative(directory, file))
            }
        }
    }
}

/// Whether Argo CD fails on this YAML, which holds no object. It passes over such a file unless three words make
/// it look like a manifest (`getObjsFromYAMLOrJSON` in reposerver/repository/repository.go, 3.6).
pub fn argo_refuses(text: &str) -> bool {
    ["apiVersion:", "kind:", "metadata:"].iter().all(|word| text.contains(word)) && !text.contains(ARGO_SKIP_MARKER)
}
