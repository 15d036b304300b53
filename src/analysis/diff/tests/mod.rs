//! A test is a project and the edits that are made to it.

mod findings;
mod flows;
mod hazards;
mod immutable;
mod objects;
mod refusals;
mod removals;
mod rights;
mod secrets;

use codespan_reporting::term::termcolor::NoColor;

use super::Diff;
use crate::analysis::Analysis;
use crate::app::report::diff::{Against, text};
use crate::testing::with_project;

const AGAINST: Against = Against { revision: "main", commit: "0123456789abcdef" };

/// A Flux cluster that deploys the directory `apps`. `SPEC` stands for more of its Kustomization's spec.
const CLUSTER: &str = "\
#- clusters/prod/sync.yaml
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: flux-system, namespace: flux-system}
spec: {url: 'https://git.example.com/fleet', interval: 1m}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec: {path: ./apps, interval: 1m, sourceRef: {kind: GitRepository, name: flux-system}, SPEC}
";

/// Each text that is replaced must be there.
fn edited(project: &str, edits: &[(&str, &str)]) -> String {
    edits.iter().fold(project.to_owned(), |project, (old, new)| {
        assert!(project.contains(old), "{old}");
        project.replace(old, new)
    })
}

fn diff(before: &str, after: &str) -> Diff {
    with_project(before, |old| {
        with_project(after, |new| super::diff(&Analysis::new(old), &Analysis::new(new), |_| true))
    })
}

fn printed(diff: &Diff) -> String {
    let mut out = NoColor::new(Vec::new());
    text::write(&mut out, &AGAINST, diff, false).unwrap();
    String::from_utf8(out.into_inner()).unwrap()
}

fn shown(project: &str, edits: &[(&str, &str)]) -> String {
    printed(&diff(project, &edited(project, edits)))
}
