//! The kustomization that Flux writes for a directory that has none.
//!
//! This follows `scanManifests` in fluxcd/pkg kustomize/kustomize_generator.go, at e2cfd1a2.

use std::path::{Path, PathBuf};

use super::artifact::Artifact;
use crate::base::config;
use crate::base::source::{EntryKind, Files, Span, path};
use crate::base::yaml::Node;
use crate::render::kustomize::Kustomization;

/// One entry of the generated `resources`.
struct Resource {
    position: PathBuf,
    real: PathBuf,
}

/// `site` is where the directory at `position` is asked for.
pub fn kustomization(files: &Files, artifact: &Artifact, position: &Path, site: Span) -> Kustomization {
    let mut found = Vec::new();
    gather(files, artifact, position, &mut found);
    // `build/own-file` reports the config, so that the rest of the build can still be checked.
    if let Ok((config, _)) = files.locate(&files.root().join(config::FILE_NAME)) {
        found.retain(|resource| resource.real != config || artifact.repository().is_none());
    }
    let directory = match artifact.repository() {
        Some(_) => files.locate(position).map_or_else(|_| position.into(), |(real, _)| real),
        None => common_directory(&found).to_path_buf(),
    };
    let resources: Vec<Node> =
        found.iter().map(|resource| Node::string(path::relative(position, &resource.position), site)).collect();
    let mut generated = Kustomization::empty(&directory, site);
    generated.extend("resources", &resources);
    generated
}

/// Flux takes every YAML file below the directory, and every directory that has a kustomization.
fn gather(files: &Files, artifact: &Artifact, directory: &Path, found: &mut Vec<Resource>) {
    for (position, kind) in artifact.list(files, directory) {
        let is_yaml = position.extension().is_some_and(|extension| extension == "yaml" || extension == "yml");
        let real = match kind {
            EntryKind::File => artifact.file(files, &position).filter(|_| is_yaml),
            EntryKind::Directory => artifact.kustomization(files, &position),
        };
        if kind == EntryKind::Directory && real.is_none() {
            gather(files, artifact, &position, found);
        }
        found.extend(real.map(|real| Resource { position, real }));
    }
}

/// The innermost directory of the repository that holds all the resources. Empty if there are none.
fn common_directory(resources: &[Resource]) -> &Path {
    let first = resources.first().map(|first| first.real.ancestors().skip(1));
    let mut candidates = first.into_iter().flatten();
    let common = candidates.find(|it| resources.iter().all(|resource| path::parent(&resource.real).starts_with(it)));
    common.unwrap_or(Path::new(""))
}
