//! Servers and archives that misbehave.

use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Barrier};

use crate::project::{Project, layer, marker, release, repository, source};
use crate::server::{FLUX_LAYER, Server, archive, chart, response, sum};
use crate::sources::artifact;

#[test]
fn each_failure_has_its_reason_and_the_rest_is_fetched() {
    let server = Server::start();
    let page = ("page", "1.0.0", b"<html>".to_vec());
    server.publish(&[chart("shop", "1.0.0"), chart("circle", "1.0.0"), chart("huge", "1.0.0"), page]);
    server.route("/circle-1.0.0.tgz", |_| response(302, "location: /circle-1.0.0.tgz\r\n", b""));
    server.route("/huge-1.0.0.tgz", |_| b"HTTP/1.1 200 OK\r\ncontent-length: 999999999999\r\n\r\n".to_vec());
    let mut objects = vec![repository(), release("a", "shop", "2.x"), release("b", "shop", "1.soon")];
    objects.extend(["shop", "shpo", "circle", "huge", "page"].map(|name| release(name, name, "")));
    let project = Project::cluster(&server.host, &objects);
    let reasons = [
        "error: prod/apps.yaml:9: cannot fetch chart http://HOST/shop, version 2.x: no version fits; it has 1.0.0",
        "`1.soon` is neither one of its versions nor a range",
        "no chart `shpo`; did you mean `shop`?",
        "redirects more than 10 times",
        "larger than 256 MiB",
        "the archive cannot be unpacked",
        "1 fetched, 0 at hand, 6 failed",
        "status 1",
    ];
    project.expect("fetch", &reasons);
    assert_eq!(project.rendered(), ["shop@1.0.0"]);
    assert_eq!(project.list("../cache").len(), 1);
}

#[test]
fn a_broken_index_or_response_is_named() {
    let server = Server::start();
    let project = Project::cluster(&server.host, &[repository(), release("a", "shop", "")]);
    for (answer, reason) in [
        (response(200, "", b"<html>"), "at line 1, it is not YAML or JSON that lists charts"),
        (response(200, "", b"{}"), "it has no `entries`"),
        (response(200, "", b"entries: [\xff"), "it is not YAML"),
        (response(200, "content-encoding: gzip\r\n", b"entries: {}"), "is not the index of a chart repository"),
        (response(200, "", b"entries: {shop: [null, {version: 1.0.0}]}"), "the index gives no URL"),
        (response(302, "location: ftp://127.0.0.1/\r\n", b""), "neither https:// nor http://"),
        (b"hello\r\n\r\n".to_vec(), "http://HOST/index.yaml: protocol"),
    ] {
        server.route("/index.yaml", move |_| answer.clone());
        project.expect("fetch", &[reason, "status 1"]);
    }
    server.route("/index.yaml", |_| {
        loop {
            std::thread::park();
        }
    });
    project.expect("fetch --timeout 1", &["does not answer in time", "status 1"]);
}

#[test]
fn a_busy_server_and_a_cut_body_are_tried_again() {
    let server = Server::start();
    let count = AtomicUsize::new(0);
    server.publish(&[chart("shop", "1.0.0")]);
    server.route("/shop-1.0.0.tgz", move |_| {
        match (count.fetch_add(1, Ordering::SeqCst), response(200, "", &chart("shop", "1.0.0").2)) {
            (0, _) => response(503, "retry-after: 0\r\n", b""),
            (1, whole) => whole[..whole.len() - 20].to_vec(),
            (_, whole) => whole,
        }
    });
    Project::cluster(&server.host, &[repository(), release("a", "shop", "")])
        .expect("fetch", &["1 fetched", "status 0"]);
    assert_eq!(server.requests().len(), 4);
}

#[test]
fn downloads_run_side_by_side() {
    let server = Server::start();
    let names = ["a", "b", "c"];
    server.publish(&names.map(|name| chart(name, "1.0.0")));
    // No chart is sent before all have been asked for.
    let all = Arc::new(Barrier::new(names.len()));
    server.guard(move |request| request.path.ends_with(".tgz").then(|| all.wait()).and(None));
    let objects: Vec<String> = names.iter().map(|name| release(name, name, "")).chain([repository()]).collect();
    Project::cluster(&server.host, &objects).expect("fetch", &["3 fetched"]);
    assert_eq!(server.requests().len(), 4);
}

#[test]
fn an_archive_stays_in_its_directory() {
    let server = Server::start();
    let project = Project::cluster(&server.host, &[artifact("platform")]);
    let outside = project.path("../outside");
    project.write("../outside/own.yaml", &marker("outside", "1"));
    for name in ["../../outside/new.yaml", &format!("{}/new.yaml", outside.display())] {
        server.push("platform", "v1", FLUX_LAYER, &archive(&[(name, "")]));
        project.expect("fetch", &["lies outside its directory", "status 1"]);
        assert!(project.list("../cache").is_empty());
    }
    let absolute = format!("-> {}", outside.display());
    let object = marker("platform", "1");
    let files = [
        ("door", "-> ../../outside"),
        ("door/new.yaml", ""),
        ("far", &absolute),
        ("deploy/up", "-> .."),
        ("deploy/own.yaml", "-> up/../../outside/own.yaml"),
        ("deploy/map.yaml", &object),
    ];
    server.push("platform", "v1", FLUX_LAYER, &archive(&files));
    project.expect("fetch", &["status 0"]);
    assert_eq!(project.list("../outside").len(), 1);
    let tree = &project.list("../cache")[0];
    assert!(
        tree.join("deploy/map.yaml").exists() && !tree.join("far").exists() && !tree.join("deploy/own.yaml").exists()
    );
}

#[test]
fn an_archive_cannot_unpack_without_bound() {
    let gzip = |bytes: &[u8]| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(bytes).and_then(|()| encoder.finish()).unwrap()
    };
    let header = |size: u64| {
        let mut header = tar::Header::new_gnu();
        header.set_path("top/Chart.yaml").unwrap();
        header.set_size(size);
        header.set_cksum();
        header.as_bytes().to_vec()
    };
    let server = Server::start();
    server.publish(&[("shop", "1.0.0", gzip(&header(101 << 20)))]);
    server.push("platform", "v1", FLUX_LAYER, &gzip(&header(2 << 30)));
    let project = Project::cluster(&server.host, &[repository(), release("a", "shop", ""), artifact("platform")]);
    project.expect("fetch", &["unpacks to more than 100 MiB", "unpacks to more than 1024 MiB", "2 failed"]);
}

#[test]
fn a_layer_is_held_against_its_digest() {
    let server = Server::start();
    let layer = archive(&[("deploy/map.yaml", "")]);
    server.push("platform", "v1", FLUX_LAYER, &layer);
    server.put(&format!("/v2/platform/blobs/sha256:{}", sum(&layer)), archive(&[]));
    Project::cluster(&server.host, &[artifact("platform")]).expect("fetch", &["has the digest", "status 1"]);
}

#[test]
fn git_is_not_run_for_a_url_that_is_an_option_a_program_or_a_path() {
    for url in ["--upload-pack=true:x", "ext::true", "file:///nowhere", "../nowhere", "ssh://-V/x"] {
        let objects =
            [source("GitRepository", "other", &format!("url: '{url}'")), layer("other", "GitRepository", "./deploy")];
        let mut project = Project::cluster("127.0.0.1:1", &objects);
        project.variables.push(("PATH", String::new()));
        project.expect("fetch", &["git is only run for a URL with one of the transports", "status 1"]);
    }
}
