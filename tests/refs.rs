//! The `refs/` rules, and what the model takes to exist.

mod common;

use std::process::Command;

use common::marked::assert_marked;

const RULES: &[&str] = &["refs/", "settings/missing-key"];

#[test]
fn each_kind_of_reference() {
    assert_marked("refs/references.txt", RULES);
}

#[test]
fn selectors_ports_and_hosts() {
    assert_marked("refs/selectors.txt", RULES);
}

#[test]
fn what_is_made_at_run_time() {
    assert_marked("refs/made.txt", RULES);
}

#[test]
fn pinned_addresses_and_accounts() {
    assert_marked("refs/server.txt", RULES);
}

#[test]
#[ignore = "needs kube-apiserver"]
fn the_server_refuses_what_is_marked_and_nothing_else() {
    let fixture = common::read("refs/server.txt");
    let (_, objects) = fixture.split_once("#- apps/all.yaml\n").unwrap();
    let objects: Vec<&str> = objects.split("---\n").collect();
    let script =
        r#"for object; do printf %s "$object" | kubectl create -f - >&2 && echo accepted || echo refused; done"#;
    let output = Command::new("tools/with-apiserver").args(["sh", "-c", script, "sh"]).args(&objects).output().unwrap();
    let expected: String =
        objects.iter().map(|object| if object.contains("# <- ") { "refused\n" } else { "accepted\n" }).collect();
    assert_eq!(String::from_utf8_lossy(&output.stdout), expected, "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn what_the_server_takes_may_still_never_start() {
    common::marked::assert_marked("schemas/kubelet.txt", &["schema/cannot-start", "build/stalled"]);
}
