//! Which server gets which credential, and proxies.

use crate::project::{Project, release, repository, source};
use crate::server::{CHART_LAYER, Server, chart, response};

/// `ann:sesame`.
const BASIC: &str = "Basic YW5uOnNlc2FtZQ==";

fn locked_repository() -> Server {
    let server = Server::start();
    server.publish(&[chart("shop", "1.0.0")]);
    server.guard(|request| (request.authorization != BASIC).then(|| response(401, "", b"")));
    server
}

#[test]
fn a_repository_gets_its_login_and_no_other_server_does() {
    let server = locked_repository();
    let other = Server::start();
    other.publish(&[chart("shop", "1.0.0"), chart("db", "1.0.0")]);
    let index = format!(
        "entries:\n  shop: [{{version: 1.0.0, urls: [moved]}}]\n  db: [{{version: 1.0.0, urls: ['http://{}/db-1.0.0.tgz']}}]",
        other.host
    );
    server.put("/index.yaml", index);
    let location = format!("location: http://{}/shop-1.0.0.tgz\r\n", other.host);
    server.route("/moved", move |_| response(302, &location, b""));
    let project = Project::cluster(&server.host, &[repository(), release("a", "shop", ""), release("b", "db", "")]);
    project.expect("fetch", &["answers 401 Unauthorized; log in with", "status 1"]);
    let known = "repositories: [{name: team, url: 'http://HOST/', username: ann, password: sesame}]\n";
    project.write("../home/helm/repositories.yaml", known);
    project.expect("fetch", &["2 fetched", "status 0"]);
    assert_eq!(other.requests().iter().map(|request| &request.authorization).collect::<Vec<_>>(), ["", ""]);
}

#[test]
fn a_credential_in_a_url_is_used_and_never_repeated() {
    let server = locked_repository();
    server.put("/all.yaml?token=sesame", "");
    let objects = [source("HelmRepository", "charts", "url: 'http://ann:sesame@HOST'"), release("a", "shop", "")];
    let project = Project::cluster(&server.host, &objects);
    let entries =
        "resources: ['http://ann:sesame@HOST/all.yaml?token=sesame', 'http://ann:sesame@HOST/gone.yaml?token=sesame']";
    project.write("app/kustomization.yaml", entries);
    let printed =
        project.expect("fetch", &["2 fetched, 0 at hand, 1 failed"]) + &project.expect("lint", &["1 unchecked"]);
    assert!(!(printed.clone() + &project.read("seaworthy.lock")).contains("sesame"), "{printed}");
}

/// A registry that takes only the token which its token service gives to `ann`, and keeps its blobs elsewhere.
fn locked_registry() -> (Project, Server) {
    let registry = Server::start();
    let tokens = Server::start();
    let blobs = Server::start();
    for server in [&registry, &blobs] {
        server.push("shop", "1.0.0", CHART_LAYER, &chart("shop", "1.0.0").2);
    }
    tokens.route("/token?service=test&scope=repository%3Ashop%3Apull", |request| {
        response(if request.authorization == BASIC { 200 } else { 403 }, "", br#"{"token": "granted"}"#)
    });
    tokens.route("/token", |request| {
        let is_known = request.body.starts_with("grant_type=refresh_token&refresh_token=open+sesame&");
        response(if is_known { 200 } else { 403 }, "", br#"{"access_token": "granted"}"#)
    });
    let challenge = format!("www-authenticate: Bearer realm=\"http://{}/token\",service=\"test\"\r\n", tokens.host);
    let elsewhere = blobs.host.clone();
    registry.guard(move |request| match request.authorization == "Bearer granted" {
        false => Some(response(401, &challenge, b"")),
        true => request
            .path
            .contains("/blobs/")
            .then(|| response(307, &format!("location: http://{elsewhere}{}\r\n", request.path), b"")),
    });
    let objects = [
        source("HelmRepository", "charts", "type: oci, insecure: true, url: 'oci://HOST'"),
        release("a", "shop", "1.0.0"),
    ];
    (Project::cluster(&registry.host, &objects), blobs)
}

#[test]
fn a_registry_takes_the_login_of_docker_or_helm() {
    let (project, blobs) = locked_registry();
    let config = |host: &str| format!(r#"{{"auths": {{"{host}": {{"auth": "{}"}}}}}}"#, &BASIC[6..]);
    project.write("../home/docker/config.json", &config("127.0.0.1:1"));
    project.expect("fetch", &["answers 403", "status 1"]);
    project.write("../home/docker/config.json", &config("https://HOST/v1/"));
    project.expect("fetch", &["status 0"]);
    project.write("../home/docker/config.json", "{sesame");
    project.write("../home/helm/registry/config.json", &config("HOST"));
    assert!(!project.expect("fetch --update", &["config.json cannot be read", "status 0"]).contains("sesame"));
    assert_eq!(blobs.requests().iter().map(|request| &request.authorization).collect::<Vec<_>>(), ["", ""]);
}

#[test]
fn a_registry_takes_an_identity_token() {
    let (project, _blobs) = locked_registry();
    project.write("../home/docker/config.json", r#"{"auths": {"HOST": {"identitytoken": "open sesame"}}}"#);
    project.expect("fetch", &["1 fetched", "status 0"]);
}

#[cfg(unix)]
#[test]
#[ignore = "needs sh"]
fn a_registry_takes_the_login_of_a_credential_helper() {
    use std::os::unix::fs::PermissionsExt;
    let (mut project, _blobs) = locked_registry();
    let helper = "#!/bin/sh\nread server\n[ \"$1 $server\" = 'get HOST' ] && echo '{\"Username\": \"ann\", \"Secret\": \"sesame\"}'\n";
    project.write("../bin/docker-credential-test", helper);
    std::fs::set_permissions(project.path("../bin/docker-credential-test"), PermissionsExt::from_mode(0o755)).unwrap();
    project.variables.push(("PATH", project.path("../bin").display().to_string()));
    project.write("../home/docker/config.json", r#"{"credHelpers": {"HOST": "test"}}"#);
    project.expect("fetch", &["1 fetched", "status 0"]);
}

#[test]
fn all_proxy_is_used_where_no_other_proxy_is_set() {
    let proxy = Server::start();
    proxy.publish(&[chart("shop", "1.0.0")]);
    let mut project = Project::cluster("charts.test", &[repository(), release("a", "shop", "")]);
    project.variables.push(("ALL_PROXY", format!("socks5://{}", proxy.host)));
    project.expect("fetch", &["1 fetched", "status 0"]);
    project.variables.push(("HTTP_PROXY", "ftp://ann:sesame@127.0.0.1:1".to_owned()));
    let printed = project.expect("fetch --update", &["HTTP_PROXY is not the URL of an HTTP or SOCKS proxy"]);
    assert!(!printed.contains("sesame"));
}
