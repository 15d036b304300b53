//! Argo CD cannot be run here. The answers follow its source, which the code under test cites.

mod applications;
mod projects;
mod sets;
mod sync_order;

use crate::testing;

const REPOSITORY: &str = "repoURL: 'https://git.example.com/fleet.git'";
const HERE: &str = "destination: {name: in-cluster, namespace: default}";
const SETTINGS: &str = "#- apps/web/settings.yaml\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\n";

/// A cluster with one object of Argo CD called `web`, and then `files`. `REPO` and `HERE` stand for the constants.
fn cluster(kind: &str, spec: &str, files: &str) -> String {
    let text = format!(
        "#- .seaworthy.yaml\nsources: {{'https://git.example.com/fleet.git': .}}\n#- clusters/prod/web.yaml\n\
         apiVersion: argoproj.io/v1alpha1\nkind: {kind}\nmetadata: {{name: web, namespace: argocd}}\nspec: {{{spec}}}\n\
         ---\napiVersion: v1\nkind: Namespace\nmetadata: {{name: argocd}}\n{files}"
    );
    text.replace("REPO", REPOSITORY).replace("HERE", HERE)
}

/// A cluster whose Application takes apps/web with these options.
fn application(options: &str, files: &str) -> String {
    cluster("Application", &format!("project: default, HERE, source: {{REPO, path: apps/web, {options}}}"), files)
}

/// The names of the objects of one kind in the cluster.
fn names(project: &str, kind: &str) -> Vec<String> {
    testing::with_project(project, |project| {
        let cluster = project.targets.iter().find(|target| target.name == "prod").unwrap();
        cluster.index.of_any_group(kind).map(|object| object.name.to_string()).collect()
    })
}

/// Asserts that the errors and warnings are just these, each given by a part of its line.
#[track_caller]
fn assert_reports(project: &str, expected: &[&str]) {
    let report = testing::check(project);
    let lines: Vec<&str> =
        report.lines().filter(|line| line.contains(" Error[") || line.contains(" Warning[")).collect();
    let are_all_there = expected.iter().all(|part| lines.iter().any(|line| line.contains(part)));
    assert!(are_all_there && lines.len() == expected.len(), "expected {expected:?} in:\n{report}");
}
