//! Pins, drift, the cache and the vendor directory.

use std::fs;

use crate::project::{Project, marker, release, release_of, repository, source};
use crate::server::{CHART_LAYER, FLUX_LAYER, Server, archive, chart, chart_with, sum};
use crate::sources::artifact;

fn fetched() -> (Server, Project) {
    let server = Server::start();
    server.publish(&[chart("shop", "1.0.0")]);
    let project = Project::cluster(&server.host, &[repository(), release("a", "shop", "1.x")]);
    project.expect("fetch", &["status 0"]);
    (server, project)
}

#[test]
fn a_pin_lasts_until_the_request_changes_or_an_update_is_asked_for() {
    let (server, project) = fetched();
    let expected = format!(
        "# Written by `seaworthy fetch`.\nversion: 1\nsources:\n- kind: chart\n  url: http://HOST\n  name: shop\n  \
         select: version 1.x\n  version: 1.0.0\n  digest: sha256:{}\n",
        sum(&chart("shop", "1.0.0").2)
    );
    assert_eq!(project.read("seaworthy.lock"), expected);
    server.publish(&["1.0.0", "1.1.0", "2.0.0"].map(|version| chart("shop", version)));
    project.empty_cache();
    project.expect("lint", &["1 unchecked"]);
    project.expect("fetch --locked", &[": 1.0.0", "status 0"]);
    project.expect("fetch --update", &[": 1.1.0", "status 0"]);
    assert_eq!(project.rendered(), ["shop@1.1.0"]);

    project.set(&[repository(), release("a", "shop", "2.x")]);
    let before = project.read("seaworthy.lock");
    project.expect("fetch --locked", &["version 2.x: seaworthy.lock does not pin it", "status 1"]);
    assert_eq!(project.read("seaworthy.lock"), before);
    project.expect("fetch", &[": 2.0.0", "unpinned chart http://HOST/shop, version 1.x"]);

    project.set(&[repository()]);
    project.expect("fetch --locked", &["which nothing asks for", "status 1"]);
}

#[test]
fn content_that_changed_under_its_pin_is_refused() {
    let (server, project) = fetched();
    server.publish(&[chart_with("shop", "1.0.0", &[("top/README.md", "new")])]);
    project.empty_cache();
    project.expect("fetch", &["it has changed since it was pinned", "status 1"]);
    assert!(project.list("../cache").is_empty());
    project.expect("fetch --update", &["status 0"]);
}

#[test]
fn an_update_that_fails_keeps_the_pin() {
    let (server, project) = fetched();
    let before = project.read("seaworthy.lock");
    server.publish(&[]);
    project.expect("fetch --update", &["the repository has no chart `shop`", "status 1"]);
    assert_eq!(project.read("seaworthy.lock"), before);
}

#[test]
fn a_damaged_cache_is_repaired_from_the_pins() {
    let (server, project) = fetched();
    server.push("platform", "v1", FLUX_LAYER, &archive(&[("deploy/map.yaml", &marker("platform", "1"))]));
    project.set(&[repository(), release("a", "shop", "1.x"), artifact("platform")]);
    project.expect("fetch", &["status 0"]);
    server.push("platform", "v1", FLUX_LAYER, &archive(&[("deploy/map.yaml", &marker("platform", "2"))]));
    for entry in project.list("../cache") {
        fs::write(if entry.is_dir() { entry.join("deploy/map.yaml") } else { entry }, "").unwrap();
    }
    project.expect("lint", &["1 unchecked"]);
    project.expect("fetch --locked", &["2 fetched", "status 0"]);
    assert_eq!(project.rendered(), ["platform@1", "shop@1.0.0"]);
    assert_eq!(project.list("../cache").len(), 2);
}

#[test]
fn a_run_that_is_killed_leaves_the_lock_and_the_cache_sound() {
    let (server, project) = fetched();
    server.publish(&[chart("shop", "1.0.0"), chart("db", "1.0.0")]);
    let (sender, asked) = std::sync::mpsc::channel();
    server.route("/db-1.0.0.tgz", move |_| {
        sender.send(()).unwrap();
        loop {
            std::thread::park();
        }
    });
    project.set(&[repository(), release("a", "shop", "1.x"), release("b", "db", "1.x")]);
    let before = project.read("seaworthy.lock");
    let mut child = project.command(env!("CARGO_BIN_EXE_seaworthy")).arg("fetch").spawn().unwrap();
    asked.recv_timeout(std::time::Duration::from_secs(120)).unwrap();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(project.read("seaworthy.lock"), before);
    assert_eq!(project.rendered(), ["shop@1.0.0"]);
    server.publish(&[chart("db", "1.0.0")]);
    project.expect("fetch", &["1 fetched, 1 at hand", "status 0"]);
}

#[test]
fn a_vendor_directory_needs_no_cache_is_no_target_and_holds_only_what_is_pinned() {
    let server = Server::start();
    server.publish(&[chart("shop", "1.0.0")]);
    let files = [("deploy/map.yaml", &*marker("platform", "1")), ("unused/kustomization.yaml", "resources: [gone]")];
    server.push("platform", "v1", FLUX_LAYER, &archive(&files));
    let project = Project::cluster(&server.host, &[repository(), release("a", "shop", "1.x"), artifact("platform")]);
    project.expect("fetch --vendor third-party", &["2 fetched"]);
    project.expect("lint --vendor third-party", &["1 target,", "0 errors", "0 unchecked"]);
    project.expect("lint", &["1 target,", "2 unchecked"]);

    project.write(".seaworthy.yaml", "vendor: third-party\n");
    project.write("third-party/README.md", "");
    assert_eq!(project.rendered(), ["platform@1", "shop@1.0.0"]);
    project.set(&[repository(), release("a", "shop", "1.x")]);
    project.expect("fetch", &["1 at hand"]);
    assert_eq!(project.list("third-party").len(), 2);
    assert!(!project.path("../cache").exists());

    project.write(".seaworthy.yaml", "vendor: ../elsewhere\n");
    project.expect("fetch", &["lies outside the project", "status 2"]);
}

#[test]
fn a_broken_lock_is_named_and_the_rest_is_linted() {
    let (_server, project) = fetched();
    let sound = project.read("seaworthy.lock");
    for (broken, reason) in [
        (sound.replace("sha256:", "sha256:../../"), "64 hexadecimal digits"),
        (sound.replace("version: 1\n", "version: 2\n"), "format version 1, not 2"),
        (format!("<<<<<<< ours\n{sound}"), "seaworthy.lock:"),
    ] {
        project.write("seaworthy.lock", &broken);
        project.expect("lint", &["seaworthy.lock cannot be used", reason, "1 unchecked", "status 0"]);
        project.expect("fetch", &[reason, "status 2"]);
        project.expect("fetch --update", &["status 0"]);
        assert_eq!(project.read("seaworthy.lock"), sound);
    }
}

/// Version 0.1.0 wrote the fixture for this project, with each sort of pin and URLs that are not in their normal form.
#[test]
fn a_lock_of_the_first_release_still_matches_its_requests() {
    let server = Server::start();
    server.publish(&[chart("shop", "1.0.0")]);
    server.push_chart("db", "1.10.0", &[(CHART_LAYER, &chart("db", "1.10.0").2)]);
    server.put("/v2/db/tags/list", r#"{"tags": ["1.10.0"]}"#);
    server.push("platform", "v1", FLUX_LAYER, &archive(&[("deploy/map.yaml", &marker("platform", "1"))]));
    server.put("/%C3%A4%20b.yaml", marker("remote", "1"));
    let selector = |media_type: &str| format!("layerSelector: {{mediaType: {media_type}}}, insecure:");
    let db = format!("url: 'oci://HOST/db', {} true, ref: {{semver: 1.x, semverFilter: '\\d'}}", selector(CHART_LAYER));
    let objects = [
        source("HelmRepository", "charts", "url: 'http://ann:sesame@HOST/x/../'"),
        release("a", "shop", ">=1 <2"),
        source("OCIRepository", "db", &db),
        release_of("b", "chartRef: {kind: OCIRepository, name: db}"),
        artifact("platform").replace("insecure:", &selector(FLUX_LAYER)),
    ];
    let project = Project::cluster(&server.host, &objects);
    project.write("app/kustomization.yaml", "resources: ['http://HOST/ä b.yaml?token=t']\n");
    let lock = include_str!("first-release.lock");
    project.write("seaworthy.lock", lock);
    project.expect("fetch --locked", &["4 sources: 4 fetched", "status 0"]);
    project.expect("fetch", &["4 at hand", "status 0"]);
    assert_eq!(project.read("seaworthy.lock"), lock);
}

#[cfg(unix)]
#[test]
fn a_lock_that_is_a_link_stays_one_and_keeps_its_line_ends() {
    let (_server, project) = fetched();
    project.write("pins/real.lock", &project.read("seaworthy.lock").replace('\n', "\r\n"));
    fs::remove_file(project.path("seaworthy.lock")).unwrap();
    std::os::unix::fs::symlink("pins/real.lock", project.path("seaworthy.lock")).unwrap();
    project.set(&[repository(), release("a", "shop", "1.0.x")]);
    project.expect("fetch", &["1 fetched", "status 0"]);
    assert!(project.read("pins/real.lock").contains("select: version 1.0.x\r\n"));
}
