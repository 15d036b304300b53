//! `lint --fetch` and `diff --fetch`, as they meet the pull requests of a bot.

use crate::project::{Project, release, release_of, repository, source};
use crate::server::{CHART_LAYER, Server, chart, chart_with, response};

const DEPLOYMENT: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: {{ .Values.replicas }}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: 'web:{{ .Chart.Version }}'}]}
";

/// 1.1.0 renames a value, and 2.0.0 changes the selector.
fn shop() -> Server {
    let server = Server::start();
    let version = |version, template: &str| chart_with("shop", version, &[("top/templates/web.yaml", template)]);
    server.publish(&[
        version("1.0.0", DEPLOYMENT),
        version("1.1.0", &DEPLOYMENT.replace(".Values.replicas", ".Values.replicaCount | default 1")),
        version("2.0.0", &DEPLOYMENT.replace("app: web", "app: shop")),
    ]);
    server
}

fn at(version: &str) -> [String; 2] {
    [repository(), release("shop", "shop", version).replace("interval: 1h,", "interval: 1h, values: {replicas: 3},")]
}

#[test]
fn a_bump_is_checked_against_the_new_chart_and_the_lock_stays() {
    let server = shop();
    let project = Project::cluster(&server.host, &at("1.0.0"));
    project.expect("fetch", &["1 fetched"]);
    let lock = project.read("seaworthy.lock");
    project.set(&at("1.1.0"));
    server.requests();
    project.expect("lint", &["1 unchecked", "`seaworthy fetch`", "status 0"]);
    assert!(server.requests().is_empty());

    let checked = ["no template of the chart shop reads `replicas`", "0 unchecked"];
    project.expect("lint --fetch", &checked);
    assert_eq!(project.read("seaworthy.lock"), lock);
    server.requests();
    project.expect("lint --fetch", &checked);
    assert!(server.requests().is_empty(), "a fixed version is asked for once");
}

#[test]
fn a_version_that_does_not_exist_is_an_error_and_a_server_that_refuses_is_unchecked() {
    let server = shop();
    let project = Project::cluster(&server.host, &at("9.9.9"));
    let parts = [
        "error[build/missing-version]",
        "version 9.9.9 does not exist",
        "2.0.0, 1.1.0, 1.0.0",
        "prod/apps.yaml:",
        "status 1",
    ];
    project.expect("lint --fetch", &parts);
    assert!(!project.path("seaworthy.lock").exists());
    for status in [403, 404] {
        server.guard(move |_| Some(response(status, "", b"")));
        let parts = ["HelmRelease flux-system/shop: cannot fetch chart http://HOST/shop", "0 errors", "status 0"];
        let printed = project.expect("lint --fetch --unchecked", &parts);
        assert!(printed.contains(&format!("answers {status}")) && !printed.contains("would download"), "{printed}");
    }
}

#[test]
fn a_registry_must_prove_that_a_tag_is_missing() {
    let server = Server::start();
    let oci = source("OCIRepository", "shop", "url: 'oci://HOST/shop', insecure: true, ref: {tag: 1.0.1}");
    let project =
        Project::cluster(&server.host, &[oci, release_of("shop", "chartRef: {kind: OCIRepository, name: shop}")]);
    project.expect("lint --fetch", &["1 unchecked", "status 0"]);
    server.route("/v2/shop/manifests/1.0.1", |_| response(404, "", br#"{"errors": [{"code": "MANIFEST_UNKNOWN"}]}"#));
    project.expect("lint --fetch", &["error[build/missing-version]", "status 1"]);
    server.put("/v2/shop/tags/list", r#"{"tags": ["1.0.0"]}"#);
    project.expect("lint --fetch", &["the registry has no tag `1.0.1`", "status 1"]);
    server.push("shop", "1.0.1", CHART_LAYER, &chart("shop", "1.0.1").2);
    project.expect("lint --fetch", &["0 unchecked", "status 0"]);
}

#[test]
fn a_range_that_has_moved_is_said_and_its_pin_is_obeyed() {
    let server = Server::start();
    server.publish(&[chart("shop", "1.0.0")]);
    let project = Project::cluster(&server.host, &[repository(), release("shop", "shop", "1.x")]);
    project.expect("fetch", &["1 fetched"]);
    project.expect("lint --fetch", &["0 warnings", "0 unchecked"]);
    server.publish(&[
        chart("shop", "1.0.0"),
        chart_with("shop", "1.1.0", &[("top/templates/a.yaml", "{{ fail \"no\" }}")]),
    ]);
    project.empty_cache();
    project.expect(
        "lint --fetch",
        &["warning[build/stale-pin]", "is 1.1.0 by now, and seaworthy.lock pins 1.0.0", "status 0"],
    );
    // The deployer still finds a version, though the pinned one is gone.
    server.publish(&[chart("shop", "1.1.0")]);
    project.empty_cache();
    project.expect("lint --fetch", &["1 unchecked", "status 0"]);
}

#[test]
fn a_mirror_is_asked_in_place_of_the_source_and_speaks_for_no_other_project() {
    let (source, mirror) = (Server::start(), shop());
    let project = Project::cluster(&source.host, &at("1.0.0"));
    project.write(".seaworthy.yaml", &format!("mirrors: {{'HOST': '{}'}}", mirror.host));
    project.expect("lint --fetch", &["0 unchecked", "status 0"]);
    assert!(source.requests().is_empty());
    project.expect("fetch", &["1 fetched"]);
    assert!(project.read("seaworthy.lock").contains("url: http://HOST\n"));

    std::fs::remove_file(project.path("seaworthy.lock")).unwrap();
    project.write(".seaworthy.yaml", "");
    project.expect("lint --fetch", &["1 unchecked"]);
}

#[test]
fn init_names_a_catalog_and_fetching_gives_the_schemas() {
    let server = Server::start();
    let queue = "{apiVersion: example.com/v1, kind: Queue, metadata: {name: a, namespace: default}, spec: {size: big, newer: 1}}\n";
    let project = Project::cluster(&server.host, &[queue.to_owned()]);
    std::fs::remove_file(project.path(".seaworthy.yaml")).unwrap();
    project.expect("init", &["`seaworthy fetch` downloads the schemas", "status 0"]);
    let config = project.read(".seaworthy.yaml");
    assert!(config.contains("# kubernetes: \"1.") && config.contains("# flux: \"2."), "{config}");
    let (catalog, commit) =
        config.lines().find_map(|line| line.strip_prefix("    url: ")).unwrap().rsplit_once('/').unwrap();
    assert_eq!(commit.len(), 40);
    project.write(".seaworthy.yaml", &format!("{config}mirrors: {{'{catalog}': 'http://HOST'}}\n"));
    let schema =
        r#"{"properties": {"spec": {"additionalProperties": false, "properties": {"size": {"type": "integer"}}}}}"#;
    server.put(&format!("/{commit}/example.com/queue_v1.json"), schema);

    // The cluster's operator may be newer than the catalog.
    let parts = ["spec.size must be an integer", "warning[schema/unknown-field]", "0 unchecked"];
    project.expect("lint --fetch", &parts);
    assert!(!project.path(".seaworthy").exists());
    project.expect("fetch", &["1 schema: 1 fetched"]);
    project.expect("lint", &parts);
}

#[test]
#[ignore = "needs git"]
fn both_revisions_are_fetched() {
    let server = shop();
    let mut project = Project::cluster(&server.host, &at("1.0.0"));
    // Some CI services can only keep a cache that lies in the project.
    project.variables.push(("SEAWORTHY_CACHE", project.path(".cache").display().to_string()));
    for arguments in ["init -q", "add .", "-c user.name=a -c user.email=a@example.com commit -qm a"] {
        assert!(project.command("git").args(arguments.split(' ')).status().unwrap().success());
    }
    project.set(&at("1.1.0"));
    project.expect("diff HEAD", &["not compared: HelmRelease flux-system/shop"]);
    let printed = project.expect("diff HEAD --fetch", &["web:1.0.0 -> web:1.1.0", "spec.replicas: 3 -> 1", "status 0"]);
    assert!(printed.starts_with("upgrades\n  ~ HelmRelease flux-system/shop: chart shop 1.0.0 -> 1.1.0, in prod\n      - no longer reads `replicas`"), "{printed}");

    project.set(&at("2.0.0"));
    project.expect("lint --fetch", &["status 0"]);
    project.expect(
        "lint --fetch --since HEAD",
        &["error[schema/refused-update]", "`spec.selector`", "prod/apps.yaml:", "status 1"],
    );
    project.set(&at("9.9.9"));
    project.expect("lint --fetch --since HEAD", &["error[build/missing-version]", "status 1"]);
    project.expect("diff HEAD --fetch", &["not compared", "no version fits"]);
}
