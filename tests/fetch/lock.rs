//! Pins, drift, the cache and the vendor folder.

use std::fs;

use crate::project::{Project, marker, release, repository};
use crate::server::{FLUX_LAYER, Server, archive, chart, chart_with, sum};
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
        "# Written by `seaworthy fetch`.\nversion: 1\nsources:\n  - kind: chart\n    url: \"http://HOST\"\n    name: \"shop\"\n    \
         select: \"version 1.x\"\n    version: \"1.0.0\"\n    digest: \"sha256:{}\"\n",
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
fn a_vendor_folder_needs_no_cache_is_no_target_and_holds_only_what_is_pinned() {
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
