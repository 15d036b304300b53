//! Directories of schemas that are filled from a catalog.

use crate::project::Project;
use crate::server::Server;

const SCHEMA: &str = r#"{"properties": {"spec": {"properties": {"size": {"type": "integer"}}}}}"#;

fn project(server: &Server, url: &str) -> Project {
    let project = Project::new(&server.host);
    project.write(".seaworthy.yaml", &format!("schemas: [{{path: schemas, url: 'http://HOST/{url}'}}]"));
    let object = |version, kind| {
        format!("---\n{{apiVersion: {version}, kind: {kind}, metadata: {{name: a}}, spec: {{size: big}}}}\n")
    };
    let objects = [object("example.com/v1", "Queue"), object("example.com/v1", "Rare"), object("../v1", "Escape")];
    project.write("app/all.yaml", &objects.concat());
    project
}

#[test]
fn the_kinds_in_use_are_fetched_once_and_then_checked() {
    for url in ["main", "main/{{.Group}}/{{ .ResourceKind }}_{{.ResourceAPIVersion}}.json"] {
        let server = Server::start();
        server.put("/main/example.com/queue_v1.json", SCHEMA);
        let project = project(&server, url);
        project.expect("fetch --dry-run", &["would fetch schema example.com/queue_v1.json", "2 to fetch"]);
        project.expect("fetch --locked", &["status 0"]);
        assert!(server.requests().is_empty());
        project
            .expect("fetch", &["no catalog has schema example.com/rare_v1.json", "2 schemas: 1 fetched", "status 0"]);
        project.expect("lint", &["spec.size must be an integer", "status 1"]);

        server.put("/main/example.com/queue_v1.json", "{}");
        project.expect("fetch", &["0 fetched, 1 at hand, 1 in no catalog"]);
        assert_eq!(project.read("schemas/example.com/queue_v1.json"), SCHEMA);
        project.expect("fetch --update", &["2 schemas: 1 fetched"]);
        project.expect("lint", &["status 0"]);
    }
}

#[test]
fn an_answer_that_is_no_schema_is_not_kept() {
    let server = Server::start();
    server.put("/main/example.com/queue_v1.json", "<html>sign in</html>");
    let project = project(&server, "main");
    project.expect("fetch", &[".seaworthy.yaml:1: cannot fetch schema example.com/queue_v1.json", "status 1"]);
    assert!(!project.path("schemas").exists());
}

#[cfg(unix)]
#[test]
fn no_link_leads_a_schema_out_of_the_project() {
    let server = Server::start();
    let outside = tempfile::tempdir().unwrap();
    server.put("/main/example.com/queue_v1.json", SCHEMA);
    let project = project(&server, "main");
    project.write("schemas/README", "");
    std::os::unix::fs::symlink(outside.path(), project.path("schemas/example.com")).unwrap();
    project.expect("fetch", &["lies outside the project", "status 1"]);
    assert_eq!(outside.path().read_dir().unwrap().count(), 0);
}
