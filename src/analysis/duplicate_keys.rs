//! The keys that stand twice in one map of a target's files.

use rustc_hash::FxHashSet;

use super::Analysis;
use crate::base::diagnostic::BuildErrorKind;
use crate::base::yaml::{Document, DuplicateKey};
use crate::project::{Project, Target};

pub struct Duplicate {
    pub key: DuplicateKey,
    /// A template printed the map.
    pub is_rendered: bool,
    pub is_built_by_kustomize: bool,
}

impl Analysis<'_> {
    /// Leaves out the duplicates that kustomize refuses, which are errors of the build.
    pub fn duplicate_keys(&self, target: &Target) -> &[Duplicate] {
        self.of_target(target).duplicate_keys.get_or_init(|| find(self.project, target))
    }
}

fn find(project: &Project, target: &Target) -> Vec<Duplicate> {
    let mut duplicates = Vec::new();
    for key in all_keys(project, target) {
        if target.problems(BuildErrorKind::Syntax).any(|error| error.span == key.second) {
            continue;
        }
        let file = project.workspace.files.of(key.second);
        let mut builds = target.units.iter().flat_map(|unit| &unit.builds);
        duplicates.push(Duplicate {
            key,
            is_rendered: file.as_ref().is_some_and(|file| file.derivation.is_some()),
            is_built_by_kustomize: file.is_some_and(|file| builds.any(|build| build.files.contains(&file.path))),
        });
    }
    duplicates
}

fn all_keys(project: &Project, target: &Target) -> Vec<DuplicateKey> {
    let workspace = &project.workspace;
    let mut seen_files = FxHashSet::default();
    let mut keys = Vec::new();
    for object in target.index.objects() {
        let span = object.node.span;
        if seen_files.insert(span.file)
            && let Some(file) = workspace.files.of(span)
            && file.derivation.is_none()
        {
            keys.extend(workspace.parse(&file).documents.iter().flat_map(Document::duplicate_keys));
        }
    }
    for chart in target.units.iter().flat_map(|unit| &unit.charts) {
        keys.extend(chart.duplicate_keys.iter().cloned());
    }
    keys
}
