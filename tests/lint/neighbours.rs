//! What one part of a repository, or a checkout beside it, gives to another.

use crate::common::project;
use crate::run;

const FLEET: &str = "\
#- fleet/.git/HEAD
ref: refs/heads/main
#- fleet/clusters/prod/sync.yaml
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: apps, namespace: flux-system}
spec: {url: 'https://example.com/apps', interval: 1m}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec: {path: web, interval: 1m, prune: true, sourceRef: {kind: GitRepository, name: apps}}
#- apps/web/a.yaml
{apiVersion: v1, kind: Namespace, metadata: {name: web}, colour: red}
";

fn lint(files: &str, directory: &str) -> String {
    run(&project(files).path().join(directory), "lint --notes --format json").out
}

fn with_source(directory: &str) -> String {
    format!("{FLEET}#- fleet/.seaworthy.yaml\nsources: {{GitRepository/apps: {directory}}}\n")
}

#[test]
fn a_source_can_be_a_checkout_beside_the_project() {
    let found = lint(&(with_source("../apps") + "#- apps/.git/HEAD\nref: refs/heads/main\n"), "fleet");
    assert!(found.contains("../apps/web/a.yaml") && found.contains("unknown field `colour`"), "{found}");
}

#[test]
fn nothing_else_outside_the_project_is_read() {
    let nested = "#- apps/inner/.git/HEAD\nx\n#- .hidden/.git/HEAD\nx\n#- .git/HEAD\nx\n";
    for directory in ["../apps", "../apps/inner", "../.hidden", "..", "../fleet/../apps"] {
        let found = lint(&(with_source(directory) + nested), "fleet");
        assert!(!found.contains("colour") && found.contains("nor in a git checkout beside it"), "{directory}: {found}");
    }
}

#[test]
fn a_dependency_is_found_among_the_charts_by_its_name_and_version() {
    let library = "#- base/Chart.yaml\n{apiVersion: v2, name: base, version: 1.2.0}\n\
        #- base/templates/a.yaml\n{apiVersion: v1, kind: Namespace, metadata: {name: a}, {{ .Values.field }}: {}}\n\
        #- base/values.yaml\nfield: spec\n#- web/values.yaml\nbase: {field: colour}\n";
    for (range, is_found) in [("1.2.0", true), ("^1", true), ("2.x", false), ("'*'", false)] {
        let dependency = format!("{{name: base, version: {range}, repository: 'oci://example.com/charts'}}");
        let chart =
            format!("#- web/Chart.yaml\n{{apiVersion: v2, name: web, version: 1.0.0, dependencies: [{dependency}]}}\n");
        let found = lint(&format!("{library}{chart}"), ".");
        assert_eq!(found.contains("unknown field `colour`"), is_found, "{range}: {found}");
    }
}

#[test]
fn samples_are_checked_against_the_crds_of_a_chart() {
    let files = "#- chart/Chart.yaml\n{apiVersion: v2, name: operator, version: 1.0.0}\n#- chart/crds/a.yaml\n\
        apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: ships.example.com}\n\
        spec: {group: example.com, scope: Namespaced, names: {kind: Ship, plural: ships}, versions: [{name: v1, served: true, \
        storage: true, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {masts: {type: integer}}}}}}}]}\n\
        #- config/samples/a.yaml\n{apiVersion: example.com/v1, kind: Ship, metadata: {name: a}, spec: {mast: 2}}\n";
    let found = lint(files, ".");
    assert!(found.contains("unknown field `mast`"), "{found}");
}
