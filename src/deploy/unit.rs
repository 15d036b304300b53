//! One thing that applies objects, and what came to light while it was rendered.

use std::path::PathBuf;
use std::sync::Arc;

use super::directory_scan::DirectoryScan;
use super::substitution::Substitution;
use crate::base::diagnostic::{BuildError, BuildErrorKind, Unchecked};
use crate::base::source::{Flow, Span};
use crate::base::yaml::Node;
use crate::model::Object;
use crate::render::{helm, kustomize};

/// An entry point, a Flux Kustomization, a HelmRelease or an Argo CD Application.
#[derive(Debug, Default)]
pub struct Unit {
    /// The object that asks for it. None for an entry point, which someone applies by hand.
    pub declared_by: Option<Object>,
    pub problems: Vec<BuildError>,
    pub unchecked: Vec<Unchecked>,
    /// Of every kustomization that it builds. For a HelmRelease, these are its post-renderers.
    pub builds: Vec<Arc<kustomize::Facts>>,
    pub charts: Vec<helm::Facts>,
    /// What a chart keeps in `crds/`, where that is not among the objects.
    pub definitions: Vec<Node>,
    /// Only for a Flux Kustomization that substitutes variables.
    pub substitution: Option<Substitution>,
    /// What SOPS has encrypted and a Flux Kustomization applies without decrypting.
    pub undecrypted: Vec<Span>,
    /// The real paths of the files and charts that it reads.
    pub files: Vec<PathBuf>,
    /// The real paths of the directories that it takes as a whole.
    pub directories: Vec<PathBuf>,
    /// The directories in which it takes whatever has the right extension.
    pub scans: Vec<DirectoryScan>,
    /// The directories that it hands to a plugin. They are deployed, but can be checked only by themselves.
    pub delegated: Vec<PathBuf>,
    /// The values of a chart whose origin is the text that names them: a `targetPath`, a parameter's `name`.
    pub labelled_values: Vec<Flow>,
}

impl Unit {
    /// What it is known by from one revision to the next.
    pub fn title(&self) -> String {
        self.declared_by.as_ref().map_or("the entry point".to_owned(), Object::title)
    }

    /// The problems after which its objects may be missing or wrong.
    pub fn failures(&self) -> impl Iterator<Item = &BuildError> {
        self.problems.iter().filter(|problem| problem.fault != BuildErrorKind::Restricted)
    }

    /// Whether a field of its objects can have been filled from another field, a variable or a chart's value.
    pub fn copies_values(&self) -> bool {
        let is_replacement = |edit: &kustomize::Edit| edit.kind == kustomize::EditKind::Replacement;
        self.substitution.is_some()
            || !self.charts.is_empty()
            || self.builds.iter().any(|build| !build.copies.is_empty() || build.edits.iter().any(is_replacement))
    }

    pub fn is_complete(&self) -> bool {
        self.unchecked.is_empty() && self.failures().next().is_none()
    }
}
