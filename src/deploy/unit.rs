//! One thing that applies objects, and what came to light while it was rendered.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::directory_scan::DirectoryScan;
use super::step::Step;
use super::substitution::Substitution;
use crate::base::diagnostic::{Assumption, BuildError, Unchecked};
use crate::base::lock::Request;
use crate::base::source::path::is_within;
use crate::base::source::{Flow, Span};
use crate::base::yaml::{Node, Spanned};
use crate::model::Object;
use crate::render::{helm, kustomize};

/// An entry point, a Flux Kustomization, a HelmRelease or an Argo CD Application.
#[derive(Debug, Default)]
pub struct Unit {
    /// The object that asks for it. None for an entry point, which someone applies by hand.
    pub declared_by: Option<Object>,
    /// What a unit of a procedure is called, such as "release web", and where that asks for it.
    pub label: Option<Spanned<String>>,
    /// For a release of a procedure that orders its releases.
    pub step: Option<Step>,
    /// The real paths of its values files that something other than a rendered chart reads, and may use any key of.
    pub shared_values: Vec<PathBuf>,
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
    /// The encrypted files of a `configMapGenerator`, which a Flux Kustomization with `decryption` leaves as they are.
    pub encrypted_in_config_maps: Vec<Span>,
    /// The real paths of the files and charts that it reads.
    pub files: Vec<PathBuf>,
    /// The real paths of the directories that it takes as a whole.
    pub directories: Vec<PathBuf>,
    /// The files in its directories that a filter leaves out on purpose.
    pub filtered_out: Vec<PathBuf>,
    /// The directories in which it takes whatever has the right extension.
    pub scans: Vec<DirectoryScan>,
    /// The directories in which it may apply anything, by a plugin or a generator that cannot be followed.
    pub may_apply: Vec<PathBuf>,
    /// What it takes from elsewhere, where another object than its own says which version that is.
    pub requests: Vec<Request>,
    /// What was assumed in order to render it, or the units above it.
    pub assumptions: Vec<Assumption>,
    /// The values of a chart whose origin is the text that names them: a `targetPath`, a parameter's `name`.
    pub labelled_values: Vec<Flow>,
}

impl Unit {
    /// False for a unit below defaults that are known to be incomplete, which stands in for no real installation.
    pub fn is_realistic(&self) -> bool {
        !self.assumptions.contains(&Assumption::ChartDefaults { gets_more: true })
    }

    /// What it is known by from one revision to the next.
    pub fn title(&self) -> String {
        match (&self.declared_by, &self.label) {
            (Some(object), _) => object.title(),
            (None, Some(label)) => label.value.clone(),
            (None, None) => "the entry point".to_owned(),
        }
    }

    /// Where the unit is asked for. None for an entry point.
    pub fn site(&self) -> Option<Span> {
        self.declared_by.as_ref().map(Object::span).or(self.label.as_ref().map(|label| label.span))
    }

    /// Whether it reads this file or directory, or something in it. A chart is listed as its directory, so the path
    /// may also lie in what is read.
    pub fn touches(&self, path: &Path) -> bool {
        self.files.iter().any(|file| is_within(file, path) || is_within(path, file))
            || self.directories.iter().any(|directory| is_within(directory, path))
    }

    /// The problems after which its objects may be missing or wrong.
    pub fn failures(&self) -> impl Iterator<Item = &BuildError> {
        self.problems.iter().filter(|problem| problem.fault.loses_input())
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
