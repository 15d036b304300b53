//! Artifacts and remote files, and where a fault in them is reported.

use serde_json::Value;

use crate::project::{Project, application, layer, marker, release, repository, source};
use crate::server::{FLUX_LAYER, Server, archive, chart, chart_with};

pub fn artifact(name: &str) -> String {
    let spec = format!("url: 'oci://HOST/{name}', insecure: true, ref: {{tag: v1}}");
    format!("{}---\n{}", source("OCIRepository", name, &spec), layer(name, "OCIRepository", "./deploy"))
}

/// The place of the only finding, and that of its first label.
fn places(project: &Project) -> [String; 2] {
    let printed = project.run("lint --format json");
    let report: Value = serde_json::from_str(printed.rsplit_once("status").unwrap().0).unwrap();
    let [finding] = &report["findings"].as_array().unwrap()[..] else { panic!("{printed}") };
    assert!(!printed.contains("sha256-") && !project.run("lint").contains("sha256-"), "{printed}");
    [finding, &finding["labels"][0]].map(|at| format!("{}:{}", at["file"].as_str().unwrap(), at["line"]))
}

#[test]
fn what_an_artifact_names_is_fetched_too() {
    let server = Server::start();
    server.publish(&[chart("shop", "1.0.0")]);
    let inner = [repository(), release("a", "shop", "1.x")].join("---\n").replace("HOST", &server.host);
    let files =
        [("deploy/kustomization.yaml", "resources: [apps.yaml]"), ("deploy/apps.yaml", "-> ../real"), ("real", &inner)];
    server.push("platform", "v1", FLUX_LAYER, &archive(&files));
    let project = Project::cluster(&server.host, &[artifact("platform")]);
    project.expect("fetch", &["fetched oci oci://HOST/platform, tag v1: v1", "2 fetched", "status 0"]);
    assert_eq!(project.rendered(), ["shop@1.0.0"]);
    assert!(!project.expect("render --target prod --origins", &["oci://HOST/platform@v1/real"]).contains("sha256-"));
    assert!(server.requests().iter().all(|request| !request.path.starts_with("/own")));
}

#[test]
fn an_application_takes_its_manifests_from_an_artifact() {
    let server = Server::start();
    server.push("platform", "v1", FLUX_LAYER, &archive(&[("deploy/map.yaml", &marker("platform", "1"))]));
    let source = "source: {repoURL: 'oci://HOST/platform', targetRevision: v1, path: deploy}";
    let project = Project::cluster(&server.host, &[application("a", source)]);
    project.expect("fetch --plain-http", &["1 fetched", "status 0"]);
    assert_eq!(project.rendered(), ["platform@1"]);
}

#[test]
fn a_fault_in_an_artifact_is_reported_at_the_path_that_asks_for_it() {
    let server = Server::start();
    server.push("platform", "v1", FLUX_LAYER, &archive(&[("deploy/kustomization.yaml", "resources:\n- gone.yaml\n")]));
    let project = Project::cluster(&server.host, &[artifact("platform")]);
    project.expect("fetch", &["status 0"]);
    assert_eq!(places(&project), ["prod/apps.yaml:9", "oci://HOST/platform@v1/deploy/kustomization.yaml:2"]);
}

#[test]
fn a_fault_in_a_dependency_is_reported_at_its_entry() {
    let server = Server::start();
    server.publish(&[chart_with("db", "1.0.0", &[("top/templates/bad.yaml", "\n{{ nothing }}")])]);
    let project = Project::new(&server.host);
    let dependency = "dependencies:\n- {name: db, version: 1.x, repository: 'http://HOST'}\n";
    project.write("own/Chart.yaml", &format!("apiVersion: v2\nname: own\nversion: 1.0.0\n{dependency}"));
    project.expect("fetch", &["status 0"]);
    assert_eq!(places(&project), ["own/Chart.yaml:5", "http://HOST/db@1.0.0/templates/bad.yaml:2"]);
}

#[test]
fn remote_files_are_resources_and_patches() {
    let server = Server::start();
    server.put("/all.yaml", marker("remote", "1"));
    server.put("/patch.yaml", marker("remote", "2"));
    server.put("/broken.yaml", "kind: ConfigMap\nmetadata: [\n");
    let project = Project::new(&server.host);
    let kustomization = "resources:\n- http://HOST/all.yaml\npatches:\n- path: http://HOST/patch.yaml\n";
    project.write("app/kustomization.yaml", kustomization);
    project.expect("fetch", &["2 fetched", "status 0"]);
    project.expect("render --target app", &["chart: remote@2", "status 0"]);
    project.expect("render app", &["chart: remote@2", "status 0"]);

    project.write("app/kustomization.yaml", "resources:\n- http://HOST/all.yaml\n- http://HOST/broken.yaml\n");
    project.expect("fetch", &["kept the pin of file http://HOST/patch.yaml: app/kustomization.yaml:3 has an error"]);
    assert_eq!(places(&project), ["app/kustomization.yaml:3", "http://HOST/broken.yaml:2"]);
}

#[test]
fn a_base_or_file_on_the_main_branch_of_this_repository_is_read_from_the_work_tree() {
    let project = Project::new("127.0.0.1:1");
    project.write(".git/config", "[remote \"origin\"]\n\turl = git@github.com:team/shop.git\n");
    project.write("base/kustomization.yaml", "resources: [map.yaml]\n");
    project.write("base/map.yaml", &marker("own", "1"));
    project.write("patches/map.yaml", &marker("own", "2"));
    let patches = "patches: [{path: 'https://raw.githubusercontent.com/team/shop/main/patches/map.yaml'}]\n";
    project.write("app/kustomization.yaml", &format!("resources: [github.com/team/shop/base]\n{patches}"));
    project.expect("fetch --dry-run", &["0 sources"]);
    project.expect("render --target app", &["chart: own@2", "status 0"]);
    project.write("app/kustomization.yaml", "resources: ['github.com/team/shop/base?ref=v1']\n");
    project.expect("fetch --dry-run", &["would fetch git https://github.com/team/shop, revision v1"]);
}
