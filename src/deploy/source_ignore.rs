//! Which files source-controller leaves out of an artifact by their names.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, OnceLock};

use crate::base::memo::Memo;
use crate::base::source::{EntryKind, Files, path};
use crate::lang::go::gitignore::{Pattern, Patterns};

pub const IGNORE_FILE: &str = ".sourceignore";

/// `ExcludeVCS` in fluxcd/pkg sourceignore/sourceignore.go, at e2cfd1a2. These always apply.
const GIT_IGNORES: &str = ".git/\n.gitignore\n.gitmodules\n.gitattributes";

/// `ExcludeExt`, `ExcludeCI` and `ExcludeExtra` in fluxcd/pkg sourceignore/sourceignore.go, 0.9 to e2cfd1a2. They
/// apply only while a source has no pattern of its own (`SourceIgnoreFilter` in artifact/storage/archive.go).
pub const DEFAULT_IGNORES: &[&str] = &[
    "*.jpg",
    "*.jpeg",
    "*.gif",
    "*.png",
    "*.wmv",
    "*.flv",
    "*.tar.gz",
    "*.zip",
    ".github/",
    ".circleci/",
    ".travis.yml",
    ".gitlab-ci.yml",
    "appveyor.yml",
    ".drone.yml",
    "cloudbuild.yaml",
    "codeship-services.yml",
    "codeship-steps.yml",
    "**/.goreleaser.yml",
    "**/.sops.yaml",
    "**/.flux.yaml",
];

/// What decides about the files of one source.
#[derive(Debug)]
pub struct SourceIgnore {
    /// The directory that is the root of the artifact.
    pub root: PathBuf,
    /// The source's `spec.ignore`.
    spec: Patterns,
    /// The source's `spec.sparseCheckout`. Empty if it checks everything out.
    sparse: Vec<String>,
    /// For each directory, the nearest `.sourceignore` that has a pattern, in it or above it.
    by_directory: Memo<OsString, Option<Arc<IgnoreFile>>>,
    uses_defaults: OnceLock<bool>,
}

#[derive(Debug)]
struct IgnoreFile {
    directory: PathBuf,
    patterns: Patterns,
    /// The next one up.
    outer: Option<Arc<IgnoreFile>>,
}

/// Why an artifact lacks a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Hidden {
    OutsideSparseCheckout,
    BySpec { pattern: String },
    ByFile { pattern: String, file: PathBuf },
    ByDefault { pattern: String },
}

impl SourceIgnore {
    pub fn new(root: &Path, spec: &str, sparse: Vec<String>) -> SourceIgnore {
        SourceIgnore {
            root: root.into(),
            spec: Patterns::parse(spec),
            sparse,
            by_directory: Memo::default(),
            uses_defaults: OnceLock::new(),
        }
    }

    /// Whether the artifact lacks a file at this path, which need not exist.
    pub fn hides(&self, files: &Files, file: &Path) -> bool {
        self.why_hidden(files, file, EntryKind::File).is_some()
    }

    /// Each path is judged by itself, so a hidden directory may hold a file that is not (`Archive` in fluxcd/pkg
    /// artifact/storage/archive.go, at e2cfd1a2).
    pub fn why_hidden(&self, files: &Files, place: &Path, kind: EntryKind) -> Option<Hidden> {
        static OF_GIT: LazyLock<Patterns> = LazyLock::new(|| Patterns::parse(GIT_IGNORES));
        let relative = Path::new(path::below(&self.root, place)?);
        if !self.is_checked_out(place) {
            return Some(Hidden::OutsideSparseCheckout);
        }
        let is_directory = kind == EntryKind::Directory;
        if let Some(pattern) = self.spec.last_match(relative, is_directory) {
            return pattern.excludes.then(|| Hidden::BySpec { pattern: pattern.text.clone() });
        }
        if let Some((pattern, file)) = self.match_in_files(files, place, is_directory) {
            return pattern.excludes.then_some(Hidden::ByFile { pattern: pattern.text, file });
        }
        let pattern = OF_GIT
            .last_match(relative, is_directory)
            .or_else(|| default_match(relative, is_directory).filter(|_| self.uses_defaults(files)))?;
        Some(Hidden::ByDefault { pattern: pattern.text.clone() })
    }

    /// Whether a pattern of the source's own hides the file or brings it back.
    pub fn has_pattern_for(&self, files: &Files, file: &Path) -> bool {
        file.strip_prefix(&self.root).is_ok_and(|relative| self.spec.last_match(relative, false).is_some())
            || self.match_in_files(files, file, false).is_some()
    }

    /// Of the `.sourceignore` files above a path, the innermost has the last word.
    fn match_in_files(&self, files: &Files, place: &Path, is_directory: bool) -> Option<(Pattern, PathBuf)> {
        let nearest = self.nearest_file(files, place.parent()?);
        std::iter::successors(nearest.as_deref(), |file| file.outer.as_deref()).find_map(|file| {
            let pattern = file.patterns.last_match(place.strip_prefix(&file.directory).ok()?, is_directory)?;
            Some((pattern.clone(), file.directory.join(IGNORE_FILE)))
        })
    }

    fn nearest_file(&self, files: &Files, directory: &Path) -> Option<Arc<IgnoreFile>> {
        if !path::is_within(directory, &self.root) {
            return None;
        }
        self.by_directory.get_or_race(directory.as_os_str(), || {
            let outer = directory.parent().and_then(|parent| self.nearest_file(files, parent));
            let patterns = self.patterns_in(files, directory);
            if patterns.is_empty() {
                return outer;
            }
            Some(Arc::new(IgnoreFile { directory: directory.into(), patterns, outer }))
        })
    }

    /// A file that git ignores, or that lies outside a sparse checkout, never reaches source-controller.
    fn patterns_in(&self, files: &Files, directory: &Path) -> Patterns {
        let place = directory.join(IGNORE_FILE);
        let file = files.is_file(&place).then(|| files.read(&place).ok()).flatten();
        let file = file.filter(|_| self.is_checked_out(&place) && !crate::base::walk::is_ignored(files, &place));
        Patterns::parse(file.as_ref().map_or("", |file| &file.text))
    }

    /// go-git compares the start of the text (`SkipUnless` in plumbing/format/index/index.go, v5).
    fn is_checked_out(&self, place: &Path) -> bool {
        if self.sparse.is_empty() {
            return true;
        }
        let relative = path::relative(&self.root, place);
        self.sparse.iter().any(|directory| relative.starts_with(directory.as_str()))
    }

    pub fn uses_defaults(&self, files: &Files) -> bool {
        *self.uses_defaults.get_or_init(|| self.spec.is_empty() && !self.has_pattern_below(files, &self.root))
    }

    /// `LoadIgnorePatterns` in sourceignore.go.
    fn has_pattern_below(&self, files: &Files, directory: &Path) -> bool {
        files.list(directory).unwrap_or_default().iter().any(|entry| match (entry.kind, path::name(&entry.path)) {
            (EntryKind::File, IGNORE_FILE) => !self.patterns_in(files, directory).is_empty(),
            (EntryKind::Directory, name) if name != ".git" && !entry.is_link => {
                files.locate(&entry.path.join(".git")).is_err() && self.has_pattern_below(files, &entry.path)
            }
            _ => false,
        })
    }
}

/// The one of [`DEFAULT_IGNORES`] that matches a path from the root of an artifact.
pub fn default_match(relative: &Path, is_directory: bool) -> Option<&'static Pattern> {
    static DEFAULTS: LazyLock<Patterns> = LazyLock::new(|| Patterns::parse(&DEFAULT_IGNORES.join("\n")));
    DEFAULTS.last_match(relative, is_directory)
}

pub fn has_pattern(text: &str) -> bool {
    !Patterns::parse(text).is_empty()
}
