//! The artifact of a GitRepository, OCIRepository or Bucket: the repository's files, less some and plus some.
//!
//! This follows `reconcileInclude` and `reconcileArtifact` in internal/controller/gitrepository_controller.go of
//! source-controller, at 39b711b1. A position in such an artifact is the path in the repository.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::omission::{Omission, Unavailable};
use crate::base::diagnostic::BuildError;
use crate::base::git_config::GitConfig;
use crate::base::source::{EntryKind, Files, path};
use crate::base::submodules;
use crate::base::yaml::Node;
use crate::deploy::source_ignore::{self, Hidden, SourceIgnore};
use crate::deploy::sources::Source;
use crate::kube;
use crate::render::kustomize::missing;

pub struct Checkout {
    pub ignore: Arc<SourceIgnore>,
    pub unavailable: Vec<Unavailable>,
    /// What keeps source-controller from making the artifact at all.
    pub problems: Vec<BuildError>,
    /// Tells this checkout from one with other content.
    pub key: String,
    fidelity: Fidelity,
    is_defined: bool,
    /// The submodules that the source does not clone.
    skipped_submodules: Vec<PathBuf>,
}

/// How much the files that are here say about the artifact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Fidelity {
    /// source-controller clones these very files.
    Cloned,
    /// Someone pushes them to a registry, perhaps without some and with links resolved, and source-controller
    /// filters what it pulls.
    Pushed,
    /// Only a part was fetched, or source-controller filters by other rules. Nothing is known to be left out.
    Loose,
}

impl Checkout {
    /// `spec` is that of the source's object, and `is_here` says that the source is this repository.
    pub fn new(files: &Files, source: &Source, spec: &Node, root: &Path, is_here: bool) -> Checkout {
        let root = files.locate(root).map_or_else(|_| root.to_path_buf(), |(real, _)| real);
        let kind = source.object.as_ref().map_or("", |object| object.kind.as_str());
        let directories = spec["sparseCheckout"].items();
        let is_literal = directories.iter().chain([&spec["ignore"]]).all(|node| !kube::is_placeholder(node.text()));
        let fidelity = match kind {
            _ if !is_here || !is_literal => Fidelity::Loose,
            "GitRepository" => Fidelity::Cloned,
            "OCIRepository" if spec["layerSelector"]["operation"].text() != "copy" => Fidelity::Pushed,
            _ => Fidelity::Loose,
        };
        let sparse: Vec<String> = directories
            .iter()
            .filter(|_| is_literal)
            .map(|directory| directory.text().trim_start_matches("./").to_owned())
            .collect();
        let key = format!("{root:?} {fidelity:?} {} {:?} {sparse:?}", source.is_defined, spec["ignore"].text());
        let mut checkout = Checkout {
            ignore: Arc::new(SourceIgnore::new(&root, spec["ignore"].text(), sparse)),
            unavailable: spec["include"].items().iter().map(|include| included(&root, include)).collect(),
            problems: Vec::new(),
            key,
            fidelity,
            is_defined: source.is_defined,
            skipped_submodules: Vec::new(),
        };
        if fidelity == Fidelity::Cloned {
            checkout.add_submodules(files, spec);
            checkout.problems.extend(directories.iter().filter_map(|entry| missing_directory(files, &root, entry)));
        }
        checkout.key += &format!(" {:?} {:?}", checkout.unavailable, checkout.skipped_submodules);
        checkout
    }

    pub fn root(&self) -> &Path {
        &self.ignore.root
    }

    fn add_submodules(&mut self, files: &Files, spec: &Node) {
        let modules = files.read(&self.root().join(".gitmodules")).ok().and_then(|file| GitConfig::parse(&file.text));
        for written in modules.iter().flat_map(GitConfig::submodule_paths) {
            let position = path::join(self.root(), written);
            if self.is_defined && !spec["recurseSubmodules"].is_true() {
                self.skipped_submodules.push(position);
            } else if submodules::is_absent(files, &position) {
                let reason = format!("the submodule {written} is not checked out");
                self.unavailable.push(Unavailable { position, reason, remedy: submodules::CHECK_OUT });
            }
        }
    }

    /// Why the artifact is known to lack what the repository has at `place`.
    pub fn omission(&self, files: &Files, place: &Path) -> Option<Omission> {
        // Flux lacks it whether or not it is checked out here.
        let is_skipped = |submodule: &PathBuf| {
            place.starts_with(submodule) && (place != submodule || submodules::absent_around(files, place).is_some())
        };
        if self.skipped_submodules.iter().any(is_skipped) {
            return Some(Omission::Submodule);
        }
        let (real, kind) = files.locate(place).ok()?;
        if self.fidelity == Fidelity::Loose || !path::is_within(place, self.root()) {
            return None;
        }
        // `Archive` in fluxcd/pkg artifact/storage/archive.go, at e2cfd1a2, takes only files and directories. A file
        // system that ignores case may spell the real path otherwise, which is no link.
        if self.fidelity == Fidelity::Cloned
            && real.as_os_str() != place.as_os_str()
            && !real.as_os_str().eq_ignore_ascii_case(place)
        {
            return Some(Omission::Link);
        }
        Some(match self.ignore.why_hidden(files, place, kind)? {
            Hidden::ByDefault { pattern } if !self.is_defined => Omission::ProbablyHidden { pattern },
            hidden => Omission::Hidden(hidden),
        })
    }

    /// Whether something that takes all files of a directory gets this one. `flux push artifact` has the default
    /// patterns too, so they count wherever the files are not cloned.
    pub fn holds(&self, files: &Files, file: &Path) -> bool {
        if self.fidelity == Fidelity::Cloned {
            return self.omission(files, file).is_none();
        }
        let is_default =
            file.strip_prefix(self.root()).is_ok_and(|it| source_ignore::default_match(it, false).is_some());
        !self.ignore.hides(files, file) && (!is_default || self.ignore.has_pattern_for(files, file))
    }

    /// The entries of a directory that can be in an artifact at all.
    pub fn entries(files: &Files, directory: &Path) -> Vec<(PathBuf, EntryKind)> {
        let entries = files.list(directory).unwrap_or_default().into_iter();
        entries.filter(|it| !it.is_link && path::name(&it.path) != ".git").map(|it| (it.path, it.kind)).collect()
    }

    pub fn holds_a_file_below(&self, files: &Files, directory: &Path) -> bool {
        Checkout::entries(files, directory).iter().any(|(place, kind)| match kind {
            EntryKind::File => self.holds(files, place),
            EntryKind::Directory => self.holds_a_file_below(files, place),
        })
    }
}

/// `GetToPath` in api/v1/gitrepository_types.go.
fn included(root: &Path, include: &Node) -> Unavailable {
    let name = include["repository"]["name"].text();
    Unavailable {
        position: path::join(root, include["toPath"].non_empty().unwrap_or(name).trim_start_matches('/')),
        reason: format!("the source includes GitRepository {name}, which is not followed"),
        remedy: "lint the included repository by itself",
    }
}

/// `validateSparseCheckoutPaths` in gitrepository_controller.go.
fn missing_directory(files: &Files, root: &Path, entry: &Node) -> Option<BuildError> {
    let written = entry.text().trim_start_matches('/');
    let error = files.locate(&path::join(root, written)).err()?;
    Some(missing::problem(files, root, written, entry.span, &error))
}
