//! Keys, variables and settings contracts.

mod common;

use std::fs::{self, File};
use std::path::Path;

use common::marked::assert_marked;
use insta::assert_snapshot;

const RULES: &[&str] = &["settings/contract", "settings/missing-key", "settings/undefined-variable"];

const RENDERED: &str = "\
#- .seaworthy.yaml
settings: [install-settings.yaml]
#- rendered.out
apiVersion: v1
kind: Secret
metadata: {name: api}
stringData: {database: 'postgres://api:hunter2hunter2@db:port/api', mode: swordfish}
---
apiVersion: v1
kind: Pod
metadata: {name: api}
spec:
  containers:
    - name: api
      image: api
      args: [--timeout, 30s, '--mode=$(MODE)']
      env:
        - {name: ISSUER, value: 'https://idp.example.com'}
        - {name: MODE, valueFrom: {secretKeyRef: {name: api, key: mode}}}
";

/// All that it prints with `rendered.out` on standard input, and its status.
fn piped(directory: &Path, arguments: &str) -> String {
    let input = File::open(directory.join("rendered.out")).unwrap();
    let output = common::seaworthy(directory).args(arguments.split(' ')).stdin(input).output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    format!("{out}{err}status {}\n", output.status.code().unwrap())
}

#[test]
fn keys() {
    assert_marked("settings/keys.txt", RULES);
}

#[test]
fn variables() {
    assert_marked("settings/variables.txt", RULES);
}

#[test]
fn each_kind_of_contract_entry() {
    assert_marked("settings/contracts.txt", RULES);
}

#[test]
fn a_contract_is_checked_on_standard_input_and_shows_no_secret() {
    let contract = "\
#- install-settings.yaml
settings:
  - {object: Secret/api, key: database, format: postgres}
  - {object: Secret/api, key: mode, schema: {enum: [fast]}, default: fast}
  - {object: Pod/api, flag: --mode, schema: {maxLength: 2}}
";
    let directory = common::project(&format!("{RENDERED}{contract}"));
    let printed = piped(directory.path(), "lint -");
    assert_eq!(printed.matches("error[settings/contract]").count(), 4, "{printed}");
    assert!(!printed.contains("hunter2") && !printed.contains("swordfish"), "{printed}");
}

#[test]
fn a_drafted_contract_holds_and_is_not_overwritten() {
    let directory = common::project(RENDERED);
    assert_snapshot!(piped(directory.path(), "init --contract -"), @"
    Wrote install-settings.yaml with 6 settings. Keep those that operators rely on.
    status 0
    ");
    let path = directory.path().join("install-settings.yaml");
    let draft = fs::read_to_string(&path).unwrap();
    assert_eq!(draft, common::read("settings/draft.yaml"));
    fs::write(&path, format!("closed: true\n{draft}")).unwrap();
    assert!(piped(directory.path(), "lint - --fail-on warning").ends_with("status 0\n"));
    assert_snapshot!(piped(directory.path(), "init --contract -"), @"
    error: install-settings.yaml exists already, and is left as it is
    status 2
    ");
}

#[test]
fn a_chart_is_checked_as_its_users_will_switch_it() {
    assert_marked("settings/charts.txt", &["settings/", "build/"]);
}

#[test]
#[ignore = "needs helm"]
fn helm_fails_with_the_values_that_reach_a_broken_branch() {
    for (name, case) in common::sections(&common::read("settings/charts.txt"), "## ") {
        let directory = common::project(&case);
        let Ok(values) = fs::read_to_string(directory.path().join("fails-with")) else { continue };
        let renders = |flags: &[&str]| {
            let mut helm = std::process::Command::new("helm");
            helm.arg("template").arg(directory.path()).args(flags).output().unwrap().status.success()
        };
        assert!(renders(&[]) && !renders(&["--set", values.trim()]), "{name}");
    }
}

#[test]
fn a_document_serves_as_a_contract() {
    assert_marked("settings/documents.txt", RULES);
}
