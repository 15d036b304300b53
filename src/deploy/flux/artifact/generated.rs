//! An artifact that an ArtifactGenerator puts together from the files of other sources.
//!
//! This follows internal/builder/builder.go of source-watcher, at 825fa15.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};

use super::checkout::Checkout;
use super::omission::{Omission, Unavailable};
use crate::base::diagnostic::{Assumption, BuildError, BuildErrorKind};
use crate::base::source::{EntryKind, Files, path};
use crate::base::yaml::Node;
use crate::deploy::flux::source::{CopySource, GLOB_CHARACTERS};
use crate::deploy::source_ignore;
use crate::lang::go::glob::{Glob, Syntax};

/// The position of the artifact's root. It is no path on disk.
pub const ROOT: &str = "/artifact";

const BUILD_IT: &str = "build the artifact's files by other means, and pipe them into `seaworthy lint -`";

#[derive(Default)]
pub struct Generated {
    /// The real path of each file, by its position.
    pub files: BTreeMap<PathBuf, PathBuf>,
    /// Why a file that a `copy` comes across is not at its position.
    pub omitted: BTreeMap<PathBuf, Omission>,
    pub unavailable: Vec<Unavailable>,
    /// What keeps the generator from making the artifact.
    pub problems: Vec<BuildError>,
}

/// Whether an `exclude` pattern may also start where the copy does, as from source-watcher 2.2.0 on.
#[derive(Clone)]
pub enum RelativeExcludes {
    No,
    Yes(Option<Assumption>),
}

/// One entry of `copy`, whose source is available.
pub struct Copy<'a> {
    pub files: &'a Files,
    pub entry: &'a Node,
    pub from: CopySource<'a>,
    pub checkout: &'a Checkout,
    pub relative_excludes: RelativeExcludes,
}

struct Exclude {
    glob: GlobMatcher,
    is_for_names: bool,
}

/// The position that a `copy` writes to.
pub fn destination(entry: &Node) -> PathBuf {
    path::join(Path::new(ROOT), entry["to"].text().trim_start_matches("@artifact").trim_start_matches('/'))
}

impl Generated {
    pub fn add(&mut self, copy: &Copy) {
        let to = destination(copy.entry);
        if copy.entry["strategy"].text() == "Extract" {
            let reason = "the ArtifactGenerator extracts an archive there, which is not followed".to_owned();
            return self.unavailable.push(Unavailable { position: to, reason, remedy: BUILD_IT });
        }
        let root = copy.checkout.root();
        let start = path::join(root, copy.from.literal_prefix());
        let foreign = copy.checkout.unavailable.iter();
        let mut foreign = foreign.filter(|part| part.position.starts_with(&start) || start.starts_with(&part.position));
        let foreign = foreign.next();
        self.unavailable.extend(foreign.map(|part| Unavailable { position: to.clone(), ..part.clone() }));

        let matches = copy.matches();
        if matches.is_empty() && foreign.is_none() {
            self.problems.push(copy.matches_nothing());
            let reason = "the ArtifactGenerator fails".to_owned();
            self.unavailable.push(Unavailable { position: to.clone(), reason, remedy: "mend its `copy` first" });
        }
        let excludes = copy.excludes();
        for (place, kind) in matches {
            let position = self.position_of(copy, &place, kind, &to);
            self.add_tree(copy, &excludes, &place, kind, position);
        }
    }

    /// Where a match goes: `calculateGlobDestination`, `applySingleFileCopy` and `applySingleDirectoryCopy`.
    fn position_of(&self, copy: &Copy, place: &Path, kind: EntryKind, to: &Path) -> PathBuf {
        let root = copy.checkout.root();
        let pattern = copy.from.pattern;
        if pattern.contains(GLOB_CHARACTERS) {
            let start = pattern.strip_suffix("/**").filter(|start| !start.contains(GLOB_CHARACTERS));
            return path::join(to, path::relative(&path::join(root, start.unwrap_or_default()), place));
        }
        let is_into_directory = kind == EntryKind::Directory
            || copy.entry["to"].text().ends_with('/')
            || self.files_below(to).any(|(position, _)| position != to);
        if is_into_directory && place != root { to.join(path::name(place)) } else { to.into() }
    }

    fn add_tree(&mut self, copy: &Copy, excludes: &[Exclude], place: &Path, kind: EntryKind, position: PathBuf) {
        if let Some(omission) = copy.exclusion(excludes, place) {
            self.omitted.insert(position, omission);
        } else if kind == EntryKind::Directory {
            for (child, kind) in Checkout::entries(copy.files, place) {
                self.add_tree(copy, excludes, &child, kind, position.join(path::name(&child)));
            }
        } else if !copy.checkout.holds(copy.files, place) {
            self.omitted.extend(copy.checkout.omission(copy.files, place).map(|omission| (position, omission)));
        } else if let Some(pattern) = source_ignore::default_match(&position, false) {
            self.omitted.insert(position, Omission::DroppedByGenerator { pattern: pattern.text.clone() });
        } else if copy.entry["strategy"].text() == "Merge" && self.files.remove(&position).is_some() {
            let reason = "the ArtifactGenerator merges several files into one, which is not followed".to_owned();
            self.unavailable.push(Unavailable { position, reason, remedy: BUILD_IT });
        } else {
            self.files.insert(position, place.into());
        }
    }

    /// The file at this position, or those in the directory there, each with its real path.
    pub fn files_below<'a>(&'a self, position: &'a Path) -> impl Iterator<Item = (&'a PathBuf, &'a PathBuf)> {
        self.files.range(position.to_path_buf()..).take_while(move |(own, _)| own.starts_with(position))
    }

    /// Why there is nothing at this position.
    pub fn omission(&self, position: &Path) -> Omission {
        position.ancestors().find_map(|part| self.omitted.get(part)).cloned().unwrap_or(Omission::NotCopied)
    }
}

impl Copy<'_> {
    /// As `fs.Glob`, to which `**` is no more than `*`. A directory that matches is copied whole.
    fn matches(&self) -> Vec<(PathBuf, EntryKind)> {
        let mut found = vec![(self.checkout.root().to_path_buf(), EntryKind::Directory)];
        for segment in self.from.pattern.split('/').filter(|segment| !matches!(*segment, "" | ".")) {
            let Some(glob) = Glob::parse(segment, Syntax::Shell) else { return Vec::new() };
            let entries = found.iter().flat_map(|(directory, _)| Checkout::entries(self.files, directory));
            found = entries.filter(|(place, _)| glob.matches(path::name(place))).collect();
        }
        found
    }

    fn matches_nothing(&self) -> BuildError {
        let written = self.entry["from"].text();
        let message = format!("{written} matches no file, so the ArtifactGenerator fails");
        BuildErrorKind::MissingFile.at(self.entry["from"].span, message).key("copy-matches-nothing", &[written])
    }

    fn excludes(&self) -> Vec<Exclude> {
        let mut excludes = Vec::new();
        for pattern in self.entry["exclude"].items().iter().map(Node::text) {
            // To doublestar, `a/**` also matches `a` itself.
            for text in std::iter::once(pattern).chain(pattern.strip_suffix("/**")) {
                let glob = GlobBuilder::new(text).literal_separator(true).build().ok();
                let is_for_names = !pattern.contains('/');
                excludes.extend(glob.map(|glob| Exclude { glob: glob.compile_matcher(), is_for_names }));
            }
        }
        excludes
    }

    /// `shouldExcludePath`.
    fn exclusion(&self, excludes: &[Exclude], place: &Path) -> Option<Omission> {
        let root = self.checkout.root();
        let from_root = place.strip_prefix(root).ok()?;
        let name = path::name(place);
        if excludes.iter().any(|it| it.glob.is_match(from_root) || (it.is_for_names && it.glob.is_match(name))) {
            return Some(Omission::Excluded(None));
        }
        let RelativeExcludes::Yes(assumption) = &self.relative_excludes else { return None };
        let from_start = from_root.strip_prefix(self.from.literal_prefix()).ok()?;
        let is_excluded = from_start != Path::new("") && excludes.iter().any(|it| it.glob.is_match(from_start));
        is_excluded.then(|| Omission::Excluded(assumption.clone()))
    }
}
