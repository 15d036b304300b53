//! Each test is a behaviour of the controllers, whose source the code under test cites.

mod artifacts;
mod controllers;
mod releases;
mod secrets;

use crate::testing::{check, with_project};

/// A cluster whose Kustomization `apps` applies ./apps. `source` and `spec` are more fields, in flow style.
fn cluster(source: &str, spec: &str, files: &str) -> String {
    let own = ["sourceRef: {kind: GitRepository, name: flux-system}", "path: ./apps"];
    let own: Vec<&str> = own.into_iter().filter(|field| !spec.contains(&field[..5])).collect();
    format!(
        "#- clusters/prod/source.yaml
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {{name: flux-system, namespace: flux-system}}
spec: {{interval: 1m, url: 'https://git.example.com/fleet', {source}}}
#- clusters/prod/apps.yaml
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {{name: apps, namespace: flux-system}}
spec: {{interval: 1m, prune: true, {}{spec}}}
{files}",
        own.iter().map(|field| format!("{field}, ")).collect::<String>()
    )
}

fn config_map(file: &str, name: &str) -> String {
    format!("#- {file}\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}, namespace: default}}\n")
}

/// The names of the ConfigMaps that the cluster gets.
fn applied(project: &str) -> Vec<String> {
    with_project(project, |project| {
        let target = project.targets.iter().find(|target| target.name == "prod").expect("the cluster is found");
        target.index.of_kind("", "ConfigMap").map(|object| object.written_name().to_owned()).collect()
    })
}

/// Asserts that linting says one thing for each of `expected`, which are parts of the lines. Notes do not count.
#[track_caller]
fn assert_says(project: &str, expected: &[&str]) {
    let report = check(project);
    let lines: Vec<&str> = report.lines().filter(|line| !line.starts_with("  ") && !line.contains(" Note[")).collect();
    let fits = lines.len() == expected.len() && lines.iter().zip(expected).all(|(line, part)| line.contains(part));
    assert!(fits, "expected {expected:?} in:\n{report}");
}
