//! Charts, from each place that can name one.

use crate::project::{Project, application, release, release_of, repository, source};
use crate::server::{CHART_LAYER, Server, chart, chart_with, response};

#[test]
fn a_release_is_unchecked_until_its_chart_is_fetched_and_then_needs_no_server() {
    let server = Server::start();
    server.publish(&["1.2.0", "1.10.0", "1.11.0-rc.1", "2.0.0"].map(|version| chart("shop", version)));
    let project =
        Project::cluster(&server.host, &[repository(), release("a", "shop", "1.x"), release("b", "shop", "")]);
    project.expect("lint", &["2 unchecked", "run `seaworthy fetch`"]);
    project.expect("fetch --dry-run", &["would fetch chart http://HOST/shop, version 1.x (prod/apps.yaml:9)"]);
    assert!(
        server.requests().is_empty() && !project.path("seaworthy.lock").exists() && !project.path("../cache").exists()
    );

    let expected = "fetched chart http://HOST/shop: 2.0.0\nfetched chart http://HOST/shop, version 1.x: 1.10.0\n\
                    2 sources: 2 fetched, 0 at hand, 0 failed\nstatus 0\n";
    assert_eq!(project.run("fetch"), expected);
    let mut paths: Vec<String> = server.requests().into_iter().map(|request| request.path).collect();
    paths.sort();
    assert_eq!(paths, ["/index.yaml", "/shop-1.10.0.tgz", "/shop-2.0.0.tgz"]);

    assert_eq!(project.rendered(), ["shop@1.10.0", "shop@2.0.0"]);
    project.expect("lint", &["0 errors", "0 unchecked"]);
    project.expect("targets", &["prod"]);
    project.expect("fetch", &["0 fetched, 2 at hand"]);
    assert!(server.requests().is_empty());
}

#[test]
fn a_registry_is_asked_by_tag_range_and_digest() {
    let server = Server::start();
    let digests = ["1.0.0", "1.1.0+b", "1.2.0-rc.1", "1.2.0-test.1"]
        .map(|version| server.push("org/shop", &version.replace('+', "_"), CHART_LAYER, &chart("shop", version).2));
    let link = "link: </v2/org/shop/tags/list?last=1>; rel=\"next\"\r\n";
    server.route("/v2/org/shop/tags/list", move |_| response(200, link, br#"{"tags": ["1.0.0", "2024", "latest"]}"#));
    server.put("/v2/org/shop/tags/list?last=1", r#"{"tags": ["1.1.0_b", "1.2.0-rc.1", "1.2.0-test.1"]}"#);
    let by = |name: &str, reference: &str| {
        let spec = format!("url: 'oci://HOST/org/shop', insecure: true, ref: {{{reference}}}");
        let release = release_of(name, &format!("chartRef: {{kind: OCIRepository, name: {name}}}"));
        format!("{}---\n{release}", source("OCIRepository", name, &spec))
    };
    let objects = [
        source("HelmRepository", "charts", "type: oci, insecure: true, url: 'oci://HOST/org'"),
        release("a", "shop", ">=1"),
        by("b", "tag: 1.0.0"),
        by("c", "semver: '>=1.0.0-0', semverFilter: '-rc'"),
        by("d", &format!("tag: latest, digest: '{}'", digests[0])),
    ];
    let project = Project::cluster(&server.host, &objects);
    project.expect("fetch", &["4 fetched", "status 0"]);
    let by_digest = format!("shop@1.0.0+{}", &digests[0][7..19]);
    let by_tag = ["shop@1.0.0+abcdef012345", "shop@1.2.0-rc.1+abcdef012345"];
    assert_eq!(project.rendered(), ["shop@1.1.0+b", by_tag[0], by_tag[1], &by_digest]);
}

#[test]
fn a_registry_speaks_plain_http_only_when_that_is_asked_for() {
    let server = Server::start();
    server.push("shop", "1.0.0", CHART_LAYER, &chart("shop", "1.0.0").2);
    let project = Project::cluster(
        &server.host,
        &[application("a", "source: {repoURL: 'HOST', chart: shop, targetRevision: 1.0.0}")],
    );
    project.expect("fetch", &["cannot fetch chart oci://HOST/shop, version 1.0.0: https://HOST/v2/", "status 1"]);
    assert!(server.requests().is_empty());
    project.expect("fetch --plain-http", &["status 0"]);
    assert_eq!(project.rendered(), ["shop@1.0.0"]);
}

#[test]
fn helm_charts_entries_dependencies_and_the_references_of_schemas_are_followed() {
    let server = Server::start();
    let schema = format!(r#"{{"$ref": "http://{}/schemas/outer.json"}}"#, server.host);
    server.publish(&[
        chart("db", "1.0.0"),
        chart("db", "1.1.0"),
        chart_with("shop", "1.0.0", &[("top/values.schema.json", &schema)]),
    ]);
    server.put("/schemas/outer.json", r#"{"properties": {"replicas": {"$ref": "inner.json#/$defs/count"}}}"#);
    server.put("/schemas/inner.json", r#"{"$defs": {"count": {"type": "integer"}}}"#);
    let project = Project::new(&server.host);
    let entry =
        "helmCharts:\n- name: shop\n  repo: http://HOST\n  releaseName: a\n  valuesInline:\n    replicas: many\n";
    project.write("app/kustomization.yaml", entry);
    let dependency = "dependencies: [{name: db, version: 1.x, repository: '@team'}]\n";
    project.write("own/Chart.yaml", &format!("apiVersion: v2\nname: own\nversion: 1.0.0\n{dependency}"));
    project.write("own/Chart.lock", "dependencies: [{name: db, version: 1.0.0, repository: 'http://HOST'}]\n");
    project.expect("fetch", &["own/Chart.yaml:4", "add the repository `team`", "3 fetched", "status 1"]);
    project.write("../home/helm/repositories.yaml", "repositories: [{name: team, url: 'http://HOST'}]\n");
    project.expect("fetch", &["1 fetched, 3 at hand", "status 0"]);
    project.expect("render --target own", &["chart: db@1.0.0"]);
    project.expect("lint", &["settings/invalid-value", "app/kustomization.yaml:6", "1 error", "0 unchecked"]);
}

#[test]
fn a_chart_in_a_chart_directory_and_a_version_that_is_unknown_are_not_fetched() {
    let server = Server::start();
    let project =
        Project::cluster(&server.host, &[repository(), release("a", "shop", "1.x"), release("b", "db", "${DB}")]);
    project.write(".seaworthy.yaml", "charts: [shelf]\n");
    project.write("shelf/shop/Chart.yaml", "apiVersion: v2\nname: shop\nversion: 1.0.0\n");
    project.expect("fetch", &["0 sources", "status 0"]);
    assert!(server.requests().is_empty() && !project.path("seaworthy.lock").exists());
}

/// Flux's rule is `selectLayer` in internal/controller/ocirepository_controller.go of source-controller.
#[test]
fn an_oci_repository_gives_its_first_layer_unless_it_selects_another() {
    let server = Server::start();
    let provenance = "application/vnd.cncf.helm.chart.provenance.v1.prov";
    server.push_chart("shop", "1.0.0", &[(provenance, b"signature"), (CHART_LAYER, &chart("shop", "1.0.0").2)]);
    let objects = |more: &str| {
        let spec = format!("url: 'oci://HOST/shop', insecure: true, ref: {{tag: 1.0.0}}, {more}");
        [source("OCIRepository", "shop", &spec), release_of("a", "chartRef: {kind: OCIRepository, name: shop}")]
    };
    let refusal = ["Flux takes its first layer", "set `layerSelector.mediaType` to", "status 1"];
    let project = Project::cluster(&server.host, &objects(""));
    project.expect("fetch", &refusal);
    project.set(&objects("layerSelector: {mediaType: other}"));
    project.expect("fetch", &["no layer that fits", "status 1"]);
    project.set(&objects(&format!("layerSelector: {{mediaType: {CHART_LAYER}}}")));
    project.expect("fetch", &["1 fetched", "status 0"]);
    assert_eq!(project.rendered(), ["shop@1.0.0+abcdef012345"]);

    // The pin does not hide that the selector has gone.
    project.set(&objects(""));
    project.expect("lint", &["1 unchecked"]);
    project.expect("fetch", &refusal);

    // Through a HelmRepository, Flux pulls as Helm does.
    let repository = source("HelmRepository", "charts", "type: oci, insecure: true, url: 'oci://HOST'");
    project.set(&[repository, release("a", "shop", "1.0.0")]);
    project.expect("fetch", &["1 fetched", "status 0"]);
}

#[test]
fn a_helmfile_asks_for_the_charts_of_its_repositories_in_the_versions_of_its_lock() {
    let server = Server::start();
    server.publish(&["1.2.0", "1.10.0", "2.0.0"].map(|version| chart("shop", version)));
    let project = Project::new(&server.host);
    project.write(
        "helmfile.yaml",
        "repositories: [{name: own, url: 'http://HOST'}]\n\
         releases: [{name: a, chart: own/shop, version: 1.x}, {name: b, chart: own/shop, version: 2.x}]\n",
    );
    project.write("helmfile.lock", "dependencies: [{name: shop, version: 1.2.0}]\n");
    project.expect("lint", &["2 unchecked", "run `seaworthy fetch`"]);
    project.expect("fetch", &["2 fetched", "status 0"]);
    project.expect("render --target helmfile.yaml", &["shop@1.2.0", "shop@2.0.0"]);
    project.expect("lint", &["0 errors", "0 unchecked"]);
}
