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
#[ignore = "needs kubectl and tools/with-apiserver"]
fn the_server_refuses_what_is_marked_and_nothing_else() {
    let fixture = common::read("refs/server.txt");
    let (_, objects) = fixture.split_once("#- apps/all.yaml\n").unwrap();
    for object in objects.split("---\n") {
        let folder = common::project(&format!("#- object.yaml\n{object}"));
        let output =
            Command::new("kubectl").args(["create", "-f", "object.yaml"]).current_dir(&folder).output().unwrap();
        assert_eq!(output.status.success(), !object.contains("# <- "), "{object}{output:?}");
    }
}
