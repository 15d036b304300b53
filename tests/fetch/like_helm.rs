//! What `helm pull` gets from a server, `fetch` gets, and what Helm refuses for safety, `fetch` refuses.
//!
//! Each case holds the answer of Helm 4.2.0. A test that is ignored by default runs Helm against the same server.

use std::fs;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;

use crate::project::{Project, release, source};
use crate::server::{CHART_LAYER, Server, chart, response};
use crate::tls;

struct Case {
    /// It asks for version 1.0.0 of the chart `shop`.
    project: Project,
    /// What follows `helm pull`.
    helm_arguments: String,
    /// None if Helm pulls the chart. Otherwise a part of Helm's message, and a part of ours.
    refusal: Option<(&'static str, &'static str)>,
}

impl Case {
    fn repository(url: &str) -> Case {
        let objects = [source("HelmRepository", "charts", &format!("url: '{url}'")), release("a", "shop", "1.0.0")];
        let project = Project::cluster("127.0.0.1:1", &objects);
        Case { project, helm_arguments: format!("shop --repo {url}"), refusal: None }
    }

    fn with_variable(mut self, name: &'static str, value: String) -> Case {
        self.project.variables.push((name, value));
        self
    }

    fn refused(self, by_helm: &'static str, by_us: &'static str) -> Case {
        Case { refusal: Some((by_helm, by_us)), ..self }
    }

    fn check_fetch(&self) {
        match self.refusal {
            Some((_, message)) => drop(self.project.expect("fetch", &[message, "0 fetched", "status 1"])),
            None => {
                self.project.expect("fetch", &["1 fetched", "status 0"]);
                assert_eq!(self.project.rendered(), ["shop@1.0.0"]);
            }
        }
    }

    fn check_helm(&self) {
        if self.helm_arguments.starts_with("team/") {
            assert!(self.project.command("helm").args(["repo", "update"]).output().unwrap().status.success());
        }
        let mut command = self.project.command("helm");
        let output =
            command.args(["pull", "--version", "1.0.0"]).args(self.helm_arguments.split(' ')).output().unwrap();
        let complaint = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.success(), self.refusal.is_none(), "{complaint}");
        match self.refusal {
            Some((message, _)) => assert!(complaint.contains(message), "{complaint}"),
            None => assert_eq!(fs::read(self.project.path("shop-1.0.0.tgz")).unwrap(), chart("shop", "1.0.0").2),
        }
    }
}

/// Makes two tests of each function that gives a [`Case`].
macro_rules! cases {
    ($($name:ident),* $(,)?) => {$(
        mod $name {
            #[test]
            fn fetch() {
                super::$name().check_fetch();
            }

            #[test]
            #[ignore = "needs helm"]
            fn helm() {
                super::$name().check_helm();
            }
        }
    )*};
}

cases![
    stale_digest,
    accept_header,
    query_of_the_repository,
    large_index,
    json_index_with_a_surrogate_pair,
    busy_five_times,
    busy_six_times,
    http_proxy,
    socks_proxy,
    no_proxy_for_loopback,
    no_proxy_for_localhost,
    self_signed_in_ssl_cert_file,
    self_signed_in_ca_file,
    issued_by_a_root,
    issued_and_itself_a_root,
    self_signed_and_not_trusted,
    self_signed_and_expired,
    self_signed_for_another_name,
    self_signed_for_clients,
    self_signed_with_an_unknown_extension,
    self_signed_without_its_key,
    verification_skipped,
    client_certificate,
];

fn with_shop(server: Server) -> Server {
    server.publish(&[chart("shop", "1.0.0")]);
    server
}

fn plain(server: &Server) -> Case {
    Case::repository(&format!("http://{}", server.host))
}

fn index_with(more: &str) -> String {
    format!("apiVersion: v1\nentries:\n  shop:\n  - {{name: shop, version: 1.0.0, urls: [shop-1.0.0.tgz]}}\n{more}")
}

fn stale_digest() -> Case {
    let server = with_shop(Server::start());
    server.put("/index.yaml", index_with("").replace("urls:", &format!("digest: {}, urls:", "ab".repeat(32))));
    plain(&server)
}

fn accept_header() -> Case {
    let server = with_shop(Server::start());
    server.guard(|request| {
        let gets_description = request.path.ends_with(".tgz") && !request.accept.contains("application/octet-stream");
        gets_description.then(|| response(200, "", br#"{"size": 1}"#))
    });
    plain(&server)
}

fn query_of_the_repository() -> Case {
    let server = with_shop(Server::start());
    server.put("/index.yaml", index_with("").replace("shop-1.0.0.tgz", "'shop-1.0.0.tgz?own=1'"));
    server.guard(|request| (!request.path.ends_with("?token=t")).then(|| response(403, "", b"")));
    Case::repository(&format!("http://{}?token=t", server.host))
}

/// It has more than 2 million nodes, the limit for the project's own files.
fn large_index() -> Case {
    let server = with_shop(Server::start());
    let entry = format!("  - {{name: other, version: 1.0.0, keywords: [{}]}}\n", ["a"; 100].join(", "));
    server.put("/index.yaml", index_with(&format!("  other:\n{}", entry.repeat(20_000))));
    plain(&server)
}

fn json_index_with_a_surrogate_pair() -> Case {
    let server = with_shop(Server::start());
    let entry = json!({"name": "shop", "version": "1.0.0", "urls": ["shop-1.0.0.tgz"], "description": "SMILE"});
    let index = json!({"apiVersion": "v1", "entries": {"shop": [entry]}}).to_string();
    server.put("/index.yaml", index.replace("SMILE", r"\ud83d\ude00"));
    plain(&server)
}

/// A registry that refuses the first `times` requests for the chart's layer.
fn busy_registry(times: usize) -> Case {
    let server = Server::start();
    let archive = chart("shop", "1.0.0").2;
    let layer = crate::server::sum(&archive);
    server.push_chart("shop", "1.0.0", &[(CHART_LAYER, &archive)]);
    let count = AtomicUsize::new(0);
    server.guard(move |request| {
        let is_busy = request.path.ends_with(&layer) && count.fetch_add(1, Ordering::SeqCst) < times;
        is_busy.then(|| response(429, "retry-after: 0\r\n", b""))
    });
    let repository = source("HelmRepository", "charts", "type: oci, insecure: true, url: 'oci://HOST'");
    let project = Project::cluster(&server.host, &[repository, release("a", "shop", "1.0.0")]);
    Case { project, helm_arguments: format!("oci://{}/shop --plain-http", server.host), refusal: None }
}

fn busy_five_times() -> Case {
    busy_registry(5)
}

fn busy_six_times() -> Case {
    busy_registry(6).refused("429", "answers 429")
}

/// The proxy plays the server too. No name under `.test` resolves, so the chart can only come from the proxy.
fn proxy(scheme: &str) -> Case {
    let proxy = with_shop(Server::start());
    Case::repository("http://charts.test").with_variable("http_proxy", format!("{scheme}://{}", proxy.host))
}

fn http_proxy() -> Case {
    proxy("http")
}

fn socks_proxy() -> Case {
    proxy("socks5")
}

fn past_an_empty_proxy(host: &str) -> Case {
    let server = with_shop(Server::start());
    let url = format!("http://{}", server.host.replace("127.0.0.1", host));
    let proxy = Server::start().host;
    Case::repository(&url)
        .with_variable("HTTP_PROXY", format!("http://{proxy}"))
        .with_variable("ALL_PROXY", format!("socks5://{proxy}"))
}

fn no_proxy_for_loopback() -> Case {
    past_an_empty_proxy("127.0.0.1")
}

fn no_proxy_for_localhost() -> Case {
    past_an_empty_proxy("localhost")
}

/// A server that shows the certificate `served`, for a user whose `SSL_CERT_FILE` holds `trusted`.
fn https(served: &str, trusted: &str) -> Case {
    let server = with_shop(Server::with_tls(tls::config(served, None)));
    Case::repository(&format!("https://{}", server.host)).with_variable("SSL_CERT_FILE", tls::certificate(trusted))
}

/// A repository that `helm repo add` has stored with `settings`.
fn added(config: rustls::ServerConfig, settings: &str) -> Case {
    let url = format!("https://{}", with_shop(Server::with_tls(config)).host);
    let case = Case::repository(&url);
    case.project
        .write("../home/helm/repositories.yaml", &format!("repositories: [{{name: team, url: '{url}', {settings}}}]"));
    Case { helm_arguments: "team/shop".to_owned(), ..case }
}

fn self_signed_in_ssl_cert_file() -> Case {
    https("self-signed", "self-signed")
}

fn self_signed_in_ca_file() -> Case {
    added(tls::config("self-signed", None), &format!("caFile: '{}'", tls::certificate("self-signed")))
}

fn issued_by_a_root() -> Case {
    https("issued", "authority")
}

fn issued_and_itself_a_root() -> Case {
    https("issued", "issued")
}

fn self_signed_and_not_trusted() -> Case {
    https("self-signed", "namesake").refused("unknown authority", "invalid peer certificate")
}

fn self_signed_and_expired() -> Case {
    https("expired", "expired").refused("has expired", "Expired")
}

fn self_signed_for_another_name() -> Case {
    https("other-name", "other-name").refused("cannot validate certificate for 127.0.0.1", "not valid for name")
}

fn self_signed_for_clients() -> Case {
    https("for-clients", "for-clients").refused("incompatible key usage", "InvalidPurpose")
}

fn self_signed_with_an_unknown_extension() -> Case {
    https("unknown-extension", "unknown-extension").refused("unhandled critical extension", "CriticalExtension")
}

/// The certificate `namesake` is for another key than the server has.
fn self_signed_without_its_key() -> Case {
    https("namesake", "namesake").refused("invalid signature", "BadSignature")
}

fn verification_skipped() -> Case {
    let case = added(tls::config("expired", None), "insecure_skip_tls_verify: true");
    // Helm heeds the stored setting for the index only.
    Case { helm_arguments: format!("{} --insecure-skip-tls-verify", case.helm_arguments), ..case }
}

fn client_certificate() -> Case {
    let settings = format!(
        "caFile: '{}', certFile: '{}', keyFile: '{}'",
        tls::certificate("authority"),
        tls::certificate("issued"),
        tls::key()
    );
    added(tls::config("issued", Some("authority")), &settings)
}
