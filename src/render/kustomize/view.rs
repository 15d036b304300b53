//! A build that sees a copy of the repository, which may lack files, add some, or have them elsewhere.

use std::path::{Path, PathBuf};

use super::builder::Builder;
use super::load;
use crate::base::diagnostic::{BuildError, Unchecked};
use crate::base::source::{Span, path};
use crate::base::submodules;

/// The copy that a controller builds from. A *position* is an absolute path in it.
pub trait View: Sync {
    /// Two views with the same key give the same answers, so their builds share bases.
    fn key(&self) -> &str;

    /// What is at `position`, which a kustomization names as `written` at `span`.
    fn find(&self, position: &Path, written: &str, span: Span) -> Found;

    /// Whether SOPS decrypts the files of `patches` before the build.
    fn decrypts_patches(&self) -> bool;
}

pub enum Found {
    /// Where the repository has it, if anywhere.
    At(PathBuf),
    /// The copy lacks it. This is the error to report if the repository has it.
    LeftOut(BuildError),
    /// The copy may get it from something that is not available.
    Unknown(Unchecked),
}

/// A path that a kustomization names.
pub struct Place {
    pub path: PathBuf,
    /// None outside a [`View`].
    pub position: Option<PathBuf>,
}

impl Builder<'_, '_> {
    /// Where `written` leads. If that is not known, this records why and returns None. What the view lacks is an
    /// error, after which the build carries on with the repository's file.
    pub fn follow(&mut self, written: &str, span: Span) -> Option<Place> {
        let in_repository = Place { path: path::join(&self.facts.directory, written), position: None };
        let Some((view, own_position)) = self.run.view.zip(self.kustomization.position.as_ref()) else {
            return Some(in_repository);
        };
        if load::is_remote(written) {
            return Some(in_repository);
        }
        let position = path::join(own_position, written);
        match view.find(&position, written, span) {
            Found::At(path) => Some(Place { path, position: Some(position) }),
            Found::LeftOut(error) => {
                let files = &self.run.engine.workspace.files;
                let exists = files.locate(&in_repository.path).is_ok()
                    || submodules::absent_around(files, &in_repository.path).is_some();
                if exists && self.facts.problems.last() != Some(&error) {
                    self.facts.problems.push(error);
                }
                Some(in_repository)
            }
            Found::Unknown(entry) => {
                self.facts.unchecked.push(entry);
                None
            }
        }
    }
}
