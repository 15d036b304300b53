//! What came to light while one kustomization was built. Rules turn it into findings.

use std::path::PathBuf;

use crate::base::diagnostic::{BuildError, Unchecked};
use crate::base::source::{FileId, Flow, Span};
use crate::base::yaml::Node;
use crate::render::helm;
use crate::render::patch::Event;

#[derive(Debug, Default)]
pub struct Facts {
    /// The real path of the kustomization's directory.
    pub directory: PathBuf,
    /// False if a controller made it up.
    pub has_own_file: bool,
    pub is_component: bool,
    /// The real paths of the files and charts that it read, its own file first.
    pub files: Vec<PathBuf>,
    pub problems: Vec<BuildError>,
    pub unchecked: Vec<Unchecked>,
    pub edits: Vec<Edit>,
    /// What patches would set in objects that are not available, each as a part of an object.
    pub fragments: Vec<Node>,
    /// The entries of `helmCharts`, which only `--enable-helm` allows.
    pub chart_entries: Vec<Span>,
    pub charts: Vec<helm::Facts>,
    /// Generators' files that SOPS has encrypted.
    pub encrypted: Vec<Span>,
    /// What vars and replacements put into a part of a string.
    pub copies: Vec<Flow>,
    /// The env files of its `secretGenerator`s.
    pub secret_env_files: Vec<FileId>,
    /// The files of patches whose target is a Secret.
    pub secret_patch_files: Vec<FileId>,
}

/// One patch, `images` entry or replacement target, and what it did in this build.
#[derive(Debug)]
pub struct Edit {
    pub kind: EditKind,
    /// The entry in the kustomization, or the document in a patch file.
    pub span: Span,
    /// What picks its objects: a `target` or `select`, an `images` entry, or a patch's own identity.
    pub selector: Node,
    pub outcomes: Vec<Outcome>,
    /// Only if it matched nothing, nearest first.
    pub near_misses: Vec<NearMiss>,
    /// A part of the build is not available, and might hold what it is meant for.
    pub is_partial: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EditKind {
    /// `only_tests` if it is not meant to change anything.
    JsonPatch {
        only_tests: bool,
    },
    /// With a `target`, which may match nothing.
    TargetedMerge,
    /// Without one. kustomize stops unless exactly one object has the patch's identity.
    Merge,
    Image,
    Replacement,
}

/// What an edit did to one object.
#[derive(Debug)]
pub struct Outcome {
    pub object: String,
    pub is_secret: bool,
    pub changed: bool,
    pub events: Vec<Event>,
}

#[derive(Debug)]
pub struct NearMiss {
    /// For an `images` entry, the image.
    pub object: Node,
    /// The parts of the selector that it fails, such as "name" or "version".
    pub excluded_by: Vec<&'static str>,
}

impl Edit {
    /// Whether it failed, or added the container at `span`. Its own finding then says what is missing.
    pub fn leaves_incomplete(&self, span: Span) -> bool {
        let is_added = |event: &Event| match event {
            Event::NewItem { list, item, .. } if matches!(list.as_str(), "containers" | "initContainers") => {
                item.get("image").is_none() && item.entries().iter().any(|entry| entry.span() == span)
            }
            _ => false,
        };
        self.is_fatal() || self.outcomes.iter().flat_map(|outcome| &outcome.events).any(is_added)
    }

    pub fn new(kind: EditKind, span: Span, selector: &Node, is_partial: bool) -> Edit {
        Edit { kind, span, selector: selector.clone(), outcomes: Vec::new(), near_misses: Vec::new(), is_partial }
    }

    /// Whether the real tool stops at it.
    pub fn is_fatal(&self) -> bool {
        (self.kind == EditKind::Merge && self.outcomes.is_empty())
            || self.outcomes.iter().flat_map(|outcome| &outcome.events).any(Event::is_fatal)
    }
}

impl Outcome {
    pub fn new(before: &Node, changed: bool, events: Vec<Event>) -> Outcome {
        Outcome {
            object: super::subject_of(before).to_string(),
            is_secret: before["kind"].text() == "Secret",
            changed,
            events,
        }
    }
}
