//! What `fetch` writes into the project is not deployed with it.

use crate::project::{Project, application, marker};
use crate::server::{FLUX_LAYER, Server, archive};
use crate::sources::artifact;

const FLUX_ROOT: &str = "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\n\
    metadata: {name: flux-system, namespace: flux-system}\n\
    spec: {interval: 1m, prune: true, sourceRef: {kind: GitRepository, name: flux-system}, path: ./}\n";

/// A project whose root `deployer` deploys, and that names an artifact.
fn project(server: &Server, deployer: &str, config: &str) -> Project {
    server.push("platform", "v1", FLUX_LAYER, &archive(&[("deploy/map.yaml", &marker("platform", "1"))]));
    let project = Project::new(&server.host);
    project.write("root.yaml", &format!("{deployer}\n---\n{}", artifact("platform")));
    project.write(".seaworthy.yaml", config);
    project
}

#[test]
fn flux_is_told_once_to_ignore_the_vendor_directory() {
    let server = Server::start();
    let project = project(&server, FLUX_ROOT, "vendor: vendor\n");
    project.write(".sourceignore", ".seaworthy.yaml\n");
    project.expect("fetch --dry-run", &["status 0"]);
    assert_eq!(project.read(".sourceignore"), ".seaworthy.yaml\n");
    project.expect("fetch", &["Added /vendor/sha256-* to .sourceignore", "status 0"]);
    project.expect("fetch", &["status 0"]);
    assert_eq!(project.read(".sourceignore").matches("/vendor/sha256-*\n").count(), 1);
    assert!(!project.run("lint").contains("build/own-file"));
}

#[test]
fn nothing_is_written_where_argo_cd_would_deploy_it() {
    let server = Server::start();
    let root = application("root", "source: {repoURL: 'http://HOST/own.git', path: ., directory: {recurse: true}}");
    for keys in ["vendor: kept", "schemas: {path: kept, url: 'http://HOST/main'}"] {
        let project = project(&server, &root, &format!("sources: {{'http://HOST/own.git': .}}\n{keys}\n"));
        project.expect("fetch", &["would deploy what is written to kept", "status 2"]);
        assert!(!project.path("kept").exists());
    }
}
