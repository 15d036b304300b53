//! The `$imagepolicy` markers that no ImagePolicy answers.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::base::source::Span;
use crate::deploy::flux::{self, IMAGE_GROUP};
use crate::model::{Cause, Lookup};
use crate::project::{Project, Target, TargetKind};

pub struct UnansweredMarker {
    pub text: String,
    pub span: Span,
    /// The namespace and name of the policy. None if the marker has a form that Flux does not know.
    pub policy: Option<(String, String)>,
    /// Why a cluster may have the policy after all.
    pub doubt: Option<Cause>,
}

/// The clusters that write to the repository. One often does that for all.
pub fn automating_clusters(project: &Project) -> Vec<&Target> {
    let clusters = project.targets.iter().filter(|target| target.kind == TargetKind::Cluster && target.is_in_use());
    clusters.filter(|target| target.index.of_kind(IMAGE_GROUP, "ImageUpdateAutomation").next().is_some()).collect()
}

/// Only the files that are deployed count.
pub fn unanswered(project: &Project, clusters: &[&Target]) -> Vec<UnansweredMarker> {
    let units = project.targets.iter().filter(|target| target.is_in_use()).flat_map(|target| &target.units);
    let paths: BTreeSet<&PathBuf> = units.flat_map(|unit| &unit.files).collect();
    let files = &project.workspace.files;
    let mut unanswered = Vec::new();
    for file in paths.into_iter().filter(|path| files.admitted(path).is_none()).filter_map(|it| files.read(it).ok()) {
        for marker in flux::image_markers(&file) {
            let policy = marker.policy();
            let doubt = match policy.map(|(namespace, name)| look_up(clusters, namespace, name)) {
                Some(Lookup::Present(())) => continue,
                Some(Lookup::Unknown(cause)) => Some(cause),
                Some(Lookup::Absent) | None => None,
            };
            let policy = policy.map(|(namespace, name)| (namespace.to_owned(), name.to_owned()));
            unanswered.push(UnansweredMarker { text: marker.text.to_owned(), span: marker.span, policy, doubt });
        }
    }
    unanswered
}

fn look_up(clusters: &[&Target], namespace: &str, name: &str) -> Lookup<()> {
    let mut answer = Lookup::Absent;
    for cluster in clusters {
        // Charts hardly make policies, but another repository may.
        match cluster.index.find_among(|source| !source.has_values, IMAGE_GROUP, "ImagePolicy", namespace, name) {
            Lookup::Present(_) => return Lookup::Present(()),
            Lookup::Unknown(cause) => answer = Lookup::Unknown(cause),
            Lookup::Absent => {}
        }
    }
    answer
}
