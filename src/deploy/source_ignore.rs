//! Which files source-controller leaves out of an artifact.

use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::base::source::{EntryKind, Files, path};

pub const IGNORE_FILE: &str = ".sourceignore";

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
#[derive(Clone, Debug)]
pub struct SourceIgnore {
    /// The directory that is the root of the artifact.
    pub root: PathBuf,
    /// The source's `spec.ignore`.
    pub spec: String,
}

impl SourceIgnore {
    /// Whether the artifact lacks a file at this path, which need not exist.
    pub fn hides(&self, files: &Files, file: &Path) -> bool {
        self.verdict_of_spec(file).or_else(|| self.verdict_of_files(files, file)).unwrap_or_else(|| {
            verdict(&self.root, &DEFAULT_IGNORES.join("\n"), file) == Some(true) && self.uses_defaults(files)
        })
    }

    /// Whether `spec.ignore`, which has the last word, hides the file or brings it back. None if it does neither.
    pub fn verdict_of_spec(&self, file: &Path) -> Option<bool> {
        verdict(&self.root, &self.spec, file)
    }

    /// The same for the `.sourceignore` files above the file, of which the innermost has the last word.
    pub fn verdict_of_files(&self, files: &Files, file: &Path) -> Option<bool> {
        let mut above = file.ancestors().skip(1).take_while(|directory| directory.starts_with(&self.root));
        above.find_map(|directory| verdict(directory, &files.read(&directory.join(IGNORE_FILE)).ok()?.text, file))
    }

    /// The patterns that bear on `directory` from above it, weakest first: the default ones, those of each
    /// `.sourceignore` on the way to it, and the source's own.
    pub fn patterns_above(&self, files: &Files, directory: &Path) -> Vec<Gitignore> {
        let mut above: Vec<&Path> = directory.ancestors().skip(1).take_while(|it| it.starts_with(&self.root)).collect();
        above.reverse();
        let mut all = vec![compile(&self.root, DEFAULT_IGNORES.iter().copied().chain([".git/"]))];
        all.extend(above.into_iter().filter_map(|parent| patterns_in(files, parent)));
        all.push(compile(&self.root, self.spec.lines()));
        all
    }

    pub fn uses_defaults(&self, files: &Files) -> bool {
        !has_pattern(&self.spec) && !has_pattern_below(files, &self.root)
    }
}

/// `ReadPatterns` in sourceignore.go.
pub fn has_pattern(text: &str) -> bool {
    text.lines().any(|line| !line.starts_with('#') && !line.trim().is_empty())
}

/// `LoadIgnorePatterns` in sourceignore.go. What git ignores is not in the source.
fn has_pattern_below(files: &Files, directory: &Path) -> bool {
    files.list(directory).unwrap_or_default().iter().any(|entry| match (entry.kind, path::name(&entry.path)) {
        (EntryKind::File, IGNORE_FILE) => {
            files.read(&entry.path).is_ok_and(|file| has_pattern(&file.text))
                && !crate::base::walk::is_ignored(files, &entry.path)
        }
        (EntryKind::Directory, name) if name != ".git" && !entry.is_link => {
            files.locate(&entry.path.join(".git")).is_err() && has_pattern_below(files, &entry.path)
        }
        _ => false,
    })
}

/// The patterns of a directory's own `.sourceignore`, if it has one.
pub fn patterns_in(files: &Files, directory: &Path) -> Option<Gitignore> {
    Some(compile(directory, files.read(&directory.join(IGNORE_FILE)).ok()?.text.lines()))
}

fn compile<'a>(directory: &Path, lines: impl Iterator<Item = &'a str>) -> Gitignore {
    let mut builder = GitignoreBuilder::new(directory);
    for line in lines {
        // A line that is no valid pattern matches nothing.
        let _ = builder.add_line(None, line);
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}

fn verdict(directory: &Path, patterns: &str, file: &Path) -> Option<bool> {
    if !file.starts_with(directory) {
        return None;
    }
    let matcher = compile(directory, patterns.lines());
    let found = matcher.matched_path_or_any_parents(file, false);
    (!found.is_none()).then(|| found.is_ignore())
}
