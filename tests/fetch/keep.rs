//! A pin or a vendored file is dropped only after a complete reading of the project.

use std::fs;

use crate::project::{Project, application, layer, marker, release, repository, source};
use crate::server::{FLUX_LAYER, Server, archive, chart};
use crate::sources::artifact;

/// A project that has pinned and vendored version 1.0.0 of `shop`.
fn vendored() -> (Server, Project) {
    let server = Server::start();
    server.publish(&[chart("shop", "1.0.0"), chart("shop", "2.0.0"), chart("db", "1.0.0")]);
    let project = Project::cluster(&server.host, &[repository(), release("a", "shop", "1.x")]);
    project.write(".seaworthy.yaml", "vendor: vendored\n");
    project.expect("fetch", &["1 fetched", "status 0"]);
    (server, project)
}

/// Runs `fetch` in every way that could drop a pin, and expects `reason` for keeping the one of `shop`.
#[track_caller]
fn assert_kept(project: &Project, reason: &str) {
    let lock = project.read("seaworthy.lock");
    let files = project.list("vendored");
    let warning = format!("warning: kept the pin of chart http://HOST/shop, version 1.x: {reason}");
    for arguments in ["fetch", "fetch prod", "fetch --update", "fetch --locked", "fetch --dry-run"] {
        let printed = project.expect(arguments, &[&warning]);
        assert!(!printed.contains("unpin") && !printed.contains("nothing asks for"), "{printed}");
        assert!(lock.lines().all(|line| project.read("seaworthy.lock").contains(line)), "{arguments}");
        assert!(files.iter().all(|file| file.exists()), "{arguments}");
    }
}

#[test]
fn a_typo_in_a_release_loses_nothing() {
    for (right, wrong, reason) in [
        ("version: '1.x'", "version: '1.x", "prod/apps.yaml:"),
        ("version: '1.x'", "verison: '1.x'", "prod/apps.yaml:9 has an error"),
        ("version: '1.x'", "version: '${SHOP}'", "prod/apps.yaml:9 could not be rendered"),
        ("name: charts}", "name: chrats}", "prod/apps.yaml:9 could not be rendered"),
        ("chart: shop", "chart: shpo", "a source that was not fetched"),
        ("kind: HelmRelease", "kind: HelmRelase", "prod/apps.yaml:"),
        ("helm.toolkit.fluxcd.io", "helm.toolkit.flux.io", "prod/apps.yaml:9 still names it"),
        ("apiVersion: helm", "apiVerson: helm", "prod/apps.yaml:"),
    ] {
        let (_server, project) = vendored();
        project.write("prod/apps.yaml", &project.read("prod/apps.yaml").replace(right, wrong));
        assert_kept(&project, reason);
    }
}

#[test]
fn a_part_that_is_not_rendered_may_need_any_pin() {
    let own = |path: &str| layer("more", "GitRepository", path).replace("name: more}", "name: flux-system}");
    let resource_set = "apiVersion: fluxcd.controlplane.io/v1\nkind: ResourceSet\nmetadata: {name: a, namespace: a}\n\
        spec: {inputsFrom: [{name: elsewhere}]}\n";
    let failing_chart = "chart: {spec: {chart: ./own, sourceRef: {kind: GitRepository, name: flux-system}}}";
    for (object, reason) in [
        (own("./prod/gone"), "prod/apps.yaml:9 has an error"),
        (own("'./${STAGE}'"), "prod/apps.yaml:9 could not be rendered"),
        (resource_set.to_owned(), "prod/apps.yaml:"),
        (artifact("absent"), "a source that was not fetched"),
        (crate::project::release_of("b", failing_chart), "own/templates/a.yaml:1 has an error"),
    ] {
        let (_server, project) = vendored();
        if object.contains("./own") {
            project.write("own/Chart.yaml", "apiVersion: v2\nname: own\nversion: 1.0.0\n");
            project.write("own/templates/a.yaml", "{{ nothing }}\n");
        }
        project.set(&[repository(), object]);
        assert_kept(&project, reason);
    }
}

#[test]
fn a_broken_terraform_file_keeps_the_pins_that_it_names() {
    let (_server, project) = vendored();
    project.set(&[repository()]);
    project.write("main.tf", "resource \"helm_release\" \"a\" {\n  chart = \"shop\n}\n");
    assert_kept(&project, "main.tf:1 still names it");
}

#[test]
fn a_release_with_unknown_values_may_need_any_pin() {
    let (_server, project) = vendored();
    let db = release("b", "db", "1.x").replace("interval: 1h,", "interval: 1h, valuesFrom: [{kind: Secret, name: s}],");
    project.set(&[repository(), release("a", "shop", "1.x"), db.clone()]);
    project.expect("fetch", &["status 0"]);
    project.set(&[repository(), db]);
    project.expect("fetch", &["kept the pin", "a release in the target prod has values that are not known"]);
}

#[test]
fn an_unreadable_file_or_an_empty_checkout_loses_nothing() {
    let (_server, project) = vendored();
    fs::write(project.path("prod/apps.yaml"), b"apiVersion: v1\nkind: \xff\n").unwrap();
    assert_kept(&project, "prod/apps.yaml:2 has an error");

    fs::remove_file(project.path("prod/apps.yaml")).unwrap();
    fs::remove_file(project.path("prod/sync.yaml")).unwrap();
    assert_kept(&project, "no target was found");
}

#[test]
fn a_misspelt_revision_of_an_application_keeps_its_pin() {
    let (_server, project) = vendored();
    let shop = application("a", "source: {repoURL: 'http://HOST', chart: shop, targetRevision: 1.x}");
    project.set(&[shop.replace("targetRevision", "targetRevison")]);
    assert_kept(&project, "prod/apps.yaml:4");
}

#[test]
fn a_chart_that_a_flag_hides_keeps_the_pins_of_its_dependencies() {
    let (_server, project) = vendored();
    project.set(&[]);
    let dependency = "dependencies: [{name: shop, version: 1.x, repository: 'http://HOST'}]\n";
    project.write("charts/own/Chart.yaml", &format!("apiVersion: v2\nname: own\nversion: 1.0.0\n{dependency}"));
    project.expect("fetch --charts charts", &["kept the pin", "charts/own/Chart.yaml:4 still names it"]);
    project.expect("fetch", &["1 at hand"]);
}

#[test]
fn what_was_kept_goes_once_the_project_is_read_whole() {
    let (server, project) = vendored();
    server.publish(&[chart("shop", "1.1.0"), chart("shop", "2.0.0")]);
    project.write("other/broken.yaml", "apiVersion: v1\nkind: [\n");
    project.expect("fetch --update", &[": 1.1.0", "warning: kept vendored/sha256-", "other/broken.yaml:"]);
    project.set(&[repository(), release("a", "shop", "2.x")]);
    project.expect("fetch", &[": 2.0.0", "kept the pin"]);
    assert_eq!(project.list("vendored").len(), 3);

    fs::remove_file(project.path("other/broken.yaml")).unwrap();
    project.expect("fetch", &["unpinned chart http://HOST/shop, version 1.x", "removed vendored/sha256-"]);
    assert_eq!(project.list("vendored").len(), 1);
    assert_eq!(project.rendered(), ["shop@2.0.0"]);
}

#[test]
fn a_source_that_moved_or_has_a_new_tag_is_unpinned() {
    let (server, project) = vendored();
    let mirror = Server::start();
    mirror.publish(&[chart("shop", "1.0.0")]);
    let moved = source("HelmRepository", "charts", &format!("url: 'http://{}'", mirror.host));
    for tag in ["v1", "v2"] {
        server.push("platform", tag, FLUX_LAYER, &archive(&[("deploy/map.yaml", &marker("platform", tag))]));
    }
    project.set(&[moved.clone(), release("a", "shop", "1.x"), artifact("platform")]);
    project.expect("fetch", &["unpinned chart http://HOST/shop"]);
    project.set(&[moved, release("a", "shop", "1.x"), artifact("platform").replace("tag: v1", "tag: v2")]);
    project.expect("fetch", &["unpinned oci oci://HOST/platform, tag v1"]);
    assert_eq!(project.list("vendored").len(), 2);
}

#[test]
fn a_broken_or_missing_lock_costs_no_file_while_the_project_is_broken() {
    let (_server, project) = vendored();
    let conflict = format!("<<<<<<< ours\n{}", project.read("seaworthy.lock"));
    project.write("seaworthy.lock", &conflict);
    project.write("prod/apps.yaml", &format!("<<<<<<< ours\n{}", project.read("prod/apps.yaml")));
    project.expect("fetch --update", &["kept the broken seaworthy.lock: prod/apps.yaml:", "status 2"]);
    assert_eq!(project.read("seaworthy.lock"), conflict);

    fs::remove_file(project.path("seaworthy.lock")).unwrap();
    project.expect("fetch", &["warning: kept vendored/sha256-"]);
    assert_eq!(project.list("vendored").len(), 1);
}

#[test]
fn a_file_that_an_inner_project_pins_stays() {
    let (_server, project) = vendored();
    project.write("team/seaworthy.lock", &project.read("seaworthy.lock"));
    project.set(&[repository()]);
    project.expect("fetch", &["unpinned chart"]);
    assert_eq!(project.list("vendored").len(), 1);
}
