//! The same against the real tools and servers, which are found on PATH.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::project::{Project, application, layer, marker, release, release_of, repository, source};
use crate::server::{Server, TEMPLATE};

const VERSIONS: [&str; 5] = ["0.9.0", "1.2.0", "1.10.0+build.1", "1.11.0-rc.1", "2.0.0"];
const RANGES: [&str; 8] = ["", "1.2.0", "1.x", "~1.2", "^1.0.0-0", ">=0.1 <1.3", "0.x || 1.2.x", "1.2 - 1.10"];

/// Stops the server at the end of the test.
struct Daemon(Child);

impl Daemon {
    fn start(command: &mut Command, host: &str) -> Daemon {
        let mut daemon = Daemon(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
        while TcpStream::connect(host).is_err() {
            assert!(daemon.0.try_wait().unwrap().is_none(), "{command:?} has stopped");
            std::thread::sleep(Duration::from_millis(20));
        }
        daemon
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn free_host() -> String {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string()
}

/// Runs a program in the directory `../work`. `more` are arguments that may hold a space.
#[track_caller]
fn tool(project: &Project, line: &str, more: &[&str]) -> String {
    let mut words = line.split(' ');
    fs::create_dir_all(project.path("../work")).unwrap();
    let mut command = project.command(words.next().unwrap());
    let output = command.args(words).args(more).current_dir(project.path("../work")).output().unwrap();
    assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

fn package(project: &Project) {
    project.write("../work/shop/Chart.yaml", "apiVersion: v2\nname: shop\nversion: 0.0.1\n");
    project.write("../work/shop/templates/map.yaml", TEMPLATE);
    for version in VERSIONS {
        tool(project, "helm package shop -d packages --version", &[version]);
    }
}

/// Asks for every range, and compares with what `helm template` takes from `place`.
fn assert_chooses_as_helm(project: &Project, repository: String, place: &str) {
    let releases = RANGES.iter().enumerate().map(|(number, range)| release(&format!("r{number}"), "shop", range));
    project.set(&releases.chain([repository]).collect::<Vec<_>>());
    project.expect("fetch", &["8 fetched", "status 0"]);
    let helm = |range: &str| {
        let printed = tool(project, &format!("helm template a {place} --version"), &[range]);
        printed.lines().find_map(|line| line.strip_prefix("  chart: ")).unwrap().to_owned()
    };
    assert_eq!(project.rendered(), RANGES.map(helm));
}

#[test]
#[ignore = "needs helm"]
fn a_repository_that_helm_made() {
    let server = Server::start();
    let project = Project::cluster(&server.host, &[]);
    package(&project);
    tool(&project, "helm repo index packages", &[]);
    for file in project.list("../work/packages") {
        server.put(&format!("/{}", file.file_name().unwrap().display()), fs::read(&file).unwrap());
    }
    assert_chooses_as_helm(&project, repository(), &format!("shop --repo http://{}", server.host));
}

fn registry(project: &Project, host: &str, more: &str) -> Daemon {
    let config = "version: 0.1\nstorage: {inmemory: {}}\nhttp:\n  addr: HOST\n";
    project.write("../work/registry.yaml", &format!("{config}{more}"));
    Daemon::start(
        project.command("docker-registry").args(["serve", "registry.yaml"]).current_dir(project.path("../work")),
        host,
    )
}

#[test]
#[ignore = "needs helm and docker-registry"]
fn a_registry_that_helm_filled() {
    let host = free_host();
    let project = Project::cluster(&host, &[]);
    package(&project);
    let _registry = registry(&project, &host, "");
    for version in VERSIONS {
        tool(&project, &format!("helm push packages/shop-{version}.tgz oci://{host}/org --plain-http"), &[]);
    }
    let repository = source("HelmRepository", "charts", "type: oci, insecure: true, url: 'oci://HOST/org'");
    assert_chooses_as_helm(&project, repository, &format!("oci://{host}/org/shop --plain-http"));
    project.empty_cache();
    project.expect("fetch --locked", &["8 fetched", "status 0"]);

    project.set(&[application("a", "source: {repoURL: 'oci://HOST/org/shop', targetRevision: 1.2.0, path: .}")]);
    project.expect("fetch --plain-http", &["1 fetched", "status 0"]);
    assert_eq!(project.rendered(), ["shop@1.2.0"]);
}

#[test]
#[ignore = "needs helm, docker-registry and openssl"]
fn a_registry_with_a_certificate_and_a_password() {
    let host = free_host();
    let objects = [source("HelmRepository", "charts", "type: oci, url: 'oci://HOST'"), release("a", "shop", "1.2.x")];
    let mut project = Project::cluster(&host, &objects);
    package(&project);
    let extensions = "-addext subjectAltName=IP:127.0.0.1";
    let new_key = "-newkey rsa:2048 -nodes -keyout key.pem";
    tool(&project, &format!("openssl req -x509 {new_key} -out cert.pem -subj /CN=test {extensions}"), &[]);
    project.write("../work/make/templates/user.yaml", "line: {{ htpasswd \"ann\" \"sesame\" }}");
    project.write("../work/make/Chart.yaml", "apiVersion: v2\nname: make\nversion: 1.0.0\n");
    project.write("../work/users", tool(&project, "helm template make", &[]).split_once("line: ").unwrap().1);
    let more = "  tls: {certificate: cert.pem, key: key.pem}\nauth: {htpasswd: {realm: test, path: users}}\n";
    let _registry = registry(&project, &host, more);

    project.expect("fetch", &["invalid peer certificate", "status 1"]);
    project.variables.push(("SSL_CERT_FILE", project.path("../work/cert.pem").display().to_string()));
    project.expect("fetch", &["answers 401", "status 1"]);
    tool(&project, &format!("helm registry login {host} -u ann -p sesame --ca-file cert.pem"), &[]);
    tool(&project, &format!("helm push packages/shop-1.2.0.tgz oci://{host} --ca-file cert.pem"), &[]);
    project.expect("fetch", &["status 0"]);
    assert_eq!(project.rendered(), ["shop@1.2.0"]);
}

/// Commits a state of the repository `app`, and gives the commit.
fn commit(project: &Project, version: &str) -> String {
    project.write("../work/app/deploy/map.yaml", &marker("app", version));
    tool(project, "git -C app add .", &[]);
    tool(project, "git -C app commit -m change", &[]);
    tool(project, "git -C app rev-parse HEAD", &[])
}

/// Serves `git://HOST/app`, with the tags v1.0.0 and v1.1.0 and one more commit. Gives the first commit.
fn git_server() -> (Project, Daemon, String) {
    let host = free_host();
    let project = Project::cluster(&host, &[]);
    project.write("../home/.gitconfig", "[user]\nname = Test\nemail = test@example.com\n");
    tool(&project, "git init -b main app", &[]);
    project.write("../work/app/.gitattributes", "deploy/map.yaml export-ignore\n");
    project.write("../work/app/deploy/kustomization.yaml", "resources: [map.yaml]\n");
    project.write("../work/app/overlay/kustomization.yaml", "resources: ['git://HOST/app//deploy?ref=v1.0.0']\n");
    project.write("../work/app/chart/Chart.yaml", "apiVersion: v2\nname: shop\nversion: 3.0.0\n");
    project.write("../work/app/chart/templates/map.yaml", TEMPLATE);
    let first = commit(&project, "1");
    tool(&project, "git -C app tag v1.0.0", &[]);
    commit(&project, "2");
    tool(&project, "git -C app tag -m annotated v1.1.0", &[]);
    commit(&project, "3");
    // `git daemon` would run it as a child, which would outlive the test.
    let mut daemon = project.command(&format!("{}/git-daemon", tool(&project, "git --exec-path", &[])));
    daemon.args(["--export-all", "--listen=127.0.0.1", &format!("--port={}", host.split_once(':').unwrap().1)]);
    let daemon = Daemon::start(daemon.arg(format!("--base-path={}", project.path("../work").display())), &host);
    (project, daemon, first)
}

fn git_layer(reference: &str) -> [String; 2] {
    let spec = format!("url: 'git://HOST/app', ref: {{{reference}}}");
    [source("GitRepository", "app", &spec), layer("app", "GitRepository", "./deploy")]
}

#[test]
#[ignore = "needs git"]
fn a_git_source_by_each_sort_of_reference() {
    let (project, _daemon, first) = git_server();
    for (reference, expected) in [
        ("tag: v1.0.0", "app@1"),
        ("semver: 1.x", "app@2"),
        ("name: refs/tags/v1.1.0", "app@2"),
        (&format!("branch: main, commit: '{first}'"), "app@1"),
        ("branch: main", "app@3"),
    ] {
        project.set(&git_layer(reference));
        project.expect("fetch", &["1 fetched", "status 0"]);
        assert_eq!(project.rendered(), [expected], "{reference}");
    }
    commit(&project, "4");
    project.empty_cache();
    project.expect("fetch --locked", &["status 0"]);
    assert_eq!(project.rendered(), ["app@3"]);
    project.expect("fetch --update", &["status 0"]);
    assert_eq!(project.rendered(), ["app@4"]);

    for (reference, reason) in [
        ("branch: mian", "did you mean `main`?"),
        ("tag: --help", "the repository has no `--help`"),
        ("commit: --help", "is not the name of a commit"),
        ("commit: abcdef12", "has no commit abcdef12"),
    ] {
        project.set(&git_layer(reference));
        project.expect("fetch", &[reason, "status 1"]);
    }
    assert!(project.list("../cache").iter().all(|entry| entry.extension().unwrap() == "tree"));
}

#[test]
#[ignore = "needs git"]
fn git_serves_charts_applications_and_remote_bases() {
    let (project, _daemon, first) = git_server();
    let [source, _] = git_layer("tag: v1.1.0");
    project.set(&[
        source,
        release_of("a", "chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: app}}}"),
        application(
            "b",
            &format!("source: {{repoURL: 'git://HOST/app', targetRevision: '{}', path: deploy}}", &first[..8]),
        ),
    ]);
    project.write("own/kustomization.yaml", "namePrefix: own-\nresources:\n- git://HOST/app//overlay\n");
    project.expect("fetch", &["4 fetched", "status 0"]);
    assert_eq!(project.rendered(), ["app@1", "shop@3.0.0"]);
    project.expect("render --target own", &["name: own-app", "chart: app@1", "status 0"]);
    // Flux itself refuses git://, which is the simplest to serve here.
    project.write(".seaworthy.yaml", "rules: {schema: off}");
    project.expect("lint", &["0 errors", "0 unchecked"]);

    project.write("own/kustomization.yaml", "resources:\n- git://HOST/app//overlya\n");
    project.expect("lint", &["own/kustomization.yaml:2", "did you mean `overlay`?", "status 1"]);
}
