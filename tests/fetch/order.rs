//! A source is found wherever and however late the cluster applies it.

use crate::project::{Project, layer, marker, release, release_of, repository, source};
use crate::server::{FLUX_LAYER, Server, archive, chart};

const UNKNOWN_VARIABLES: &str = "postBuild: {substituteFrom: [{kind: ConfigMap, name: from-terraform}]},";

/// A Kustomization that applies the directory `name` of this repository. `more` are fields of its spec.
fn own_layer(name: &str, more: &str) -> String {
    let text = layer(name, "GitRepository", name).replace(&format!("name: {name}}}"), "name: flux-system}");
    text.replace("prune:", &format!("{more} prune:"))
}

fn platform_source() -> String {
    source("OCIRepository", "platform", "url: 'oci://HOST/platform', insecure: true, ref: {tag: v1}")
}

/// A cluster of `objects`, and of a Kustomization whose source is [`platform_source`].
fn cluster(objects: &[String]) -> Project {
    let server = Server::start();
    let variables = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: platform-vars, namespace: flux-system}\n\
                     data: {VERSION: v7}\n";
    let files = [("deploy/map.yaml", &*marker("platform", "1")), ("deploy/vars.yaml", variables)];
    server.push("platform", "v1", FLUX_LAYER, &archive(&files));
    server.publish(&[chart("shop", "1.0.0")]);
    Project::cluster(&server.host, &[&[layer("platform", "OCIRepository", "./deploy")], objects].concat())
}

#[track_caller]
fn assert_renders(project: &Project, expected: &[&str]) {
    project.expect("fetch", &["fetched oci oci://HOST/platform", "status 0"]);
    let mut rendered = project.rendered();
    rendered.sort();
    assert_eq!(rendered, expected);
}

#[test]
fn from_a_sibling_with_or_without_unknown_variables() {
    for more in ["", UNKNOWN_VARIABLES] {
        let project = cluster(&[own_layer("sources", more)]);
        project.write("sources/all.yaml", &platform_source());
        assert_renders(&project, &["platform@1"]);
    }
}

#[test]
fn from_a_child_of_a_sibling() {
    let project = cluster(&[own_layer("infra", UNKNOWN_VARIABLES)]);
    project.write("infra/all.yaml", &own_layer("sources", UNKNOWN_VARIABLES));
    project.write("sources/all.yaml", &platform_source());
    assert_renders(&project, &["platform@1"]);
}

#[test]
fn even_if_this_repository_has_a_directory_of_the_same_name() {
    let project = cluster(&[own_layer("sources", UNKNOWN_VARIABLES)]);
    project.write(".git/config", "[remote \"origin\"]\n\turl = http://HOST/own\n");
    project.write("deploy/map.yaml", &marker("own", "1"));
    project.write("sources/all.yaml", &source("GitRepository", "other", "url: 'http://HOST/other', ref: {tag: v1}"));
    project.set(&[layer("other", "GitRepository", "./deploy"), own_layer("sources", UNKNOWN_VARIABLES)]);
    project.expect("fetch --dry-run", &["would fetch git http://HOST/other, tag v1"]);
}

#[test]
fn and_its_variables_reach_a_kustomization_that_waits_for_them() {
    let apps = own_layer("apps", &UNKNOWN_VARIABLES.replace("from-terraform", "platform-vars"));
    let project = cluster(&[apps, own_layer("sources", UNKNOWN_VARIABLES)]);
    project.write("sources/all.yaml", &platform_source());
    project.write("apps/map.yaml", &marker("app", "${VERSION}"));
    assert_renders(&project, &["app@v7", "platform@1"]);
}

#[test]
fn from_a_chart_for_a_kustomization_and_for_a_release() {
    let sources =
        release_of("sources", "chart: {spec: {chart: ./sources, sourceRef: {kind: GitRepository, name: flux-system}}}");
    let project = cluster(&[release("a", "shop", "1.x"), sources.clone()]);
    project.write("sources/Chart.yaml", "apiVersion: v2\nname: sources\nversion: 1.0.0\n");
    project.write("sources/templates/all.yaml", &[platform_source(), repository()].join("---\n"));
    assert_renders(&project, &["platform@1", "shop@1.0.0"]);

    project.set(&[release("a", "shop", "1.x"), sources]);
    assert_eq!(project.rendered(), ["shop@1.0.0"]);
}

#[test]
fn and_one_that_never_comes_is_unchecked() {
    let project = cluster(&[repository(), release("a", "shop", "1.x")]);
    project.expect("fetch", &["1 source: 1 fetched"]);
    project.expect("lint", &["1 unchecked"]);
    assert_eq!(project.rendered(), ["shop@1.0.0"]);
}
